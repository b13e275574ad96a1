//! Reads the compiler's messages.

use serde_json::Value;

#[derive(Debug)]
pub struct Diagnostic {
    pub is_error: bool,
    /// An error's code, or a lint's name.
    pub code: String,
    pub message: String,
    /// What the compiler would have printed.
    pub rendered: String,
    /// The places that it speaks of. The main one is first, followed by the calls of the macros that made it.
    pub spots: Vec<Spot>,
}

#[derive(Clone, Debug)]
pub struct Spot {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The source that is underlined, as far as the end of its first line.
    pub text: String,
}

/// A line that is not JSON, as from a crash, is an error with no place.
pub fn parse(output: &str) -> Vec<Diagnostic> {
    let (json, other): (Vec<_>, Vec<_>) = output.lines().partition(|line| line.starts_with('{'));
    let parsed = json.into_iter().filter_map(|line| serde_json::from_str(line).ok());
    let mut diagnostics = Vec::from_iter(parsed.filter_map(|message| diagnostic(&message)));
    if !other.is_empty() {
        let (message, code) = (other.join("\n"), String::new());
        diagnostics.push(Diagnostic { is_error: true, code, rendered: message.clone(), message, spots: Vec::new() });
    }
    diagnostics
}

fn diagnostic(json: &Value) -> Option<Diagnostic> {
    let message = json["message"].as_str().filter(|message| !message.starts_with("aborting due to"))?.into();
    let mut spans = Vec::from_iter(list(&json["spans"]));
    spans.sort_by_key(|span| span["is_primary"] != true);
    spans.extend(list(&json["children"]).flat_map(|child| list(&child["spans"])));
    let calls = |span| std::iter::successors(Some(span), |span: &&Value| span.get("expansion")?.get("span"));
    Some(Diagnostic {
        is_error: json["level"].as_str()?.starts_with("error"),
        code: json["code"]["code"].as_str().unwrap_or_default().into(),
        message,
        rendered: json["rendered"].as_str().unwrap_or_default().into(),
        spots: spans.into_iter().flat_map(calls).filter_map(spot).collect(),
    })
}

fn spot(span: &Value) -> Option<Spot> {
    let number = |value: &Value| value.as_u64().unwrap_or(1) as usize;
    let first_line = &span["text"][0];
    let letters = first_line["text"].as_str().unwrap_or_default().chars();
    let text = letters.take(number(&first_line["highlight_end"]) - 1).skip(number(&first_line["highlight_start"]) - 1);
    let (line, column) = (number(&span["line_start"]), number(&span["column_start"]));
    Some(Spot { file: span["file_name"].as_str()?.into(), line, column, text: text.collect() })
}

fn list(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}
