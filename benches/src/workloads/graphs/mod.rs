//! Layers and bisimulation. Both sides start from rows of successors, so our times include the transposition.

mod sequential;

use anyhow::{Result, ensure};
use sequential::HostGraph;
use upthrust::{Device, DeviceVec, Graph, LayerRule};

use super::{Row, beside_rust, row};
use crate::measure::{Measurement, check, median_ms, median_ms_of, median_wall_ms};
use crate::pipelines::graphs::*;

pub const ROWS: &[Row] = &[
    beside_rust("layers-dag", Some(30.0), layers_of_dag),
    beside_rust("layers-path", None, layers_of_path),
    row("layers-tree", 10.0, None, layers_of_tree),
    beside_rust("bisimulation", Some(20.0), bisimulation),
];

fn layers(graph: &Graph, expected_layers: usize) -> Result<Measurement> {
    let (ms, found) = median_ms_of(5, graph.device(), || graph.layers(LayerRule::All))?;
    ensure!(found.layers().len() == expected_layers, "there are {} layers", found.layers().len());
    let host = HostGraph::of(graph)?;
    let (sequential_ms, expected) = median_wall_ms(1, || Ok(host.layers()))?;
    ensure!(found.layers().offsets().to_vec()? == expected.offsets, "our layers have the wrong sizes");
    let checksum = check(&[found.layers().values(), found.unlayered()], expected.nodes.into_iter())?;
    Ok(Measurement::new(ms, checksum).beside("sequential Rust", sequential_ms))
}

fn layers_of_dag(device: &Device) -> Result<Measurement> {
    let (levels, width) = (101, 100_000);
    let (sources, targets) = layered_edges(device, levels, width, 10).collect()?;
    layers(&Graph::from_edges(levels * width, &sources, &targets)?, levels)
}

fn layers_of_path(device: &Device) -> Result<Measurement> {
    const NODES: usize = 100_000;
    let nodes = DeviceVec::sequence(device, 0, 1, NODES)?;
    let (sources, targets) = (nodes.slice(..NODES - 1)?, nodes.slice(1..)?);
    let path = Graph::from_edges(NODES, &sources, &targets)?;
    let measurement = layers(&path, NODES)?;
    let note = format!("{:.1} µs a layer, against a target of 20", measurement.ms * 1e3 / NODES as f64);
    Ok(Measurement { note: Some(note), ..measurement })
}

fn layers_of_tree(device: &Device) -> Result<Measurement> {
    const NODES: u32 = (2 << 24) - 1;
    let parents = DeviceVec::from_slice(device, &Vec::from_iter((1..NODES).map(|node| (node - 1) / 2)))?;
    let children = DeviceVec::sequence(device, 1, 1, parents.len())?;
    layers(&Graph::from_edges(NODES as usize, &parents, &children)?, 25)
}

fn bisimulation(device: &Device) -> Result<Measurement> {
    const BITS: u32 = 20;
    let (sources, labels, targets) = shift_register(device, BITS).collect()?;
    let graph = Graph::from_labelled_edges(2 << BITS, &sources, &labels, &targets)?;
    let (ms, found) = median_ms(device, || graph.bisimulation())?;
    let host = HostGraph::of(&graph)?;
    let (sequential_ms, (class_of, rounds)) = median_wall_ms(1, || Ok(host.classes()))?;
    ensure!(rounds >= 20, "the system needs only {rounds} rounds");
    let note = format!("{} transitions, {rounds} rounds, {} classes", graph.edge_count(), found.class_count());
    let measurement = Measurement::new(ms, check(&[found.class_of()], class_of.into_iter())?);
    Ok(Measurement { note: Some(note), ..measurement.beside("sequential Rust", sequential_ms) })
}
