//! Rows from a Parquet list column.
//!
//! The standard and legacy list encodings differ in their schemas but not in the meaning of their repetition and
//! definition levels, so rows are rebuilt from the levels.

use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};

use super::parquet_number::{Meaning, Spell};
use super::{NumberTable, Rows, column};

const ROWS_PER_READ: usize = 8192;
/// A few bytes can stand for any number of equal items or empty rows, so the file's size is no limit.
const MOST_SLOTS: u64 = 1 << 32;
/// Each place takes a byte of each number's text.
const MOST_DECIMAL_PLACES: i32 = 1000;

pub(super) fn read(path: &Path, wanted: Option<&str>, table: &mut NumberTable) -> Result<Rows> {
    // The parquet crate panics on some damaged files. Such a file is bad input, and gets a message like any other.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| read_column(path, wanted, table)));
    panic::set_hook(hook);
    outcome.unwrap_or_else(|_| bail!("the Parquet file is damaged"))
}

pub(super) fn read_aligned(path: &Path, names: &[&str], table: &mut NumberTable) -> Result<Vec<Rows>> {
    let columns = names.iter().map(|name| read(path, Some(name), table)).collect::<Result<Vec<_>>>()?;
    column::require_aligned(names, &columns, |row| format!("row {}", row + 1))?;
    Ok(columns)
}

fn read_column(path: &Path, wanted: Option<&str>, table: &mut NumberTable) -> Result<Rows> {
    let file = SerializedFileReader::new(File::open(path)?)?;
    let schema = file.metadata().file_metadata().schema_descr();
    let names: Vec<&str> = schema.root_schema().get_fields().iter().map(|field| field.name()).collect();
    let field = column::choose(&names, wanted)?;
    let name = names[field];
    let leaf = list_leaf(schema, field).with_context(|| format!("column {name:?}"))?;

    let column = &schema.columns()[leaf];
    let (places, groups) = (column.type_scale(), file.metadata().row_groups());
    ensure!(
        places <= MOST_DECIMAL_PLACES,
        "column {name:?} has {places} decimal places, over the limit of {MOST_DECIMAL_PLACES}"
    );
    let claimed = |group: &RowGroupMetaData| group.num_rows().max(group.column(leaf).num_values()).unsigned_abs();
    let slots = groups.iter().map(claimed).fold(0, u64::saturating_add);
    ensure!(slots <= MOST_SLOTS, "column {name:?} claims {slots} rows or items, over the limit of {MOST_SLOTS}");
    let mut reader = RowReader { name, column, meaning: Meaning::of(column), table, rows: Rows::new() };
    for (group, metadata) in groups.iter().enumerate() {
        let first_row = reader.rows.next_row();
        match file.get_row_group(group)?.get_column_reader(leaf)? {
            ColumnReader::BoolColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::Int32ColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::Int64ColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::Int96ColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::FloatColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::DoubleColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::ByteArrayColumnReader(chunk) => reader.read_chunk(chunk),
            ColumnReader::FixedLenByteArrayColumnReader(chunk) => reader.read_chunk(chunk),
        }?;
        let (claimed, found) = (metadata.num_rows(), reader.rows.next_row() - first_row);
        ensure!(
            claimed == found as i64,
            "the file is damaged: row group {} claims {claimed} rows, and has {found}",
            group + 1
        );
    }
    Ok(reader.rows)
}

/// The one leaf column that stores `field`, which must be a list of plain values.
fn list_leaf(schema: &SchemaDescriptor, field: usize) -> Result<usize> {
    let mut leaves = (0..schema.num_columns()).filter(|&leaf| schema.get_column_root_idx(leaf) == field);
    let found = match (leaves.next(), leaves.next()) {
        (Some(leaf), None) => {
            let column = &schema.columns()[leaf];
            let is_list = schema.get_column_root(leaf).get_basic_info().converted_type() == ConvertedType::LIST;
            // A list is a bare repeated value, or an annotated group one or two levels above its items.
            match (column.max_rep_level(), column.path().parts().len()) {
                (0, 1) => "single values",
                (1, 1) => return Ok(leaf),
                (1, 2 | 3) if is_list => return Ok(leaf),
                (2.., _) if is_list => "nested lists",
                _ => "records",
            }
        }
        _ => "records",
    };
    bail!("expected lists of numbers, found {found}")
}

struct RowReader<'a> {
    name: &'a str,
    column: &'a ColumnDescriptor,
    meaning: Meaning,
    table: &'a mut NumberTable,
    rows: Rows,
}

impl RowReader<'_> {
    fn read_chunk<T: DataType<T: Spell>>(&mut self, mut chunk: ColumnReaderImpl<T>) -> Result<()> {
        loop {
            let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
            chunk.read_records(ROWS_PER_READ, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
            if definitions.is_empty() {
                return Ok(());
            }
            let mut values = values.iter();
            for (slot, &definition) in definitions.iter().enumerate() {
                self.read_slot(definition, &mut values)?;
                // A read returns whole rows, and level 0 starts the next.
                if repetitions.get(slot + 1).is_none_or(|&level| level == 0) {
                    self.rows.end_row();
                }
            }
        }
    }

    /// A slot's definition level says how much of it is there: no list, an empty list, a null item or a value.
    fn read_slot<'v>(&mut self, level: i16, values: &mut impl Iterator<Item = &'v (impl Spell + 'v)>) -> Result<()> {
        let empty_list = self.column.repeated_ancestor_def_level() - 1;
        ensure!(level >= empty_list, "{}: expected a list, found null", self.position());
        if level > empty_list {
            let value = if level == self.column.max_def_level() { values.next() } else { None };
            let number = value.map_or_else(|| Err(anyhow!("expected a number, found null")), |v| v.spell(self.meaning));
            let number = number.with_context(|| format!("{}, item {}", self.position(), self.rows.next_item()))?;
            self.rows.items.push(self.table.add(&number)?);
        }
        Ok(())
    }

    fn position(&self) -> String {
        format!("row {}, column {:?}", self.rows.next_row(), self.name)
    }
}
