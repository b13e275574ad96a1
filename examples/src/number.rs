//! Numbers as people spell them: with a decimal point or comma, and perhaps with grouped thousands.

/// What stands between the whole part of a number and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// As in 1,234.5
    Point,
    /// As in 1.234,5
    Comma,
}

/// The same number as parsers take it, if the text is one with this decimal mark.
pub fn plain(text: &str, mark: Mark) -> Option<String> {
    let (mark, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (text, grouping) = (text.trim().replace('\u{2212}', "-"), [grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let groups = Vec::from_iter(whole.trim_start_matches(['+', '-']).split(grouping));
    let leads = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0') && !rest.contains(['e', 'E']);
    let is_grouped_rightly = groups.len() == 1 || leads && groups[1..].iter().all(|group| group.len() == 3);
    let plain = whole.replace(grouping, "") + &rest.replace(mark, ".");
    // The test for a digit keeps out `inf` and `NaN`.
    let is_number = plain.parse::<f64>().is_ok() && plain.contains(|letter: char| letter.is_ascii_digit());
    (is_grouped_rightly && is_number).then_some(plain)
}

/// Whether the text is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    plain(text, Mark::Point).or_else(|| plain(text, Mark::Comma)).is_some()
}

/// Whether the text is a different number with each mark, as `1,500` and `1.500` are.
pub fn is_ambiguous(text: &str) -> bool {
    text.contains(['.', ',']) && plain(text, Mark::Point).and(plain(text, Mark::Comma)).is_some()
}
