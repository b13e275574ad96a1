//! Events whose columns do not fit together. The readers' other checks are tested with `jagged_cartesian`.

use std::fs::File;
use std::sync::Arc;

use parquet::data_type::FloatType;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::common::real_file;
use crate::{report, sandbox};

const EVENT: &str = r#"{"Muon_pt":[45,45],"Muon_eta":[0,0],"Muon_phi":[0,3],"Muon_mass":[0,0],"Muon_charge":[1,-1]}"#;

#[test]
fn other_columns_and_empty_files_are_ordinary() {
    let sandbox = sandbox();
    sandbox.write("more.jsonl", EVENT.replace('{', r#"{"run":7,"Jet_pt":[1,2,3],"#));
    assert_eq!(sandbox.succeeds(&["more.jsonl"]), report(1, 1, 1));
    sandbox.write("lower.jsonl", EVENT.to_lowercase());
    assert_eq!(sandbox.succeeds(&["lower.jsonl"]), report(1, 1, 1));
    sandbox.write("none.jsonl", "");
    assert_eq!(sandbox.succeeds(&["none.jsonl"]), report(0, 0, 0));
}

#[test]
fn a_bad_event_is_named_by_file_line_and_row() {
    let sandbox = sandbox();
    for (good, bad, cause) in [
        ("[0,3]", "[0]", r#", column "Muon_phi": its length is 1, but others have 2"#),
        ("Muon_mass", "mass", r#": there is no column "Muon_mass""#),
        ("[1,-1]", "[1,null]", r#", column "Muon_charge", item 2: expected a number, found null"#),
        (EVENT, "[1,2]", ": expected an object, found a list"),
    ] {
        sandbox.write("bad.jsonl", format!("{EVENT}\n\n{}\n", EVENT.replace(good, bad)));
        sandbox.assert_refuses(&["bad.jsonl"], &format!("bad.jsonl: line 3, row 2{cause}"));
    }
}

#[test]
fn a_number_that_no_float_holds_is_refused() {
    let sandbox = sandbox();
    sandbox.write("huge.jsonl", format!("{EVENT}\n{}", EVENT.replace("[0,3]", "[1e999,3]")));
    sandbox.assert_refuses(&["huge.jsonl"], r#"row 2, column "Muon_phi", item 1: expected a finite number"#);
}

#[test]
fn rows_without_columns_are_not_events() {
    let sandbox = sandbox();
    sandbox.write("lists.jsonl", "[1,2]\n[3]\n");
    sandbox.assert_refuses(&["lists.jsonl"], "line 1, row 1: expected an object");
}

#[test]
fn parquet_columns_of_unequal_length_are_named_by_row() {
    let sandbox = sandbox();
    let fields = ["pt", "eta", "phi", "mass", "charge"].map(|name| format!("repeated float Muon_{name};")).concat();
    let schema = Arc::new(parse_message_type(&format!("message events {{ {fields} }}")).unwrap());
    let file = File::create(sandbox.path("bad.parquet")).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for len in [3, 3, 3, 3, 2] {
        let mut column = group.next_column().unwrap().unwrap();
        let (values, definitions, repetitions) = (&[1.0; 3][..len], &[1; 3][..len], &[0, 0, 1][..len]);
        column.typed::<FloatType>().write_batch(values, Some(definitions), Some(repetitions)).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
    sandbox.assert_refuses(&["bad.parquet"], r#"bad.parquet: row 2, column "Muon_charge": its length is 1"#);
}

#[test]
fn a_real_file_with_other_columns_is_refused() {
    let Some(file) = real_file("jagged/hzz.parquet") else { return };
    sandbox().assert_refuses(&[&file], r#"there is no column "Muon_pt"; the columns are ["Muon_Px""#);
}
