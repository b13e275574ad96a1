//! The sources and outputs that need no launch of their own: slices, maps, zips, expansions and nested loops.

pub mod adaptors;
pub mod adjacent;
pub mod columns;
pub mod decorated;
pub mod expand;
pub mod generated;
pub mod heads;
pub mod integers;
pub mod joined_row;
pub mod layout;
pub mod lookup;
pub mod loops;
pub mod merge;
pub mod output;
pub mod parts;
pub mod prefix;
pub mod search;
pub mod slice;
pub mod stage;
pub mod steps;
pub mod table;
pub mod tuning;
