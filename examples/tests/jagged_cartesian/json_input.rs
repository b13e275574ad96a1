//! JSON and JSON Lines, as people save them and as they get them wrong.

use std::fs::File;

use crate::damage::assert_survives_damage;
use crate::{UNIT, sandbox};

#[track_caller]
fn rows_of(name: &str, contents: impl AsRef<[u8]>) -> String {
    let sandbox = sandbox();
    sandbox.write(name, contents);
    sandbox.succeeds(&[name, UNIT])
}

#[track_caller]
fn assert_refused(name: &str, contents: &str, message: &str) {
    let sandbox = sandbox();
    sandbox.write(name, contents);
    sandbox.assert_refuses(&[UNIT, name], &format!("{name}: {message}"));
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    let expected = "[1,2.5]\n[]\n[-3]\n";
    for (name, contents) in [
        ("plain.json", "[[1,2.5],[],[-3]]"),
        ("pretty.json", "\u{feff}[\r\n\t[\r\n\t\t1 ,\r\n\t\t2.5\r\n\t],\r\n\t[ ],\r\n\t[-3]\r\n]\r\n\r\n"),
        ("records.json", r#"[{"x":[1,2.5]},{"x":[]},{"x":[-3]}]"#),
        ("lines.json", "[1,2.5]\n[]\n[-3]\n"),
        ("no_extension", "[1,2.5]\n[]\n[-3]\n"),
        ("WINDOWS.JSONL", "\u{feff}\r\n[1, 2.5]\r\n\r\n[]\r\n[-3]"),
        ("pretty.ndjson", "{\n \"x\": [1,\n2.5]\n}\n{\"\\u0078\":[]}\n{\"x\":[-3]}\n"),
    ] {
        assert_eq!(rows_of(name, contents), expected, "{name}");
    }
    let utf16: Vec<u8> = "\u{feff}[[1,2.5],[],[-3]]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(rows_of("powershell.json", utf16), expected);
}

#[test]
fn numbers_keep_their_spelling() {
    let row = "[9007199254740993,0.1,-123456789012345678901234567890123456789012,1.0,-0,2.50E-400]\n";
    assert_eq!(rows_of("exact.jsonl", row), row);
}

#[test]
fn the_extension_settles_a_lone_array() {
    assert_eq!(rows_of("a.json", "[]"), "");
    assert_eq!(rows_of("a.jsonl", "[]"), "[]\n");
    assert_eq!(rows_of("A.JSONL", "[1,2]"), "[1,2]\n");
    assert_refused("a.json", "[1,2]", "line 1: this is one row of numbers, so name the file .jsonl");
    assert_refused("a.jsonl", "[[1],[2]]", "line 1: this is a list of rows, so name the file .json");
}

#[test]
fn only_json_lines_may_be_empty() {
    assert_eq!(rows_of("a.jsonl", "\n"), "");
    assert_refused("a.json", "\n", "the file is empty");
}

#[test]
fn what_is_not_a_number_is_refused_by_position() {
    for (item, found) in [
        ("null", "null"),
        (r#""7""#, r#"text: "\"7\"""#),
        ("true", r#"a boolean: "true""#),
        ("[7]", r#"a list: "[7]""#),
        ("{}", r#"an object: "{}""#),
    ] {
        let cause = format!("item 2: expected a number, found {found}");
        assert_refused("a.json", &format!("[[1],\n[2,\n{item}]]"), &format!("line 3, row 2, {cause}"));
        let lines = format!("{{\"x\":[1]}}\n\n{{\"x\":[2,{item}]}}");
        assert_refused("a.jsonl", &lines, &format!("line 3, row 2, column \"x\", {cause}"));
    }
}

#[test]
fn what_is_not_a_row_is_refused_by_position() {
    assert_refused("a.json", "[[1],null]", "line 1, row 2: expected a list, found null");
    assert_refused("a.jsonl", r#"{"x":null}"#, r#"line 1, row 1, column "x": expected a list, found null"#);
    assert_refused("a.jsonl", "{\"x\":[1]}\n[2]", "line 2, row 2: expected an object, found a list");
}

#[test]
fn an_unclear_column_is_refused() {
    let choose = r#"line 1, row 1: choose a column with --column; the columns are ["x", "y"]"#;
    assert_refused("a.jsonl", r#"{"x":[1],"y":[2]}"#, choose);
    assert_refused("a.jsonl", "{\"x\":[1]}\n{\"y\":[2]}", r#"line 2, row 2: there is no column "x""#);
    assert_refused("a.jsonl", "{\"x\":[1]}\n{\"x\":[2],\"x\":[3]}", "line 2, row 2: more than one column is named");
}

#[test]
fn bad_syntax_is_refused_by_line() {
    assert_refused(
        "a.jsonl",
        "[1]\n[2,NaN]",
        r#"line 2: the value that starts here is not valid JSON: expected value at line 2 column 4, at "NaN]""#,
    );
    assert_refused(
        "a.jsonl",
        "[1]\n[-Infinity]",
        "line 2: the value that starts here is not valid JSON: invalid number",
    );
    assert_refused("a.jsonl", "[1]\n[2\n[3]\n", "line 2: the value that starts here is not valid JSON");
    assert_refused("a.json", &"[".repeat(1 << 20), "line 1: the value that starts here is not valid JSON");
}

#[test]
fn random_rows_in_any_dress_come_out_as_they_went_in() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let lens = Vec::from_iter((0..random.usize(2..6)).map(|_| random.usize(..4)));
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let numbers = ["0", "-7", "1.50", "2E+400", "123456789012345678901234567890"];
        let rows = Vec::from_iter(lens.into_iter().map(|len| Vec::from_iter((0..len).map(|_| pick(&numbers)))));
        let (gap, is_keyed) = (pick(&["", " ", "\t", "\r\n  ", "\r"]), pick(&["", "keyed"]) == "keyed");
        let dressed = Vec::from_iter(rows.iter().map(|row| {
            let list = format!("[{gap}{}{gap}]", row.join(&format!("{gap},{gap}")));
            if is_keyed { format!("{{{gap}\"{}\":{gap}{list}}}", pick(&["pt", "PT"])) } else { list }
        }));
        let (name, text) = match pick(&["", "\n", "\r\n\r\n"]) {
            "" => ("a.json", format!("[{gap}{}]", dressed.join(","))),
            end => ("a.jsonl", dressed.join(end)),
        };
        let expected = String::from_iter(rows.iter().map(|row| format!("[{}]\n", row.join(","))));
        assert_eq!(rows_of(name, [pick(&["", "\u{feff}"]), &text].concat()), expected, "{text:?}");
    }
}

#[test]
fn letter_case_counts_only_where_it_tells_columns_apart() {
    let sandbox = sandbox();
    sandbox.write("a.jsonl", r#"{"pt":[1],"Pt":[2],"eta":[3]}"#);
    assert_eq!(sandbox.succeeds(&["a.jsonl", "a.jsonl", "--column", "Pt", "--column", "ETA"]), "[2,3]\n");
    sandbox.assert_refuses(&["a.jsonl", UNIT, "--column", "PT"], r#"more than one column is named "PT""#);
}

#[test]
fn a_damaged_file_is_read_or_refused_by_line() {
    let samples = ["[1, 2.5e3]\n[]\n[-3]\n", "{\"é\": [1, 20]}\r\n{\"\\u00e9\": []}\r\n"];
    assert_survives_damage(&sandbox(), "a.jsonl", &samples, &["a.jsonl", UNIT]);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = sandbox();
    File::create(sandbox.path("a.json")).unwrap().set_len((4 << 30) + 1).unwrap();
    sandbox.assert_refuses(&["a.json", UNIT], "a.json: the file is over the limit of 4 GiB");
}
