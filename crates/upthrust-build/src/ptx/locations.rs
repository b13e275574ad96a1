//! Keeps the places of panics true when code moves, so that adding a line above a site does not compile it again.
//!
//! A panic's place is a constant `Location`: the address and the length of a file's name, a line and a column. A module
//! that is kept has a comment in place of each, which gives the line as an offset into a piece of the source.

use std::collections::HashMap;
use std::path::Path;

const MARKER: &str = "// upthrust location ";
const NAME: &str = ".global .align 1 .b8 ";
const LOCATION: &str = ".global .align 8 .u64 ";

/// Replaces each location for which `anchor`, given its file and its line, knows a piece and an offset into that.
pub fn detach(module: &str, anchor: impl Fn(&str, usize) -> Option<(String, usize)>) -> String {
    let files: HashMap<_, _> = module.lines().filter_map(file_name).collect();
    let detached = |line: &str| {
        let (name, fields) = line.strip_prefix(LOCATION)?.strip_suffix("};")?.split_once("[3] = {generic(")?;
        let (file, numbers) = fields.split_once("), ")?;
        let (file, (length, position)) = (files.get(file)?, numbers.split_once(", ")?);
        let position = position.parse::<u64>().ok().filter(|_| length.parse() == Ok(file.len()))?;
        let (piece, offset) = anchor(file, position as u32 as usize)?;
        Some(format!("{MARKER}{name} {piece} {offset} {}", position >> 32))
    };
    module.lines().map(|line| detached(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

/// Puts the locations back, given the file and the first line that each piece has now. There is no module if a piece
/// has gone.
pub fn attach<'a>(module: &str, start: impl Fn(&str) -> Option<(&'a Path, usize)>) -> Option<String> {
    let mut parts = module.split(MARKER);
    let mut text = String::from(parts.next()?);
    for part in parts {
        let (marker, rest) = part.split_once('\n')?;
        let [name, piece, offset, column] = Vec::from_iter(marker.split(' '))[..] else { return None };
        let (file, first_line) = start(piece)?;
        let position = (first_line + offset.parse::<usize>().ok()?) as u64 | column.parse::<u64>().ok()? << 32;
        let file = file.to_string_lossy();
        let (length, bytes) = (file.len(), String::from_iter(file.bytes().map(|byte| format!("{byte}, "))));
        text += &format!("{NAME}{name}_file[{}] = {{{bytes}0}};\n", length + 1);
        text += &format!("{LOCATION}{name}[3] = {{generic({name}_file), {length}, {position}}};\n{rest}");
    }
    Some(text)
}

/// The variable's name and its text, if the line defines bytes that are text.
fn file_name(line: &str) -> Option<(&str, String)> {
    let (name, rest) = line.strip_prefix(NAME)?.strip_suffix("};")?.split_once('[')?;
    let bytes = rest.split_once('{')?.1.split(", ").map(|byte| byte.parse().ok()).collect::<Option<_>>()?;
    Some((name, String::from_utf8(bytes).ok()?.trim_end_matches('\0').into()))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    /// Line 12 and column 5 of the files `a` and `b`.
    const MODULE: &str = ".global .align 1 .b8 a[2] = {97};
.global .align 8 .u64 in_a[3] = {generic(a), 1, 21474836492};
.global .align 1 .b8 b[2] = {98};
.global .align 8 .u64 in_b[3] = {generic(b), 1, 21474836492};
";

    #[test]
    fn a_location_follows_its_piece() {
        let kept = super::detach(MODULE, |file, line| (file == "a").then(|| ("piece".into(), line - 10)));
        let moved = super::attach(&kept, |piece| (piece == "piece").then_some((Path::new("cd"), 30))).unwrap();
        assert!(moved.contains("in_a_file[3] = {99, 100, 0};\n"), "{moved}");
        assert!(moved.contains(&format!("in_a[3] = {{generic(in_a_file), 2, {}}};\n", 5u64 << 32 | 32)), "{moved}");
        assert!(moved.ends_with("in_b[3] = {generic(b), 1, 21474836492};\n"), "{moved}");
        assert_eq!(super::attach(&kept, |_| None), None);
    }
}
