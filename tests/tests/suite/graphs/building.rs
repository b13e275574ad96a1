//! Graphs from edge lists, and their transposes.

use upthrust::{Cause, Error, Jagged};

use super::*;

fn check(device: &Device, sketch: &Sketch) -> Result<()> {
    let node_labels = random(sketch.nodes as usize, 4);
    let graph = sketch.on(device)?.with_node_labels(upload(device, &node_labels))?;
    assert_eq!((graph.node_count(), graph.edge_count()), (sketch.nodes as usize, sketch.edges.len()));
    assert_same(&rows_of_graph(&graph)?, &sketch.rows());

    let mut by_source = sketch.clone();
    by_source.edges.sort_by_key(|edge| edge[0]);
    assert_holds(&graph.edge_sources()?, &Vec::from_iter(by_source.edges.iter().map(|edge| edge[0])));
    let transpose = graph.transpose()?;
    assert_same(&rows_of_graph(&transpose)?, &by_source.reversed().rows());
    assert_holds(transpose.node_labels().unwrap(), &node_labels);
    Ok(())
}

on_every_device! {
    fn edges_keep_their_order_and_labels(device) {
        check(device, &Sketch::unlabelled(0, []))?;
        check(device, &Sketch::unlabelled(3, [(1, 1), (1, 0), (1, 1), (1, 0)]))?;
        check(device, &Sketch::random(9, 40, 3))?;
        check(device, &Sketch::random(3000, 5000, u32::MAX))?;
    }

    fn the_first_bad_edge_is_named(device) {
        let numbers = |numbers: &[u32]| upload(device, numbers);
        let (early, late) = (numbers(&[0, 3, 1, 9]), numbers(&[0, 1, u32::MAX, 2]));
        assert_refused(Graph::from_edges(3, &early, &late), Cause::OutOfRange, 1);
        assert_refused(Graph::from_edges(3, &late, &early), Cause::OutOfRange, 1);
        assert_refused(Graph::from_edges(0, &early, &early), Cause::OutOfRange, 0);
        assert_refused(Graph::from_edges(10, &early, &numbers(&[0])), Cause::UnequalLengths, 1);
        assert_refused(Graph::from_labelled_edges(10, &early, &numbers(&[0]), &early), Cause::UnequalLengths, 1);
        assert_refused(Graph::from_edges(1 << 40, &early, &early), Cause::Overflow, Graph::MAX_SIZE);
        assert_refused(Graph::from_successors(Jagged::from_rows(device, [[1], [2]])?), Cause::OutOfRange, 1);

        let graph = Graph::from_edges(10, &early, &early)?;
        assert_refused(graph.clone().with_node_labels(late), Cause::UnequalLengths, 4);
        assert_refused(graph.bisimulation_from(&early), Cause::UnequalLengths, 4);
        assert_eq!(graph.bisimulation_from(&upload(&Device::cpu(), &[0; 10])).err(), Some(Error::MixedDevices));
        let spoilt = early.gather(&early)?;
        assert_refused(Graph::from_labelled_edges(10, &early, &spoilt, &early), Cause::OutOfRange, 3);
    }
}
