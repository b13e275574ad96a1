//! Matrix Market files as they are written, and as they go wrong. These need no GPU.

use fastrand::Rng;

use crate::common::Sandbox;
use crate::{assert_close, sandbox};

fn values_of(sandbox: &Sandbox, file: impl AsRef<[u8]>) -> String {
    sandbox.write("a.mtx", file);
    sandbox.succeeds(&["a.mtx", "--device", "cpu"])
}

#[test]
fn every_format_field_and_symmetry_is_read() {
    // A path of three nodes.
    for file in [
        "coordinate real symmetric\n3 3 2\n2 1 1.0\n3 2 1.0",
        "coordinate pattern symmetric\n3 3 2\n1 2\n3 2\n",
        "coordinate pattern general\n3 3 4\n1 2\n3 2\n2 3\n2 1\n",
        "coordinate integer general\n3 3 5\n1 2 1\n3 2 1\n2 3 1\n2 1 1\n1 3 0\n",
        "coordinate double hermitian\n3 3 3\n1 2 1\n2 1 1\n3 2 1\n",
        "array integer symmetric\n3 3\n0\n1\n0\n0\n1\n0\n",
        "array real general\n3 3\n0\n1\n-0\n1\n0\n1\n0\n1\n0\n",
    ] {
        assert_close(
            &values_of(&sandbox(), format!("%%MatrixMarket matrix {file}")),
            &[-2f64.sqrt(), 0.0, 2f64.sqrt()],
            1e-15,
        );
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A random matrix as a clean file, and as someone might save or type it.
fn clean_and_messy(random: &mut Rng) -> (String, Vec<u8>) {
    let order = random.usize(1..6);
    let cells = (1..=order).flat_map(|row| (1..=row).map(move |column| (row, column)));
    let mut entries: Vec<_> =
        cells.map(|(row, column)| (row, column, f64::from(random.i32(-400..400)) / 4.0)).collect();
    let header = "%%MatrixMarket matrix coordinate real symmetric";
    let mut clean = format!("{header}\n{order} {order} {}\n", entries.len());
    clean.extend(entries.iter().map(|(row, column, value)| format!("{row} {column} {value}\n")));

    let gap = pick(random, &[" ", "\t", "   ", ",", ", ", ";", " | ", "\u{a0}"]);
    let headers =
        [header.into(), header.to_uppercase(), header.replace(' ', gap), format!("% mine\n\n {}", &header[1..])];
    let mut lines = vec![headers[random.usize(..4)].clone(), format!("{order}{gap}{order}{gap}{}", entries.len())];
    random.shuffle(&mut entries);
    for (row, column, value) in entries {
        let (row, column) = if random.bool() { (row, column) } else { (column, row) };
        let spellings = [
            format!("{value:+}"),
            format!("\"{value:e}\""),
            format!("{:.4}D+01", value / 10.0),
            format!("{:.3}-002", value * 100.0),
            format!("{value}").replace('-', "\u{2212}"),
            format!("{value}").replace('.', if gap == "," { "." } else { "," }),
        ];
        let (value, end) = (&spellings[random.usize(..6)], pick(random, &["", gap, " % a note"]));
        lines.push(format!(
            "{}{row}{}{gap}{column}{gap}{value}{end}",
            pick(random, &["", "  "]),
            pick(random, &["", ".0"])
        ));
        lines.extend(pick(random, &[None, None, Some(""), Some(gap), Some("% 1 1 9")]).map(String::from));
    }
    let text = lines.join(pick(random, &["\n", "\r\n", "\r"]));
    let messy = match random.u8(..3) {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    };
    (clean, messy)
}

#[test]
fn a_messy_file_gives_the_values_of_a_clean_one() {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(1));
    for _ in 0..100 {
        let (clean, messy) = clean_and_messy(&mut random);
        assert_eq!(values_of(&sandbox, &messy), values_of(&sandbox, clean), "{}", String::from_utf8_lossy(&messy));
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_by_name() {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(2));
    for _ in 0..200 {
        let (_, mut file) = clean_and_messy(&mut random);
        let place = random.usize(..file.len());
        let inserted = pick(
            &mut random,
            &[&b""[..], b"\n", b" ", b"-", b",", b"0", b"e999", b"%", b"\xff\0", b"99999999999999999999"],
        );
        file.splice(place..file.len().min(place + random.usize(..3)), inserted.iter().copied());
        sandbox.write("a.mtx", &file);
        let output = sandbox.command(&["a.mtx", "--device", "cpu"]).output().unwrap();
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || notes.starts_with("error: a.mtx: ") && output.stdout.is_empty(), "{notes}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    let sandbox = sandbox();
    let refuses = |file: &str, message: &str| {
        sandbox.write("a.mtx", file);
        sandbox.assert_refuses(&["a.mtx"], &format!("a.mtx: {message}"));
    };
    refuses("", "line 1: expected a header");
    refuses("\n2 2 1\n1 1 1\n", "line 2: expected a header");
    for (rest, message) in [
        (
            "coordinate complex hermitian",
            "line 1: the field must be real or double or integer or pattern, not \"complex\"",
        ),
        ("coordinate real skew-symmetric", "line 1: the symmetry must be symmetric"),
        ("array pattern general", "line 1: an array cannot be a pattern"),
        ("array real", "line 1: expected a header"),
        ("array real general\n% only this", "the file ends before the line with the matrix's size"),
        ("array real general\n2 3", "line 2: the matrix is not symmetric: it has 2 rows and 3 columns"),
        (
            "array real general\n1000000000000 1000000000000",
            "line 2: the order 1000000000000 is over the limit of 32768",
        ),
        ("array real general\n32768 32768\n1", "line 2 implies 1073741824 entries, but the file ends after 1"),
        ("array real general\n2 2\n1 2\n2 1", "line 3: expected \"value\", found \"1 2\""),
        (
            "array real general\n2 2\n1\n2\n3\n4",
            "line 5: the matrix is not symmetric: entry (1, 2) is 3.0, its mirror image 2.0",
        ),
        ("array integer general\n1 1\n1.5", "line 3: the header says integer, but the value is 1.5"),
        (
            "coordinate real general\n2 2 1\n2 1 5",
            "line 3: the matrix is not symmetric: entry (2, 1) is 5.0, its mirror image 0.0",
        ),
    ] {
        refuses(&format!("%%MatrixMarket matrix {rest}\n"), message);
    }
    for (rest, message) in [
        ("2 2 1000000000000", "line 2: 1000000000000 entries do not fit in a matrix of order 2"),
        ("-2 -2 1", "line 2: expected a whole number"),
        ("2 2 1\n0 1 1", "line 3: row 0 is not from 1 to 2"),
        ("2 2 1\n1 3 1", "line 3: column 3 is not from 1 to 2"),
        ("2 2 1\n1 1", "line 3: expected \"row column value\", found \"1 1\""),
        ("2 2 1\n1,1,1,5", "line 3: expected \"row column value\""),
        ("2 2 1\n1 1 one", "line 3: expected a number, found \"one\""),
        ("2 2 1\n1 1 1,500", "line 3: the comma in \"1,500\" may mark decimals or thousands"),
        ("2 2 2\n1;1;1.500\n2;2;0,5", "line 3: among decimal commas, the point in \"1.500\" may mark"),
        ("2 2 1\n1 1 NaN", "line 3: the matrix is not finite: it holds \"NaN\""),
        ("2 2 1\r\n\r\n1 1 1e999", "line 4: the matrix is not finite"),
        ("2 2 1\n1 1 1\n2 2 1", "line 4: there are more entries than the 1 that line 2 implies"),
        ("2 2 2\n2 1 1\n2 1 1", "line 4: entry (2, 1) was already given on line 3"),
        ("2 2 2\n2 1 1\n1 2 7", "line 4: the matrix is not symmetric"),
    ] {
        refuses(&format!("%%MatrixMarket matrix coordinate real symmetric\n{rest}\n"), message);
    }
}
