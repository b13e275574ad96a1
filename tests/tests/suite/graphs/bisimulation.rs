//! Bisimulation, against a naive fixpoint.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::iter::zip;

use upthrust::Bisimulation;

use super::*;

fn number_by_first_member<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = HashMap::new();
    keys.map(|key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

fn signature(row: &[(u32, u32)], class_of: &[u32]) -> BTreeSet<(u32, u32)> {
    row.iter().map(|&(label, target)| (label, class_of[target as usize])).collect()
}

/// Splits every class by its members' signatures, until none splits.
fn naive_classes(sketch: &Sketch, mut class_of: Vec<u32>) -> Vec<u32> {
    let rows = sketch.rows();
    loop {
        let finer =
            number_by_first_member(zip(&class_of, &rows).map(|(class, row)| (class, signature(row, &class_of))));
        if finer == class_of {
            return finer;
        }
        class_of = finer;
    }
}

#[track_caller]
fn assert_found(found: &Bisimulation, sketch: &Sketch, class_of: &[u32]) -> Result<()> {
    assert_holds(found.class_of(), class_of);
    let mut quotient = Vec::new();
    for (&class, row) in zip(class_of, sketch.rows()) {
        if class as usize == quotient.len() {
            quotient.push(Vec::from_iter(signature(&row, class_of)));
        }
    }
    assert_eq!(found.class_count(), quotient.len());
    assert_same(&rows_of_graph(found.quotient())?, &quotient);
    Ok(())
}

fn check(device: &Device, sketch: &Sketch) -> Result<()> {
    assert_found(&sketch.on(device)?.bisimulation()?, sketch, &naive_classes(sketch, vec![0; sketch.nodes as usize]))
}

/// Copies of each node, whose edges go to one to three copies of the target. They are bisimilar, with unequal degrees.
fn unfolded(sketch: &Sketch, copies: u32) -> Sketch {
    let mut rolls = random::<u32>(4 * sketch.edges.len() * copies as usize, 5).into_iter();
    let (mut edges, mut roll) = (Vec::new(), |bound| rolls.next().unwrap() % bound);
    for &[source, label, target] in &sketch.edges {
        for copy in 0..copies {
            let targets = (0..=roll(3)).map(|_| roll(copies) * sketch.nodes + target);
            edges.extend(targets.map(|target| [copy * sketch.nodes + source, label, target]));
        }
    }
    Sketch { nodes: sketch.nodes * copies, edges }
}

on_every_device! {
    fn small_graphs_match_a_fixpoint(device) {
        for_all((small_graphs(), 1..4u32), |(sketch, copies)| check(device, &unfolded(&sketch, copies)));
    }

    fn every_shape_matches_a_fixpoint(device) {
        shapes().iter().try_for_each(|sketch| check(device, sketch))?;
        check(device, &unfolded(&Sketch::random(30, 60, 2), 40))?;
        if !is_slow(device) {
            check(device, &unfolded(&Sketch::random(2000, 5000, 1), 30))?;
            check(device, &Sketch::random(60_000, 120_000, 2))?;
        }
    }

    fn node_labels_and_an_initial_partition_both_count(device) {
        let sketch = unfolded(&Sketch::random(12, 20, 2), 20);
        let rarely = |seed| Vec::from_iter(random_below(90, 240, seed).into_iter().map(|roll| if roll == 0 { u32::MAX } else { 7 }));
        let (labels, initial, plain) = (rarely(1), rarely(2), sketch.on(device)?);
        assert_found(&plain.bisimulation_from(&upload(device, &initial))?, &sketch, &naive_classes(&sketch, initial.clone()))?;

        let graph = plain.with_node_labels(upload(device, &labels))?;
        assert_found(&graph.bisimulation()?, &sketch, &naive_classes(&sketch, labels.clone()))?;
        let both = graph.bisimulation_from(&upload(device, &initial))?;
        assert_found(&both, &sketch, &naive_classes(&sketch, number_by_first_member(zip(&labels, &initial))))?;
        assert_holds(&both.quotient().node_labels().unwrap().gather(both.class_of())?, &labels);
    }

    fn a_remaining_edge_into_the_old_block_counts(device) {
        // 0 and 1 both reach the leaf 3, and only 0 also reaches the loops 2, 4 and 5.
        let sketch = Sketch::unlabelled(6, [(0, 3), (0, 2), (1, 3), (1, 3), (2, 2), (4, 5), (5, 4)]);
        assert_holds(sketch.on(device)?.bisimulation()?.class_of(), &[0, 1, 2, 3, 2, 2]);
    }

    fn collisions_never_decide_the_result(device) {
        let numbers = |number: fn(u32) -> u32| upload(device, &Vec::from_iter((0..12).map(number)));
        let (sources, targets, thirds) = (numbers(|node| node), numbers(|node| (node + 1) % 12), numbers(|node| node % 3));
        let ring = Graph::from_edges(12, &sources, &targets)?;
        let cases = [
            (Graph::from_labelled_edges(12, &sources, &thirds, &targets)?, None),
            (ring.clone().with_node_labels(thirds.clone())?, None),
            (ring, Some(&*thirds)),
            (Sketch::unlabelled(3, [(0, 1), (1, 2)]).on(device)?, None),
        ];
        for (graph, initial) in cases {
            let mut masks = vec![u64::MAX, 0];
            let found = graph.bisimulation_within(initial, || masks.pop().unwrap())?;
            assert!(masks.is_empty(), "the first try, in which all hashes collide, was accepted");
            assert_holds(found.class_of(), &thirds.to_vec()?[..graph.node_count()]);
        }
    }

    // A round for each link. Visiting every node, or every edge of the hubs, in each would take hours.
    fn long_chains_under_hubs_finish(device) {
        let len = if is_slow(device) { 30 } else { 100_000 };
        let links = (2..2 * len).map(|node| (node - 2, node));
        let spokes = (0..2 * len).map(|node| (2 * len + node % 2, node));
        let found = Sketch::unlabelled(2 * len + 2, links.chain(spokes)).on(device)?.bisimulation()?;
        assert_holds(found.class_of(), &Vec::from_iter((0..2 * len + 2).map(|node| node / 2)));
    }
}
