//! The `strided_copy` command line, end to end, on the default device.

#[allow(dead_code, reason = "it has no input")]
#[path = "../common/mod.rs"]
mod common;

use common::Sandbox;

/// What it prints for rows of these lengths, whose items count from zero.
fn report(name: &str, row_len: fn(usize) -> usize) -> String {
    let mut next = 0..;
    let before: Vec<Vec<usize>> = (0..10).map(|row| next.by_ref().take(row_len(row)).collect()).collect();
    let column: Vec<_> = before.iter().filter_map(|row| row.get(3)).collect();
    let mut after = before.clone();
    after[7].fill(99);
    after.iter_mut().filter_map(|row| row.get_mut(3)).for_each(|item| *item = 88);
    let [before_text, after_text] = [&before, &after].map(|rows| {
        rows.iter().map(|row| row.iter().map(|item| format!("{item:3}")).collect::<String>() + "\n").collect::<String>()
    });
    format!("{name}, before:\n{before_text}row 7: {:?}\ncolumn 3: {column:?}\n{name}, after:\n{after_text}", before[7])
}

#[test]
fn the_row_and_the_column_cross_at_88() {
    let (sandbox, expected) =
        (Sandbox::new("strided_copy"), report("matrix", |_| 10) + "\n" + &report("packed triangle", |row| row + 1));
    assert!(expected.contains("\n 99 99 99 88 99 99 99 99 99 99\n"));
    assert_eq!(sandbox.succeeds(&[]), expected);
    assert_eq!(sandbox.succeeds(&["--device", "cpu", "-o", "out"]), "");
    assert_eq!(sandbox.read("out"), expected);
}
