//! Parquet types and layouts, in files that the tests write.

use std::fs::File;
use std::sync::Arc;

use arrow_array::types::DurationSecondType;
use arrow_array::{ListArray, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
};
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::common::Sandbox;
use crate::{UNIT, sandbox};

const FILE: &str = "x.PARQUET";
const ARGS: &[&str] = &[FILE, UNIT];

/// A file of one column, whose row groups each hold the same `values` at the same (definition, repetition) `levels`.
fn file_with<T: DataType>(
    field: &str,
    values: &[T::T],
    levels: &[(i16, i16)],
    row_groups: usize,
    compression: Compression,
) -> Sandbox {
    let sandbox = sandbox();
    let schema = Arc::new(parse_message_type(&format!("message m {{ {field} }}")).unwrap());
    let properties = WriterProperties::builder().set_compression(compression).set_data_page_row_count_limit(1000);
    let file = File::create(sandbox.path(FILE)).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, Arc::new(properties.build())).unwrap();
    let (definitions, repetitions): (Vec<i16>, Vec<i16>) = levels.iter().copied().unzip();
    for _ in 0..row_groups {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<T>().write_batch(values, Some(&definitions), Some(&repetitions)).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.close().unwrap();
    sandbox
}

fn one_row<T: DataType>(item: &str, values: &[T::T]) -> Sandbox {
    let levels: Vec<_> = (0..values.len()).map(|index| (1, i16::from(index > 0))).collect();
    file_with::<T>(&format!("repeated {item};"), values, &levels, 1, Compression::UNCOMPRESSED)
}

fn integers(field: &str, values: &[i32], levels: &[(i16, i16)]) -> Sandbox {
    file_with::<Int32Type>(field, values, levels, 1, Compression::UNCOMPRESSED)
}

const STANDARD_LIST: &str = "optional group x (LIST) { repeated group list { optional int32 element; } }";

#[test]
fn every_list_encoding_gives_the_same_rows() {
    for (field, empty, item) in [
        (STANDARD_LIST, 1, 3),
        ("required group x (LIST) { repeated group list { required int32 element; } }", 0, 1),
        ("optional group x (LIST) { repeated int32 array; }", 1, 2),
        ("repeated int32 x;", 0, 1),
    ] {
        let sandbox = integers(field, &[1, 2, 3], &[(item, 0), (item, 1), (empty, 0), (item, 0)]);
        assert_eq!(sandbox.succeeds(ARGS), "[1,2]\n[]\n[3]\n", "{field}");
    }
}

#[test]
fn rows_span_pages_and_row_groups_under_every_codec() {
    let values: Vec<i32> = (0..30_000).collect();
    let levels: Vec<_> = values.iter().map(|value| (1, i16::from(value % 3 > 0))).collect();
    let group: String = values.chunks(3).map(|row| serde_json::to_string(row).unwrap() + "\n").collect();
    for codec in [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::BROTLI(Default::default()),
    ] {
        let sandbox = file_with::<Int32Type>("repeated int32 x;", &values, &levels, 2, codec);
        assert!(sandbox.succeeds(ARGS) == group.repeat(2), "{codec}");
    }
}

#[test]
fn integers_are_exact() {
    assert_eq!(one_row::<Int32Type>("int32 x (UINT_32)", &[-1]).succeeds(ARGS), "[4294967295]\n");
    assert_eq!(one_row::<Int64Type>("int64 x (INTEGER(64,false))", &[-1]).succeeds(ARGS), "[18446744073709551615]\n");
    assert_eq!(one_row::<Int64Type>("int64 x", &[i64::MIN + 1]).succeeds(ARGS), "[-9223372036854775807]\n");
}

#[test]
fn decimals_keep_their_value() {
    assert_eq!(one_row::<Int32Type>("int32 x (DECIMAL(9,2))", &[1250, -5, 0]).succeeds(ARGS), "[12.50,-0.05,0.00]\n");
    assert_eq!(one_row::<Int64Type>("int64 x (DECIMAL(18,0))", &[-7]).succeeds(ARGS), "[-7]\n");
    let wide = (-(10_i128.pow(30) + 1)).to_be_bytes().to_vec();
    let sandbox = one_row::<FixedLenByteArrayType>("fixed_len_byte_array(16) x (DECIMAL(38,10))", &[wide.into()]);
    assert_eq!(sandbox.succeeds(ARGS), "[-100000000000000000000.0000000001]\n");
    for places in [76, 77, 1000] {
        let sandbox = one_row::<ByteArrayType>(&format!("binary x (DECIMAL({places},{places}))"), &[vec![0xf9].into()]);
        assert_eq!(sandbox.succeeds(ARGS), format!("[-0.{}7]\n", "0".repeat(places - 1)));
    }
}

#[test]
fn floats_are_spelt_at_their_own_precision() {
    assert_eq!(one_row::<FloatType>("float x", &[0.1, 2.0]).succeeds(ARGS), "[0.1,2.0]\n");
    assert_eq!(one_row::<DoubleType>("double x", &[0.1 + 0.2]).succeeds(ARGS), "[0.30000000000000004]\n");
    let half = one_row::<FixedLenByteArrayType>("fixed_len_byte_array(2) x (FLOAT16)", &[vec![0x00, 0xbe].into()]);
    assert_eq!(half.succeeds(ARGS), "[-1.5]\n");
}

#[test]
fn what_is_not_a_finite_number_is_refused_by_position() {
    one_row::<FloatType>("float x", &[1.0, f32::NAN])
        .assert_refuses(ARGS, r#"row 1, column "x", item 2: expected a finite number, found NaN"#);
    one_row::<DoubleType>("double x", &[f64::NEG_INFINITY])
        .assert_refuses(ARGS, "item 1: expected a finite number, found -inf");
    one_row::<BoolType>("boolean x", &[true])
        .assert_refuses(ARGS, "expected lists of numbers, found List(non-null Boolean");
    one_row::<ByteArrayType>("binary x (STRING)", &["7".into()]).assert_refuses(ARGS, "found List(non-null Utf8");
    one_row::<Int64Type>("int64 x (TIMESTAMP(NANOS,true))", &[7]).assert_refuses(ARGS, "found List(non-null Timestamp");
}

#[test]
fn nulls_are_refused_by_position() {
    let null_row = integers(STANDARD_LIST, &[1], &[(3, 0), (0, 0)]);
    null_row.assert_refuses(ARGS, r#"x.PARQUET: row 2, column "x": expected a list, found null"#);
    let null_item = integers(STANDARD_LIST, &[1, 2], &[(3, 0), (3, 0), (2, 1)]);
    null_item.assert_refuses(ARGS, r#"x.PARQUET: row 2, column "x", item 2: expected a finite number, found null"#);
}

#[test]
fn columns_of_other_shapes_are_refused() {
    for (field, level, found) in [
        ("optional int32 x;", 1, "Int32"),
        ("repeated group x { required int32 y; }", 1, "List(non-null Struct"),
        ("required group x (LIST) { repeated group array (LIST) { repeated int32 array; } }", 2, "List(non-null List"),
    ] {
        let message = format!("column \"x\": expected lists of numbers, found {found}");
        integers(field, &[1], &[(level, 0)]).assert_refuses(ARGS, &message);
    }
}

#[test]
fn misnamed_and_truncated_files_are_refused() {
    let sandbox = one_row::<Int32Type>("int32 x", &[1]);
    let bytes = std::fs::read(sandbox.path(FILE)).unwrap();
    sandbox.write("x.json", &bytes);
    sandbox.assert_refuses(&["x.json", UNIT], "x.json: this is a Parquet file");
    sandbox.write(FILE, &bytes[..bytes.len() / 2]);
    sandbox.assert_refuses(ARGS, "x.PARQUET: Parquet error");
}

#[test]
fn a_damaged_footer_never_causes_a_panic() {
    let sandbox = one_row::<Int32Type>("int32 x", &[1]);
    let bytes = std::fs::read(sandbox.path(FILE)).unwrap();
    let mut caught = 0;
    for position in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[position] ^= 1; // The sign of an integer in the footer.
        sandbox.write(FILE, damaged);
        // The reader is under test, so spare the many runs from opening a GPU.
        let run = sandbox.command(ARGS).args(["--device", "cpu"]).output().unwrap();
        let stderr = String::from_utf8_lossy(&run.stderr);
        assert!(matches!(run.status.code(), Some(0 | 1)) && !stderr.contains("panicked"), "byte {position}: {stderr}");
        caught += usize::from(stderr.contains("the Parquet file is damaged"));
    }
    assert!(caught > 0, "the parquet crate no longer panics here, so the reader may not need to catch that");
}

#[test]
fn a_footer_cannot_claim_rows_or_places_that_are_not_there() {
    for (rows, message) in [(1_000_000_000_000, "claims 1000000000000 rows or items"), (2, "claims 2 rows, and has 1")]
    {
        let sandbox = one_row::<Int32Type>("int32 x", &[1]);
        let file = File::options().read(true).append(true).open(sandbox.path(FILE)).unwrap();
        let footer = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
        let group = footer.row_group(0).clone().into_builder().set_num_rows(rows).build().unwrap();
        // Readers take the last footer.
        ParquetMetaDataWriter::new(&file, &footer.into_builder().set_row_groups(vec![group]).build()).finish().unwrap();
        sandbox.assert_refuses(ARGS, message);
    }
    let tiny = one_row::<ByteArrayType>("binary x (DECIMAL(2000000000,2000000000))", &[vec![1].into()]);
    tiny.assert_refuses(ARGS, "has 2000000000 decimal places");
}

#[test]
fn durations_are_not_numbers() {
    let (sandbox, lists) = (sandbox(), ListArray::from_iter_primitive::<DurationSecondType, _, _>([Some([Some(7)])]));
    let batch = RecordBatch::try_from_iter([("x", Arc::new(lists) as _)]).unwrap();
    let mut writer = ArrowWriter::try_new(File::create(sandbox.path(FILE)).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    sandbox.assert_refuses(ARGS, "expected lists of numbers, found List(Duration");
}

/// The file was made with PyArrow's `write_page_checksum`, uncompressed. Its first number has the bytes `AAAA`.
#[test]
fn a_page_must_match_its_checksum() {
    let (sandbox, mut bytes) = (sandbox(), include_bytes!("files/checksums.parquet").to_vec());
    sandbox.write(FILE, &bytes);
    assert_eq!(sandbox.succeeds(ARGS), "[1094795585,2]\n[3]\n");
    let first_number = bytes.windows(4).position(|four| four == b"AAAA").unwrap();
    bytes[first_number] = b'B';
    sandbox.write(FILE, &bytes);
    sandbox.assert_refuses(ARGS, "checksum mismatch");
}

/// The file was made with PyArrow, and holds one list of 2^27 zeros.
#[cfg(target_os = "linux")]
#[test]
fn a_file_that_unpacks_to_more_than_the_memory_is_an_error() {
    let sandbox = sandbox();
    sandbox.write(FILE, include_bytes!("files/zeros.parquet"));
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -v 400000 && exec "$@""#, "sh"]).arg(sandbox.command(&[]).get_program());
    let run = limited.args(ARGS).current_dir(sandbox.path(".")).output().unwrap();
    let said = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.code() == Some(1) && said.starts_with("error: there is no memory for"), "{said}");
}
