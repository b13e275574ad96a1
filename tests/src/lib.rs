//! The pipelines that the suite runs, built as any user's crate would build them.

pub mod pipelines;
