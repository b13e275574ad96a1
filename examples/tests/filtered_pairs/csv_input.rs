//! Files as people save them, and ids of any text.

use std::fs::File;

use crate::damage::assert_survives_damage;
use crate::oracle::RandomTable;
use crate::{ALL, ROWS, all_pairs, args, assert_refused, sandbox_with};

#[test]
fn untidy_files_give_the_same_pairs_as_a_clean_one() {
    let clean = "a,1.5,2\nb,3,4.25\n";
    let expected = "a,b,4.5,6.25\n";
    for rows in [
        clean,
        "id,val1,val2\na,1.5,2\nb,3,4.25",
        "\u{feff}id,val1,val2\r\na,1.5,2\r\nb,3,4.25\r\n",
        "a,1.5,2\rb,3,4.25\r",
        "a;1,5;2\nb;3;4,25\n",
        "sep=;\nid;val1;val2\na;1.5;2\nb;3;4.25\n",
        "a\t1,5\t2\nb\t3\t4,25\n",
        "sep=;\na;1,5;2\nb;3;4,25\n",
        ",a,1.5,,2\n,b,3,,4.25\n",
        ",shop,rent,staff\n,a,1.5,2\n,b,3,4.25\n",
        "id  val1 val2\na    1.5    2\n b     3 4.25  \n",
        "a 1,5 2\n\"b\" 3 4,25\n",
        "id\t\tval1\tval2\na\t1.5\t\t2\nb\t3\t4.25\n",
        "\"a\", \"1,5\", \"2\"\n\"b\" , \"3\", \"4,25\" \n",
        "\"Best\" shops, 2023 2024\nid|val1|val2\na|1.5|2\n\u{feff}id|val1|val2\nb|3|4.25\n",
        "Shops 2023 2024\nshop\trent\tstaff\na\t1.5\t2\nb\t3\t4.25\n",
        "a|1.5|2\nb|3|4.25\n",
        "\"a\",\"1,5\",\"2\"\n\"b\",\"3\",\"4,25\"\n",
        "\n,,\na, 1.5, 2,,\n \n,,\nb, 3, 4.25,\n\n",
        "Sales, by shop,\nPrinted,2024,\n,,\nid,val1,val2\na,1.5,2\nb,3,4.25\n",
        "VAL 2,note,Id,val_1\n2,\"x\ny\",a,1.5\n4.25,,b,3\n",
        "val2,name,val1\n2,a,1.5\n4.25,b,3\n",
        ",id,val1,val2\n0,a,1.5,2\n1,b,3,4.25\n",
        "Shops\nshop,rent (€),staff\na,1.5,2\nb,3,4.25\n",
    ] {
        assert_eq!(all_pairs(rows), expected, "{rows:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(all_pairs(utf16), expected);
}

#[test]
fn a_random_table_in_any_dress_gives_the_pairs_of_nested_loops() {
    let mut random = fastrand::Rng::with_seed(1);
    for seed in 0..100 {
        let table = RandomTable::new(random.usize(2..6), seed);
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let (delimiter, quote, end) = (pick(&[",", ";", "\t", "|"]), pick(&["", "\""]), pick(&["\n", "\r\n", "\r"]));
        let mark = if delimiter == "," && quote.is_empty() { "." } else { pick(&[".", ","]) };
        let (margin, heading) =
            (pick(&["", delimiter]), pick(&["", "id,val1,val2\n", "Our shops\n\nID,Val 1,VAL_2\n"]));
        let mut text = pick(&["", "\u{feff}"]).to_owned();
        for line in [heading, &table.csv()].concat().lines() {
            let cells =
                Vec::from_iter(line.split(',').map(|cell| format!("{quote}{}{quote}", cell.replace('.', mark))));
            text.extend([margin, &cells.join(delimiter), pick(&["", delimiter]), end, pick(&["", "", end])]);
        }
        assert_eq!(all_pairs(&text), table.pairs_above(["-2001", "-2001"]), "{text:?}");
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_by_line() {
    let samples =
        ["a,1.5,2\nb,-3e2,4\n", "Title\nval2;ID;val1\n1.234,5;\"é;\"\"\";2\n0,5;b;3\n", "x\ty\tz\n1\t2\t3\n4\t5\t6"];
    assert_survives_damage(&sandbox_with(""), ROWS, &samples, &args(ALL, &[]));
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    for (rows, message) in [
        ("a,1,2\r\n\r\nb,3\r\n", "line 3: expected 3 cells, found 2"),
        ("a,1,2\r\rb,3,5,4\r", "line 3: expected 3 cells, found 4"),
        ("\"a\nb\",1,2\nc,,2\n", "line 3: val1 is empty"),
        ("a,1,2\n,1,2\n", "line 2: id is empty"),
        ("a,1,2\n\"b,3,4\nc,5,6\n", r#"line 2: a cell of "\"b,3,4" has no closing quote"#),
        ("id note val1 val2 more\na 1 2 3\n", "line 2: expected 5 cells, found 4"),
        ("Shops,,\na,1,2\n", "line 1: expected 3 cells, found 1; a title needs a header"),
        ("a,x,2\nb,3,4\n", r#"line 1: val1 "x" is not a number"#),
        ("a,N/A,NaN\nb,3,4\n", r#"line 1: val1 "N/A" is not a number"#),
        ("id,a,b,c\n1,2,3,4\n", "line 1: cannot tell which columns to read"),
        ("x,y,id\n1,2,3\n", "line 1: cannot tell which columns to read"),
        ("id,val1,val2,Val1\n1,2,3,4\n", "line 1: more than one column is named val1"),
        (
            "a,1,2\nid,val1,val2\nb,3,4\n",
            "line 1: a row of numbers stands above the header on line 2; if it is a title",
        ),
    ] {
        assert_refused(rows, message);
    }
    assert_refused(b"a,1,2\ncaf\xe9,3,4\n", "line 2: the text is not UTF-8");
}

#[test]
fn columns_may_be_lined_up_by_blanks() {
    let sandbox = sandbox_with("id  val1 val2\n1   100  200\n2   400  800\n");
    assert_eq!(sandbox.succeeds(&args(["499", "999"], &[])), "1,2,500,1000\n");
}

#[test]
fn a_stray_quote_never_swallows_rows() {
    let rows = |second: &str, fourth: &str| {
        format!("id,val1,val2,note\na,1,2,\nb,1,2,{second}\nc,1,2,\nd,1,2,{fourth}\ne,1,2,\n")
    };
    for fourth in ["", "\"approx", "\"exact\""] {
        assert_refused(rows("\"approx", fourth), r#"line 3: a cell of "b,1,2,\"approx" has no closing quote"#);
    }
    assert_refused(rows("\"", "\""), "line 3: a quote runs on over other rows");
    assert_eq!(all_pairs(rows("5\" nail", "\"two\nlines\"")).lines().count(), 10);
}

#[test]
fn a_flag_says_whether_the_first_row_is_a_header() {
    let sandbox = sandbox_with("id,2023,2024\na,1,2\nb,3,4\n");
    sandbox.assert_refuses(&args(ALL, &[]), "may be a header or a row; give --header or --no-header");
    assert_eq!(sandbox.succeeds(&args(ALL, &["--header"])), "a,b,4,6\n");
    assert_eq!(sandbox.succeeds(&args(ALL, &["--no-header"])), "id,a,2024,2026\nid,b,2026,2028\na,b,4,6\n");
    assert_eq!(sandbox_with("Sales\nshop,2023,2024\na,1,2\nb,3,4\n").succeeds(&args(ALL, &["--header"])), "a,b,4,6\n");
}

/// Work that grew with the square of these rows would not end.
#[test]
fn a_very_wide_row_costs_no_more_than_its_bytes() {
    let commas = ",".repeat(2_000_000);
    assert_eq!(all_pairs(format!("a,1,2{commas}\nb,3,4\n")), "a,b,4,6\n");
    assert_eq!(all_pairs(format!("id,val1,val2{commas}note\na,1,2\nb,3,4{commas}x\n")), "a,b,4,6\n");
}

#[test]
fn a_last_row_that_looks_like_totals_is_paired_with_a_warning() {
    let run = sandbox_with("a,1,2\nTotal:,1,2\n").command(&args(ALL, &[])).output().unwrap();
    assert!(String::from_utf8(run.stderr).unwrap().contains(r#"warning: line 2: id "Total:""#));
    assert_eq!(run.stdout, b"a,Total:,2,4\n");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = sandbox_with("");
    File::create(sandbox.path(ROWS)).unwrap().set_len((1 << 30) + 1).unwrap();
    sandbox.assert_refuses(&args(ALL, &[]), "rows.csv: the file is over the limit of 1 GiB");
}

#[test]
fn ids_come_out_as_the_same_text() {
    for cell in
        ["007", "1.50", "-5", " padded ", "né 日本", "#1", "'tis", "\"a,b\"", "\"say \"\"hi\"\"\"", "\"a\r\nb\""]
    {
        assert_eq!(all_pairs(format!("{cell},1,2\n{cell},3,4\n")), format!("{cell},{cell},4,6\n"));
    }
}

#[test]
fn ids_that_a_spreadsheet_would_run_stay_text_unless_asked() {
    for id in ["=1+1", "@SUM(A1)", "+a", "-2+3", "\t=A1", "'=1+1"] {
        let sandbox = sandbox_with(format!("{id},1,2\nb,3,4\n"));
        assert_eq!(sandbox.succeeds(&args(ALL, &[])), format!("'{id},b,4,6\n"));
        assert_eq!(sandbox.succeeds(&args(ALL, &["--raw-ids"])), format!("{id},b,4,6\n"));
    }
}
