//! What is built on the general algorithms: graphs, trees, and work beside other CUDA code.

pub mod graph;
pub mod interop;
pub mod tree;
