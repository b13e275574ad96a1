//! What threads do together: the collectives of a warp and of a block, a warp's share of a tile, and the look-back
//! between tiles.

pub mod block;
mod joining;
mod look_back;
mod tile;
pub mod tuning;
pub mod warp;

pub use joining::*;
pub use look_back::*;
pub use tile::*;
