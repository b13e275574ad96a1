//! The algorithms that choose among kernels, or that take several launches. One that is just a kernel lies beside that
//! kernel, in `engines`.

pub mod aggregate;
pub mod claims;
pub mod columns;
pub mod histogram;
pub mod in_order;
pub mod least_of_rows;
pub mod many_bins;
pub mod many_groups;
pub mod merge;
pub mod merge_sort;
pub mod offsets;
pub mod radix_sort;
pub mod reverse;
pub mod row_totals;
pub mod run_totals;
pub mod scan;
pub mod scatter;
pub mod scatter_reduce;
pub mod sort_by_key;
pub mod standalone;
pub mod sum;
pub mod tuning;
