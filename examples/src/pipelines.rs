//! The examples' own logic, which is compiled for the GPU as well as for the host.

pub mod custom_kernel;
pub mod dimuon;
pub mod filtered_pairs;
pub mod jacobi;
pub mod trie;
