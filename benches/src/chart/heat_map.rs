//! Draws the sweep: a line of cells for each operation, each the darker the further its ratio is from 1.

use anyhow::{Result, ensure};

use super::{AHEAD, BEHIND, Row, text};

const LEFT: f64 = 110.0;
const TOP: f64 = 36.0;
const CELL: (f64, f64) = (62.0, 32.0);

/// The width, the height and the elements. The rows are named `operation/setting`.
pub fn draw(rows: &[&Row]) -> Result<(f64, f64, String)> {
    ensure!(!rows.is_empty(), "these results have no sweep");
    let cells = Vec::from_iter(rows.iter().filter_map(|row| Some((row.name.split_once('/')?, row.ratio))));
    let lines = Vec::from_iter(cells.chunk_by(|(left, _), (right, _)| left.0 == right.0));
    let (mut svg, (width, height)) = (String::new(), CELL);
    for (line, cells) in lines.iter().enumerate() {
        let y = TOP + height * line as f64;
        svg += &text(10.0, y + 20.0, "", cells[0].0.0);
        for (column, &((_, setting), ratio)) in cells.iter().enumerate() {
            let (x, colour) = (LEFT + width * column as f64, if ratio < 1.0 { BEHIND } else { AHEAD });
            // The colour is at its darkest from a factor of four on, and the text can still be read there.
            let opacity = 0.7 * (ratio.log2().abs() / 2.0).min(1.0);
            svg += &format!(
                "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{colour}' fill-opacity='{opacity:.2}' stroke='white'/>\n"
            );
            svg += &text(x + width / 2.0, y + 12.0, "text-anchor='middle' font-size='9'", setting);
            svg += &text(x + width / 2.0, y + 26.0, "text-anchor='middle'", &format!("{ratio:.2}×"));
        }
    }
    let columns = lines.iter().map(|cells| cells.len()).max().unwrap_or(0);
    Ok((LEFT + width * columns as f64 + 10.0, TOP + height * lines.len() as f64 + 10.0, svg))
}
