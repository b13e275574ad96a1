//! What keeps sums right: integers from wrapping unseen, and floats on the CPU from drifting.
//!
//! A checked scan, or a checked total of runs or rows, adds as a wrapping one does. Beside that it ORs the magnitudes of
//! a span's items, which nearly always shows that nothing there can wrap. Only where it does not is each step looked at
//! (`steps`). A total that goes from span to span carries the net number of times that it has wrapped, and is right if
//! that ends as zero, so a signed sum may leave its range and come back. A plain total is kept wider instead (`exact`).

mod any_order;
pub mod exact;
pub mod steps;
