//! Draws the harness's JSON as an SVG: a bar for each row that has a CUDA peer, and a line for each sweep of sizes.

mod heat_map;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use serde::Deserialize;

/// Draws the results of `bench --json` as an SVG, on standard output.
#[derive(Parser)]
struct Arguments {
    /// The results
    json: PathBuf,
    /// Draw the cells of the group `sweep` as a heat map, and nothing else
    #[arg(long)]
    heat_map: bool,
}

#[derive(Deserialize)]
struct Report {
    device: String,
    rows: Vec<Row>,
}

impl Report {
    fn group(&self, name: &str) -> Vec<&Row> {
        self.rows.iter().filter(|row| row.group == name).collect()
    }
}

#[derive(Deserialize)]
struct Row {
    group: String,
    name: String,
    ratio: f64,
}

const PANEL_WIDTH: f64 = 440.0;
const LINE: f64 = 15.0;
const TOP: f64 = 60.0;
const SWEEP_HEIGHT: f64 = 150.0;
const AHEAD: &str = "#0072b2";
const BEHIND: &str = "#d55e00";
const SWEEP_COLOURS: [&str; 4] = ["#0072b2", "#009e73", "#cc79a7", "#e69f00"];

fn text(x: f64, y: f64, style: &str, text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x:.0}' y='{y:.0}' {style}>{text}</text>\n")
}

fn rule((x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) -> String {
    format!("<line x1='{x1:.0}' y1='{y1:.0}' x2='{x2:.0}' y2='{y2:.0}' stroke='{colour}'/>\n")
}

/// Each bar starts at a ratio of 1, on a logarithmic scale.
fn bars(left: f64, title: &str, rows: &[&Row]) -> String {
    let level = left + 190.0;
    let mut svg = text(left + 10.0, TOP - 10.0, "font-weight='bold'", title);
    for (line, row) in rows.iter().enumerate() {
        let (y, length) = (TOP + LINE * line as f64, (row.ratio.log2() * 55.0).clamp(-45.0, 205.0));
        let (x, width, colour) = (level + length.min(0.0), length.abs(), if length < 0.0 { BEHIND } else { AHEAD });
        svg += &text(left + 10.0, y + 10.0, "", &row.name);
        svg += &format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='11' fill='{colour}'/>\n");
        svg += &text(level + length.max(0.0) + 4.0, y + 10.0, "", &format!("{:.2}×", row.ratio));
    }
    svg + &rule((level, TOP), (level, TOP + LINE * rows.len() as f64), "#333")
}

/// The rows are named `work@power`.
fn sweeps(left: f64, top: f64, rows: &[&Row]) -> String {
    let x = |power: f64| left + 45.0 + (power - 10.0) * 14.5;
    let y = |ratio: f64| top + SWEEP_HEIGHT * (2.0 - ratio.log2()).clamp(0.0, 3.0) / 3.0;
    let mut svg = text(left + 10.0, top - 12.0, "font-weight='bold'", "Against CUB, by the number of items");
    for ratio in [0.5, 1.0, 2.0, 4.0] {
        svg += &rule((x(10.0), y(ratio)), (x(32.0), y(ratio)), if ratio == 1.0 { "#333" } else { "#ddd" });
        svg += &text(left + 10.0, y(ratio) + 4.0, "", &format!("{ratio}×"));
    }
    for power in [10, 16, 22, 28, 32] {
        svg += &text(x(power.into()), top + SWEEP_HEIGHT + 14.0, "text-anchor='middle'", &format!("2^{power}"));
    }
    let point = |row: &&Row| {
        let (work, power) = row.name.split_once('@')?;
        Some((work.to_owned(), format!("{:.1},{:.1} ", x(power.parse().ok()?), y(row.ratio))))
    };
    let points = Vec::from_iter(rows.iter().filter_map(point));
    for (line, (sweep, colour)) in points.chunk_by(|a, b| a.0 == b.0).zip(SWEEP_COLOURS.iter().cycle()).enumerate() {
        let path = String::from_iter(sweep.iter().map(|(_, point)| &**point));
        svg += &format!("<polyline points='{path}' fill='none' stroke='{colour}' stroke-width='2'/>\n");
        svg += &text(x(32.0) + 10.0, top + LINE * (line + 1) as f64, &format!("fill='{colour}'"), &sweep[0].0);
    }
    svg
}

/// The width, the height and the elements of the drawing of bars and lines.
fn panels(report: &Report) -> (f64, f64, String) {
    let [algorithms, generality, sizes] = ["algorithms", "generality", "sizes"].map(|group| report.group(group));
    let sweeps_top = TOP + LINE * generality.len() as f64 + 45.0;
    let height = (TOP + LINE * algorithms.len() as f64).max(sweeps_top + SWEEP_HEIGHT + LINE) + LINE;
    let elements = bars(0.0, "Algorithms", &algorithms)
        + &bars(PANEL_WIDTH, "Other items and rows, against CUB", &generality)
        + &sweeps(PANEL_WIDTH, sweeps_top, &sizes);
    (2.0 * PANEL_WIDTH, height, elements)
}

fn main() -> Result<()> {
    let Arguments { json, heat_map } = Arguments::parse();
    let read = || anyhow::Ok(serde_json::from_slice::<Report>(&fs::read(&json)?)?);
    let report = read().with_context(|| json.display().to_string())?;
    let (width, height, elements) = if heat_map { heat_map::draw(&report.group("sweep"))? } else { panels(&report) };
    println!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='11'>"
    );
    println!("<rect width='{width}' height='{height}' fill='white'/>");
    let title = format!("The best peer's time over upthrust's, on an {}", report.device);
    println!("{}{elements}</svg>", text(10.0, 22.0, "font-size='14'", &title));
    Ok(())
}
