//! One suite, run on the CPU, in the emulator and on a GPU, against sequential oracles.

#[macro_use]
mod support;

mod accuracy;
mod agreement;
mod applications;
mod arrow;
mod bins;
mod by_key;
mod catalogue;
mod compaction;
mod cursors;
mod device;
mod errors;
mod expansion;
mod failed_calls;
mod faults;
mod float_methods;
mod floats;
mod graphs;
mod histories;
mod huge;
mod interop;
mod jagged;
mod jobs;
mod kernels;
mod loops;
mod merging;
mod moves;
mod order;
mod overflow;
mod pages;
mod panics;
mod product;
mod queries;
mod random_numbers;
mod real_items;
mod recordings;
mod reordering;
mod scans;
mod sorting;
mod transfers;
mod transforms;
mod trees;
mod vectors;
mod within_rows;
