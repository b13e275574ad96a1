//! Which pairs come out, and in what order.

use crate::oracle::RandomTable;
use crate::{ALL, ROWS, all_pairs, args, sandbox_with};

#[test]
fn runs_the_built_in_input_and_reports_on_standard_error() {
    let run = sandbox_with("").command(&[]).output().unwrap();
    let stderr = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success() && stderr.contains("device: ") && stderr.contains("pairs: 4 of 6;"), "{stderr}");
    let expected = "1,2,500,1000\n2,3,650.5,1100\n2,4,700,1500.25\n3,4,550.5,1000.25\n";
    assert_eq!(String::from_utf8(run.stdout).unwrap(), expected);
}

#[test]
fn both_tests_are_strict() {
    let sandbox = sandbox_with("1,100,200\n2,400,800\n");
    assert_eq!(sandbox.succeeds(&args(["499", "999"], &[])), "1,2,500,1000\n");
    for thresholds in [["500", "1000"], ["500", "999"], ["499", "1000"]] {
        assert_eq!(sandbox.succeeds(&args(thresholds, &[])), "");
    }
}

#[test]
fn pairs_and_counts_match_nested_loops_at_any_page_size() {
    for (seed, thresholds) in (0..).zip([["-2001", "-2001"], ["-300", "250"], ["1500", "900"], ["2000", "0"]]) {
        let table = RandomTable::new(90, seed);
        let (sandbox, expected) = (sandbox_with(table.csv()), table.pairs_above(thresholds));
        for page_size in ["1", "89", "99999999999999"] {
            assert_eq!(sandbox.succeeds(&args(thresholds, &["--page-size", page_size])), expected);
        }
        assert_eq!(sandbox.succeeds(&args(thresholds, &["--count"])), format!("{}\n", expected.lines().count()));
    }
}

#[test]
fn the_default_device_gives_the_same_bytes_as_the_cpu() {
    let (table, thresholds) = (RandomTable::new(1500, 7), ["100", "-100"]);
    let sandbox = sandbox_with(table.csv());
    let on_cpu = sandbox.succeeds(&args(thresholds, &["--device", "cpu"]));
    assert!(on_cpu == table.pairs_above(thresholds));
    assert!(on_cpu == sandbox.succeeds(&args(thresholds, &["--page-size", "50000"])));
}

#[test]
fn fewer_than_two_rows_have_no_pairs() {
    for rows in ["", "id,val1,val2\n", "id;val1;val2", "a,1,2\n"] {
        assert_eq!(all_pairs(rows), "");
        assert_eq!(sandbox_with(rows).succeeds(&args(ALL, &["--count"])), "0\n");
    }
}

#[test]
fn bad_arguments_are_refused() {
    let sandbox = sandbox_with("a,1,2\n");
    sandbox.assert_refuses(&[ROWS, "--val1-above", "1"], "--val2-above <Y>");
    sandbox.assert_refuses(&args(["ten", "1"], &[]), "it is not a number");
    sandbox.assert_refuses(&args(["1,500", "1"], &[]), "without commas");
    sandbox.assert_refuses(&args(ALL, &["--page-size", "0"]), "--page-size");
    sandbox.assert_refuses(&args(ALL, &["--resume"]), "--output <FILE>");
    sandbox.assert_refuses(&args(ALL, &["--resume", "-o", "-"]), "--resume needs -o with a regular file");
    sandbox.assert_refuses(&["absent.csv", "--val1-above=1", "--val2-above=1"], "error: absent.csv: ");
}
