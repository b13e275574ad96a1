//! The product itself, and the arguments that define it.

use crate::{BUILT_IN_PRODUCT, UNIT, sandbox};

#[test]
fn runs_the_built_in_input_and_reports_on_standard_error() {
    let run = sandbox().command(&[]).output().unwrap();
    let stderr = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success() && stderr.contains("device: ") && stderr.contains("rows: 4;"), "{stderr}");
    assert_eq!(String::from_utf8(run.stdout).unwrap(), BUILT_IN_PRODUCT);
}

#[test]
fn the_first_of_three_inputs_varies_slowest() {
    let sandbox = sandbox();
    sandbox.write("a.json", "[[1],[]]");
    sandbox.write("b.json", "[[],[2,3]]");
    sandbox.write("c.json", "[[4],[]]");
    let expected = "[1,4]\n[1]\n[1,2,3,4]\n[1,2,3]\n[4]\n[]\n[2,3,4]\n[2,3]\n";
    assert_eq!(sandbox.succeeds(&["a.json", "b.json", "c.json"]), expected);
}

#[test]
fn an_input_without_rows_empties_the_product() {
    let sandbox = sandbox();
    sandbox.write("none.json", "[]");
    sandbox.write("some.json", "[[1],[2]]");
    assert_eq!(sandbox.succeeds(&["none.json", "some.json"]), "");
    assert_eq!(sandbox.succeeds(&["some.json", "none.json"]), "");
}

#[test]
fn a_product_of_several_batches_matches_nested_loops() {
    let rows: Vec<Vec<usize>> = (0..300).map(|row| (0..row * 7 % 53).map(|item| row * 100 + item).collect()).collect();
    let sandbox = sandbox();
    sandbox.write("rows.json", serde_json::to_string(&rows).unwrap());
    let printed = sandbox.succeeds(&["rows.json", "rows.json"]);
    assert_eq!(printed.lines().count(), rows.len() * rows.len());
    let expected = rows.iter().flat_map(|a| rows.iter().map(move |b| [&a[..], &b[..]].concat()));
    for (line, row) in printed.lines().zip(expected) {
        assert_eq!(line, serde_json::to_string(&row).unwrap());
    }
}

#[test]
fn a_product_too_large_to_count_is_refused() {
    let sandbox = sandbox();
    sandbox.write("rows.jsonl", "[1]\n".repeat(1 << 14));
    sandbox.assert_refuses(&["rows.jsonl"; 5], "cannot form the product");
}

#[test]
fn columns_are_named_once_or_once_per_input() {
    let sandbox = sandbox();
    sandbox.write("t.jsonl", r#"{"x":[1],"y":[2]}"#);
    assert_eq!(sandbox.succeeds(&["t.jsonl", UNIT, "t.jsonl", "--column", "y"]), "[2,2]\n");
    assert_eq!(sandbox.succeeds(&["t.jsonl", "t.jsonl", "--column", "y", "--column", "x"]), "[2,1]\n");
    sandbox.assert_refuses(&["t.jsonl", "t.jsonl", UNIT, "--column", "y", "--column", "x"], "2 times for 3 inputs");
}

#[test]
fn the_device_can_be_chosen() {
    let sandbox = sandbox();
    assert_eq!(sandbox.succeeds(&["--device", "cpu"]), BUILT_IN_PRODUCT);
    sandbox.assert_refuses(&["--device", "cuda:999"], "cannot use cuda:999");
    sandbox.assert_refuses(&["--device", "abacus"], "expected cpu, cuda or cuda:N");
}

#[test]
fn missing_inputs_are_refused() {
    let sandbox = sandbox();
    sandbox.assert_refuses(&[UNIT], "two or more inputs");
    sandbox.assert_refuses(&[UNIT, "absent.json"], "error: absent.json: ");
}
