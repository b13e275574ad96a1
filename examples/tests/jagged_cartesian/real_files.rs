//! Files that other programs wrote, with answers known from elsewhere.

use crate::common::real_file;
use crate::{UNIT, sandbox};

fn parse(printed: &str) -> Vec<Vec<f64>> {
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_lines_and_parquet_twins_hold_the_same_numbers() {
    let sandbox = sandbox();
    for (sample, column, events, items) in [
        ("cms_doublemu_2012_1000", "Muon_pt", 1000, 2372),
        ("cms_doublemu_2012_1000", "Muon_eta", 1000, 2372),
        ("cms_doublemu_2012_1000", "Muon_charge", 1000, 2372),
        ("hzz", "Jet_Px", 2421, 2773),
        ("hzz", "Electron_Charge", 2421, 171),
    ] {
        let Some(stem) = real_file(&format!("jagged/{sample}")) else { return };
        let [lines, parquet] = ["jsonl", "parquet"]
            .map(|extension| parse(&sandbox.succeeds(&[&format!("{stem}.{extension}"), UNIT, "--column", column])));
        assert_eq!((lines.len(), lines.concat().len()), (events, items), "{sample} {column}");
        assert!(lines == parquet, "{sample} {column}");
    }
}

#[test]
fn muon_events_join_with_themselves() {
    let Some(stem) = real_file("jagged/cms_doublemu_2012_1000") else { return };
    let (lines, parquet) = (format!("{stem}.jsonl"), format!("{stem}.parquet"));
    let printed = sandbox().succeeds(&[&lines, &parquet, "--column", "Muon_pt", "--column", "Muon_charge"]);
    assert!(printed.starts_with("[10.763697,15.736523,-1,-1]\n[10.763697,15.736523,1,-1]\n"));
    let empty_rows = printed.lines().filter(|&line| line == "[]").count();
    assert_eq!((printed.lines().count(), empty_rows), (1000 * 1000, 23 * 23));
    let items = printed.matches(',').count() + 1000 * 1000 - empty_rows;
    assert_eq!(items, 2 * 2372 * 1000);
}

#[test]
fn legacy_and_untyped_lists_are_read() {
    let Some(folder) = real_file("parquet-lists") else { return };
    let sandbox = sandbox();
    let legacy = format!("{folder}/repeated_primitive_no_list.parquet");
    assert_eq!(sandbox.succeeds(&[&legacy, UNIT, "--column", "Int32_list"]), "[0,1,2,3]\n[]\n[4]\n[5,6,7,8]\n");
    assert_eq!(sandbox.succeeds(&[&format!("{folder}/null_list.parquet"), UNIT]), "[]\n");
}

#[test]
fn lists_of_other_things_are_refused() {
    let Some(folder) = real_file("parquet-lists") else { return };
    let sandbox = sandbox();
    for (file, column, message) in [
        ("list_columns", "int64_list", r#"row 2, column "int64_list", item 1: expected a finite number, found null"#),
        ("list_columns", "utf8_list", r#"column "utf8_list": expected lists of numbers, found List(Utf8"#),
        ("list_columns", "other", r#"no column "other"; the columns are ["int64_list", "utf8_list"]"#),
        ("datapage_v2.snappy", "e", r#"row 2, column "e": expected a list, found null"#),
        ("repeated_primitive_no_list", "String_list", "found List(non-null Utf8"),
        ("nullable.impala", "int_array", r#"row 2, column "int_array", item 1: expected a finite number, found null"#),
        ("nullable.impala", "int_array_Array", "found List(List"),
        ("nullable.impala", "int_map", "found Map"),
        ("old_list_structure", "a", "found List(non-null List"),
        ("nested_lists.snappy", "a", "found List(List"),
    ] {
        sandbox.assert_refuses(&[&format!("{folder}/{file}.parquet"), UNIT, "--column", column], message);
    }
    let message = r#"choose a column with --column; the columns are ["int64_list", "utf8_list"]"#;
    sandbox.assert_refuses(&[&format!("{folder}/list_columns.parquet"), UNIT], message);
}
