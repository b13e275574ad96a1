//! With `no_std`, another crate's pipelines can use these.
#![no_std]

pub mod pipelines;
