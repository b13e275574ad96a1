//! Exact sums and comparisons, and their limits.

use crate::{ALL, all_pairs, args, assert_refused, sandbox_with};

#[test]
fn thresholds_compare_exactly_whatever_their_decimals() {
    let sandbox = sandbox_with("a,0.1,-0.1\nb,0.2,-0.2\n");
    for (thresholds, kept) in [
        (["0.3", "-1"], false),
        (["0.29999999999999999999999", "-1"], true),
        (["0.30000000000000000000001", "-1"], false),
        (["0", "-0.3"], false),
        (["0", "-.30000000000000000000001"], true),
        (["0", "-0.29999999999999999999999"], false),
        (["1e-400", "-1e400"], true),
        (["1e400", "-1"], false),
    ] {
        assert_eq!(
            sandbox.succeeds(&args(thresholds, &[])),
            if kept { "a,b,0.3,-0.3\n" } else { "" },
            "{thresholds:?}"
        );
    }
}

#[test]
fn sums_print_in_their_shortest_form() {
    assert_eq!(all_pairs("a,1.50,-0.004\nb,2.50,0.001\nc,-1.5,10\n"), "a,b,4,-0.003\na,c,0,9.996\nb,c,1,10.001\n");
}

#[test]
fn every_spelling_of_a_value_is_read() {
    let spellings = ["1234.5", "+1234.500", " 01234.5 ", "1.2345E+03", "12345e-1", "\"1,234.5\"", "1\u{a0}234.5"];
    for spelling in spellings {
        assert_eq!(all_pairs(format!("a,{spelling},\u{2212}1\nb,.5,3.\n")), "a,b,1235,2\n", "{spelling}");
    }
}

#[test]
fn sums_may_reach_the_ends_of_64_bits() {
    let rows = "a,9223372036854775806,-9.223372036854775806\nb,1,-0.000000000000000001\n";
    assert_eq!(all_pairs(rows), "a,b,9223372036854775807,-9.223372036854775807\n");
}

#[test]
fn floats_as_python_prints_them_add_up_exactly() {
    let rows = "a,0.30000000000000004,0.0021060533511106927\nb,1234.5,1e-05\n";
    assert_eq!(all_pairs(rows), "a,b,1234.80000000000000004,0.0021160533511106927\n");
    for (threshold, count) in [("1234.80000000000000003", "1\n"), ("1234.80000000000000004", "0\n")] {
        assert_eq!(sandbox_with(rows).succeeds(&args([threshold, "0"], &["--count"])), count);
    }
}

#[test]
fn sums_of_every_width_match_nested_loops() {
    let mut random = fastrand::Rng::with_seed(1);
    for most in [(1 << 62) - 1, 1 << 62, 1 << 63, 1 << 64, 10_i128.pow(37) - 1] {
        let values =
            Vec::from_iter([most, most, -most, -most].into_iter().chain((0..60).map(|_| random.i128(-most..most))));
        let sandbox = sandbox_with(String::from_iter(values.iter().map(|value| format!("r,{value},{}\n", -value))));
        for (low, high) in [(-most / 3, most), (-3 * most, 3 * most)] {
            let sums = (0..values.len())
                .flat_map(|i| values[i + 1..].iter().map(|other| other + values[i]).collect::<Vec<_>>());
            let kept = sums.filter(|&sum| low < sum && sum < high).map(|sum| format!("r,r,{sum},{}\n", -sum));
            assert_eq!(sandbox.succeeds(&args([&low.to_string(), &(-high).to_string()], &[])), String::from_iter(kept));
        }
    }
}

#[test]
fn a_column_of_too_many_digits_is_refused() {
    assert_eq!(all_pairs("a,1e18,1e-37\nb,1e-18,0\n"), format!("a,b,1{0}0.{0}1,0.{0}{0}001\n", "0".repeat(17)));
    assert_refused(
        "a,1e18,0\nb,1e-19,0\n",
        r#"line 2: val1 "1e-19" gives its column 19 digits before the point and 19 after"#,
    );
    assert_refused("a,1,1e37\n", r#"line 1: val2 "1e37" gives its column 38 digits"#);
    assert_refused("a,1,1e99999999999\n", r#"line 1: val2 "1e99999999999" has too many digits"#);
}

#[test]
fn other_text_is_not_a_value() {
    for cell in ["x", "NaN", "inf", "1.2.3", "1e", "--1", "-", ".", "0x10", "5%", "1 2"] {
        assert_refused(format!("a,1,2\nb,{cell},2\n"), &format!("line 2: val1 {cell:?} is not a number"));
    }
}

#[test]
fn the_decimal_mark_is_told_by_the_file_or_else_by_the_flag() {
    assert_eq!(all_pairs("a;1,500;1.000\nb;0,5;1\n"), "a,b,2,1001\n");
    assert_eq!(all_pairs("a;1,500;1.000\nb;0.5;1\n"), "a,b,1500.5,2\n");
    assert_eq!(all_pairs("a;1,500E+03;1\nb;1;1\n"), "a,b,1501,2\n");
    assert_eq!(all_pairs("a,1.500,1\nb,1,1\n"), "a,b,2.5,2\n");
    assert_refused("a;1,5;1\nb;2.5;1\n", r#"line 2: val1 "2.5" has another decimal mark"#);

    let sandbox = sandbox_with("a;1;1\nb;1,500;1\n");
    sandbox.assert_refuses(&args(ALL, &[]), r#"line 2: val1 "1,500" could have decimals or thousands"#);
    assert_eq!(sandbox.succeeds(&args(ALL, &["--decimal-mark", "comma"])), "a,b,2.5,2\n");
    assert_eq!(sandbox.succeeds(&args(ALL, &["--decimal-mark", "point"])), "a,b,1501,2\n");
}

#[test]
fn a_point_that_may_group_thousands_needs_the_flag() {
    for separator in ["\t", "|", " ", ";"] {
        let sandbox = sandbox_with("a,1.500,1\nb,2.250,1\nc,750,1\n".replace(',', separator));
        sandbox.assert_refuses(
            &args(ALL, &[]),
            r#"line 1: val1 "1.500" could have decimals or thousands; give --decimal-mark"#,
        );
        assert_eq!(sandbox.succeeds(&args(ALL, &["--decimal-mark=comma"])), "a,b,3750,2\na,c,2250,2\nb,c,3000,2\n");
    }
    assert_eq!(all_pairs("a\t1.500\t1\nb\t2.250\t1\n"), "a,b,3.75,2\n");
}
