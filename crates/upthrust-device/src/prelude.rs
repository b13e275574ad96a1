//! All that a pipeline needs: `use upthrust::prelude::*;`.

#[cfg(feature = "half")]
#[doc(no_inline)]
pub use half::{bf16, f16};
#[doc(no_inline)]
pub use num_traits::Float;
pub use upthrust_macros::{Record, device, gpu, pipeline};

pub use crate::api::adaptors::Adaptors;
pub use crate::api::aggregates::{Addend, Aggregates};
pub use crate::api::each_row::EachRow;
pub use crate::api::endings::Endings;
pub use crate::api::filtered_rows::FilteredRows;
pub use crate::api::math;
pub use crate::api::matrix::Matrix;
pub use crate::api::ordered::Ordered;
pub use crate::api::random::Philox;
pub use crate::api::runs::{ByKey, Runs};
pub use crate::api::selections::Selections;
pub use crate::api::summaries::Summaries;
pub use crate::api::updates::Updates;
pub use crate::api::zip::{Sources, zip};
pub use crate::base::{Cause, Integer, Item, Max, Min, Number, Operator, OrdKey, SortKey, Sum, WrappingSum};
pub use crate::domains::tree::{Tree, TreeNode};
pub use crate::plans::kinds::{ByRow, Partition, Reduce, Scan, Sort, Store, Totals};
pub use crate::protocol::{Source, View};
pub use crate::views::expand::segments::{Rows, Segments};
pub use crate::views::generated::{constant, counting, tabulate};
pub use crate::views::joined_row::{JoinedRow, Row};
pub use crate::views::layout::Layout;
pub use crate::views::layout::dense::DenseMatrix;
pub use crate::views::layout::packed::PackedTriangle;
pub use crate::views::output::{Output, SliceMut};
pub use crate::views::slice::Slice;
pub use crate::views::steps::Stages;
pub use crate::views::table::{Record, Table, TableRows};
