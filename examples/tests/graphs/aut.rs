//! Aldebaran files.

use upthrust_examples::graphs::write_aut;

use crate::{assert_refused, edges, label_texts, parsed, pick};

#[test]
fn any_spacing_and_labels_are_read_and_written_back() {
    let labels = ["i", "c2(d1, true)", "f(g(a, b), (c))", " padded ", "say \"hi\", 1)", "", "=1+1", "#語"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (states, len) = (rng.u32(1..20), rng.usize(..20));
        let expected = Vec::from_iter((0..len).map(|_| (rng.u32(..states), rng.u32(..states))));
        let (initial, texts) = (rng.u32(..states), Vec::from_iter((0..len).map(|_| pick(&mut rng, &labels))));
        let (gap, end) = (pick(&mut rng, &["", " ", "\t "]), pick(&mut rng, &["\n", "\r\n", "   \n", "\n\n"]));
        let mut text = format!("{}{gap}({initial},{gap}{len},{gap}{states})", pick(&mut rng, &["des", "DES"]));
        for ((source, target), label) in expected.iter().zip(&texts) {
            let quote = if labels[..3].contains(label) && rng.bool() { "" } else { "\"" };
            text += &format!("{end}{gap}({source}{gap},{gap}{quote}{label}{quote}{gap},{gap}{target})");
        }
        let graph = parsed(&(text + pick(&mut rng, &["", end])));
        assert_eq!((graph.initial, graph.node_count), (initial, states as usize));
        assert_eq!((edges(&graph), label_texts(&graph)), (expected, texts));

        let mut written = Vec::new();
        write_aut(&graph, &mut written).unwrap();
        assert_eq!(parsed(str::from_utf8(&written).unwrap()), graph);
    }
}

#[test]
fn a_label_is_the_same_with_or_without_quotes() {
    assert_eq!(parsed("des (0,2,1)\n(0,a,0)\n(0,\"a\",0)").labels, Some(vec![0, 0]));
}

#[test]
fn a_mistake_is_named_by_line_and_cause() {
    for (text, message) in [
        ("des (0,1)", "line 1: expected `des (INITIAL, TRANSITIONS, STATES)`"),
        ("des (0,-1,2)", "line 1: the number of transitions: expected a whole number, found \"-1\""),
        ("des (2,0,2)", "line 1: the initial state: there is no state 2"),
        ("\ndes (0,2,2)\n(0,a,1)", "line 2: the header declares 2 transitions, but 1 follow"),
        ("des (0,1,2)\n(0,a,1)\n(1,a,0)", "line 3: the header declares only 1 transitions"),
        ("des (0,1,2)\n(0,a,2)", "line 2: there is no state 2"),
        ("des (0,1,0)\n(0,a,0)", "line 2: there is no state 0"),
        ("des (0,1,2)\n(0,\"a,1)", "line 2: \"\\\"a\" has no closing quote"),
        ("des (0,1,2)\n(0,\"a\",1", "line 2: expected `(SOURCE"),
        ("des (0,1,2)\n(0,a,1 1/2 0)", "line 2: expected a whole number"),
    ] {
        assert_refused(text, message);
    }
}

#[test]
fn a_header_cannot_claim_the_memory() {
    assert_refused("des (0,0,1000000000000)", "line 1: 1000000000000 states are over the limit of 4294967294");
    assert_refused("des (0,99999999999999999999999,1)", "transitions are over the limit");
    assert_refused("des (0,1,4000000000)\n(0,a,1)", "over the limit of 16777218 for 1 transitions");
    assert_refused("des (0,4000000000,4000000000)\n(0,a,1)", "but 1 follow");
}
