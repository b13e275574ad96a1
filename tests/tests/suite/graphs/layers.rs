//! Layers by both rules, the single step, and a user's own loop.

use upthrust::{Cause, DeviceVec, LayerRule};
use upthrust_tests::pipelines::graphs::{mark, split_by_marks};

use super::*;

/// The layers, and the nodes left over, straight from the rules.
fn naive_layers(sketch: &Sketch, rule: LayerRule) -> (Vec<Vec<u32>>, Vec<u32>) {
    let (rows, mut layers) = (sketch.rows(), Vec::<Vec<u32>>::new());
    let (mut is_layered, mut remaining) = (vec![false; rows.len()], Vec::from_iter(0..sketch.nodes));
    loop {
        let (layer, rest): (Vec<_>, _) = remaining.iter().partition(|&&node| {
            let mut hits = rows[node as usize].iter().map(|&(_, target)| is_layered[target as usize]);
            if layers.is_empty() || rule == LayerRule::All { hits.all(|hit| hit) } else { hits.any(|hit| hit) }
        });
        if layer.is_empty() {
            return (layers, rest);
        }
        layer.iter().for_each(|&node| is_layered[node as usize] = true);
        layers.push(layer);
        remaining = rest;
    }
}

fn check(device: &Device, sketch: &Sketch) -> Result<()> {
    let graph = sketch.on(device)?;
    for rule in [LayerRule::All, LayerRule::Any] {
        let (found, (layers, unlayered)) = (graph.layers(rule)?, naive_layers(sketch, rule));
        assert_same(&found.layers().to_rows()?, &layers);
        assert_holds(found.unlayered(), &unlayered);
    }
    Ok(())
}

/// The leaves, and the other nodes.
fn leaves_and_rest(sketch: &Sketch) -> (Vec<u32>, Vec<u32>) {
    let rows = sketch.rows();
    (0..sketch.nodes).partition(|&node| rows[node as usize].is_empty())
}

on_every_device! {
    fn the_rules_differ_on_a_shortcut(device) {
        let graph = Sketch::unlabelled(3, [(0, 1), (1, 2), (0, 2)]).on(device)?;
        assert_eq!(graph.layers(LayerRule::Any)?.layers().to_rows()?, [vec![2], vec![0, 1]]);
        assert_eq!(graph.layers(LayerRule::default())?.layers().to_rows()?, [[2], [1], [0]]);
    }

    fn small_graphs_match_the_rules(device) {
        for_all(small_graphs(), |sketch| check(device, &sketch));
    }

    fn every_shape_matches_the_rules(device) {
        shapes().iter().try_for_each(|sketch| check(device, sketch))?;
        if !is_slow(device) {
            check(device, &Sketch::random(100_000, 1_000_000, 1).acyclic())?;
            check(device, &Sketch::random(300_000, 400_000, 1))?;
        }
    }

    fn depth_costs_no_launches_waits_or_allocations(device) {
        let cost = |nodes: u32, depth: u32| -> Result<_> {
            let graph = Sketch { nodes, ..Sketch::path(depth) }.on(device)?;
            graph.layers(LayerRule::All)?;
            let before = device.counters();
            assert_eq!(graph.layers(LayerRule::All)?.layers().len(), depth as usize);
            let after = device.counters();
            Ok((after.launches - before.launches, after.waits - before.waits, after.allocations - before.allocations))
        };
        assert_eq!(cost(200, 200)?, cost(200, 2)?);
    }

    fn repeating_the_step_gives_rule_any(device) {
        let sketch = Sketch::random(300, 450, 1);
        let (graph, (leaves, rest)) = (sketch.on(device)?, leaves_and_rest(&sketch));
        let (mut leaves, mut remaining, mut layers) = (upload(device, &leaves), upload(device, &rest), Vec::new());
        while !leaves.is_empty() {
            layers.push(leaves.to_vec()?);
            (leaves, remaining) = graph.split_by_leaves(&leaves, &remaining)?;
        }
        assert_eq!((layers, remaining.to_vec()?), naive_layers(&sketch, LayerRule::Any));
    }

    fn the_step_is_stable_and_checked(device) {
        let graph = Sketch::unlabelled(5, [(0, 4), (1, 2), (2, 3), (2, 4), (4, 4)]).on(device)?;
        let split = |leaves: &[u32], remaining: &[u32]| -> Result<_> {
            let (first, second) = graph.split_by_leaves(&upload(device, leaves), &upload(device, remaining))?;
            Ok((first.to_vec()?, second.to_vec()?))
        };
        assert_eq!(split(&[4, 4], &[3, 2, 1, 4, 0, 2])?, (vec![2, 4, 0, 2], vec![3, 1]));
        assert_eq!(split(&[], &[1, 0])?, (vec![], vec![1, 0]));
        assert_refused(split(&[4, 5], &[0]), Cause::OutOfRange, 1);
        assert_refused(split(&[4], &[0, 1, 7]), Cause::OutOfRange, 2);
    }

    fn a_loop_of_ones_own_never_waits(device) {
        let sketch = Sketch::random(300, 450, 1);
        let (graph, (leaves, rest)) = (sketch.on(device)?, leaves_and_rest(&sketch));
        let (layers, unlayered) = naive_layers(&sketch, LayerRule::Any);
        let mut is_marked = DeviceVec::filled(device, false, graph.node_count())?;
        mark(&upload(device, &leaves), &mut is_marked).run()?;
        let [mut layer, mut remaining, mut spare] = [(); 3].map(|()| upload(device, &rest));
        let mut left = layer.compact_into(&DeviceVec::filled(device, true, rest.len())?, &mut remaining)?;

        let (waits, mut sizes) = (device.counters().waits, Vec::new());
        for _ in 1..layers.len() {
            let found;
            (found, left) = split_by_marks(&remaining, graph.successors(), &is_marked).take(&left).split_to(&mut layer, &mut spare)?;
            mark(&layer, &mut is_marked).take(&found).run()?;
            std::mem::swap(&mut remaining, &mut spare);
            sizes.push(found);
        }
        assert_eq!(device.counters().waits, waits);
        assert_eq!(sizes.iter().map(|size| size.get()).collect::<Result<Vec<_>>>()?, Vec::from_iter(layers[1..].iter().map(Vec::len)));
        assert_holds(&*remaining.slice(..left.get()?)?, &unlayered);
    }
}
