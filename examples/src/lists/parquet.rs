//! Columns from a Parquet file, through its Arrow reader, which verifies the pages' checksums.

use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::{path::Path, sync::Arc};

use anyhow::{Result, bail, ensure};
use arrow_array::{Array, LargeListArray, LargeStringArray, cast::AsArray, new_empty_array};
use arrow_schema::{DataType, DataType::*, Field};
use arrow_select::concat::concat;
use bigdecimal::{BigDecimal, num_bigint::BigInt};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::{cast, check, choose};

/// A few bytes can stand for any number of equal items or empty rows, so the file's size is no limit.
const MOST_SLOTS: i128 = 1 << 32;
/// Each decimal place takes a byte of each number's text.
const MOST_PLACES: i32 = 1000;

pub fn read(path: &Path, wanted: &[Option<&str>], items: &DataType) -> Result<Vec<LargeListArray>> {
    // The parquet crate panics on some damaged files. Such a file is bad input, and gets a message like any other.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let read_all = || wanted.iter().map(|&name| read_column(path, name, items)).collect::<Result<(Vec<_>, Vec<_>)>>();
    let outcome = panic::catch_unwind(AssertUnwindSafe(read_all));
    panic::set_hook(hook);
    let (names, columns) = outcome.unwrap_or_else(|_| bail!("the Parquet file is damaged"))?;
    check(&columns, |column, row| format!("row {}, column {:?}", row + 1, names[column]))?;
    Ok(columns)
}

fn read_column(path: &Path, wanted: Option<&str>, items: &DataType) -> Result<(String, LargeListArray)> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path)?)?;
    let stored = footer.file_metadata().schema_descr();
    let readable = Arc::new(SchemaDescriptor::new(without_wide_decimals(&stored.root_schema_ptr())?));
    let options = ArrowReaderOptions::new().with_parquet_schema(readable);
    let file = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?;
    let fields = file.schema().fields().clone();
    let position = choose(&Vec::from_iter(fields.iter().map(|field| field.name().as_str())), wanted)?;
    let (name, found) = (fields[position].name(), fields[position].data_type());
    let leaf = (0..stored.num_columns()).find(|&leaf| stored.get_column_root_idx(leaf) == position).unwrap_or(0);
    let (is_wide, places) = (stored.column(leaf).type_precision() > 76, stored.column(leaf).type_scale());
    let is_numeric =
        item_type(found).is_some_and(|item| item.is_numeric() || item.is_null() || is_wide && item.is_binary());
    ensure!(is_numeric, "column {name:?}: expected lists of numbers, found {found}");
    ensure!(places <= MOST_PLACES, "column {name:?} has {places} decimal places, over the limit of {MOST_PLACES}");
    let total = |count: &dyn Fn(_) -> i64| footer.row_groups().iter().map(count).map(i128::from).sum::<i128>();
    let rows = total(&RowGroupMetaData::num_rows);
    let slots = rows.max(total(&|group| group.column(leaf).num_values()));
    ensure!(slots <= MOST_SLOTS, "column {name:?} claims {slots} rows or items, over the limit of {MOST_SLOTS}");

    let convert = |part: &dyn Array| if is_wide { cast(&spell(part, places)?, items) } else { cast(part, items) };
    let mut parts = vec![convert(&new_empty_array(found))?];
    for batch in file.with_projection(ProjectionMask::roots(stored, [position])).build()? {
        parts.push(convert(batch?.column(0))?);
    }
    let lists = concat(&Vec::from_iter(parts.iter().map(|part| part as &dyn Array)))?;
    ensure!(lists.len() as i128 == rows, "the file is damaged: it claims {rows} rows, and has {}", lists.len());
    Ok((name.clone(), lists.as_list().clone()))
}

fn item_type(column: &DataType) -> Option<&DataType> {
    let (List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _)) = column else {
        return None;
    };
    Some(if let Dictionary(_, values) = item.data_type() { values } else { item.data_type() })
}

/// Arrow's decimals end at 76 digits, so wider ones are read as plain bytes.
fn without_wide_decimals(node: &TypePtr) -> Result<TypePtr> {
    let mut node = Type::clone(node);
    if let Type::GroupType { fields, .. } = &mut node {
        *fields = fields.iter().map(without_wide_decimals).collect::<Result<_>>()?;
    } else if let Type::PrimitiveType { basic_info, physical_type, type_length, precision: 77.., .. } = &node {
        let bytes = Type::primitive_type_builder(basic_info.name(), *physical_type).with_length(*type_length);
        node = bytes.with_repetition(basic_info.repetition()).build()?;
    }
    Ok(Arc::new(node))
}

/// Lists of such bytes, as text.
fn spell(lists: &dyn Array, places: i32) -> Result<LargeListArray> {
    let (_, offsets, bytes, nulls) = cast(lists, &Binary)?.into_parts();
    let text = |bytes| BigDecimal::new(BigInt::from_signed_bytes_be(bytes), places.into()).to_plain_string();
    let texts = LargeStringArray::from_iter(bytes.as_binary::<i32>().iter().map(|bytes| bytes.map(text)));
    Ok(LargeListArray::new(Field::new_list_field(LargeUtf8, true).into(), offsets, Arc::new(texts), nulls))
}
