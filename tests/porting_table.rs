//! Turns the table of docs/porting.md into calls of the macros in `tests/porting.rs`.

/// How a pipeline that has one of these pieces is run. The rest are collected.
const RUNNERS: [(&str, &[&str]); 4] = [
    ("get", &["a.reduce(", ".sum()", ".min_by(", ".min_max_by(", ".all(", ".any(", ".position(", ".nth_by_key("]),
    ("split", &[".partition("]),
    ("collect_rows", &[".by_row()", ".partition_three_ways("]),
    ("run", &["(o)", "o.update_with(", "o.retain("]),
];

/// The names go with each call, since a snippet cannot see those that a macro makes up.
const NAMES: &str = "[device a b k x y m n r o]";

/// The code of a cell that starts with some.
fn code(cell: &str) -> Option<String> {
    Some(cell.trim().strip_prefix('`')?.split_once('`')?.0.replace('\0', "|"))
}

/// An array with a function for each snippet.
pub fn checks(page: &str) -> String {
    let mut checks = Vec::new();
    for line in page.lines().skip_while(|line| !line.starts_with("| Theirs")).take_while(|line| !line.is_empty()) {
        let cells = Vec::from_iter(line.replace("\\|", "\0").split('|').map(code));
        let [_, _, built_in, pipeline, result, _] = &cells[..] else { panic!("this row lacks four cells: {line}") };
        let result = || result.as_ref().unwrap_or_else(|| panic!("this row has no result: {line}"));
        checks.extend(built_in.iter().map(|snippet| format!("built_in!({NAMES} {snippet}, {:?})", result())));
        checks.extend(pipeline.iter().map(|snippet| {
            let runner = RUNNERS.iter().find(|(_, pieces)| pieces.iter().any(|piece| snippet.contains(piece)));
            format!("pipeline!({NAMES} {snippet}, {}, {:?})", runner.map_or("collect", |runner| runner.0), result())
        }));
    }
    format!("[{}]", checks.join(",\n"))
}
