//! The `graph_layers` and `bisimulation` command lines, on the default device, and the readers that they share.

mod aut;
#[path = "../common/mod.rs"]
mod common;
mod doubts;
mod edge_lists;
mod programs;

use upthrust_examples::graphs::{EdgeListFlags, HostGraph};

#[track_caller]
fn parsed(text: &str) -> HostGraph {
    HostGraph::parse(text, EdgeListFlags::default()).unwrap_or_else(|error| panic!("{text:?} was refused: {error:#}"))
}

#[track_caller]
fn assert_refused(text: &str, message: &str) {
    let error = format!("{:#}", HostGraph::parse(text, EdgeListFlags::default()).expect_err(text));
    assert!(error.contains(message), "expected {message:?} in {error:?}");
}

fn edges(graph: &HostGraph) -> Vec<(u32, u32)> {
    graph.sources.iter().copied().zip(graph.targets.iter().copied()).collect()
}

fn label_texts(graph: &HostGraph) -> Vec<&str> {
    graph.labels.iter().flatten().map(|&label| &*graph.label_names[label as usize]).collect()
}

fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[test]
fn damaged_files_give_a_sound_graph_or_name_a_line() {
    let samples =
        ["des (1,2,3)\n(0,\"a, é\",1)\n(2,b,0)\n", "Title\nto,from,label\n\"a\"\"\",é,x\n", "# c\n1 2\n3\t4\n"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut letters = Vec::from_iter(pick(&mut rng, &samples).chars());
        for _ in 0..rng.usize(1..5) {
            let place = rng.usize(..letters.len());
            let added = pick(&mut rng, &['"', ',', '(', ')', '\n', '\r', '\t', ' ', '9', '-', '#', '語']);
            letters.splice(place..place + rng.usize(..2), rng.bool().then_some(added));
        }
        let text = String::from_iter(letters);
        match HostGraph::parse(&text, EdgeListFlags::default()) {
            Ok(graph) => {
                assert!(edges(&graph).iter().all(|&(a, b)| (a.max(b) as usize) < graph.node_count), "{text:?}")
            }
            Err(error) => assert!(error.to_string().starts_with("line "), "{text:?}: {error:#}"),
        }
    }
}
