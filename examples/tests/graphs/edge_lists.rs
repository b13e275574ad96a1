//! Edge lists, as people write them.

use std::collections::BTreeSet;

use crate::{assert_refused, edges, label_texts, parsed, pick};

#[test]
fn sparse_ids_in_any_dress_give_the_same_graph() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let ids = Vec::from_iter((0..8).map(|_| rng.u64(..) >> rng.u32(..64)));
        let pairs = Vec::from_iter((0..rng.usize(1..30)).map(|_| [pick(&mut rng, &ids), pick(&mut rng, &ids)]));
        let (mark, end) =
            (pick(&mut rng, &[" ", "\t", " \t ", ",", ", ", ";", "|", " -> "]), pick(&mut rng, &["\n", "\r\n", "\r"]));
        let (quote, weight) = (pick(&mut rng, &["", "\""]), pick(&mut rng, &["", "0.5"]));
        let row = |[a, b]: [&str; 2], last: &str| format!("{quote}{a}{quote}{mark}{quote}{b}{quote}{mark}{last}{end}");
        let mut text = pick(&mut rng, &["", "Links from here to there, 2024\n", "# Nodes: 8, \"or so\n"]).to_owned();
        if let Some(header) = pick(&mut rng, &[None, Some(["FromNodeId", "TO_NODE_ID"]), Some(["u", "v"])]) {
            text += &row(header, if weight.is_empty() { "" } else { "weight" });
        }
        for [a, b] in &pairs {
            let spelling = pick(&mut rng, &[("", ""), ("", ""), ("0", ""), ("", ".0")]);
            text += &row([&format!("{}{a}{}", spelling.0, spelling.1), &b.to_string()], weight);
            text += pick(&mut rng, &["", "", "\n", " \n", "% remark\n"]);
        }
        let used = BTreeSet::from_iter(pairs.as_flattened());
        let rank = |id| used.range::<&u64, _>(..id).count() as u32;
        let graph = parsed(&text);
        assert_eq!(edges(&graph), Vec::from_iter(pairs.iter().map(|[a, b]| (rank(a), rank(b)))), "{text}");
        assert_eq!((graph.node_count, graph.labels), (used.len(), None));
    }
}

#[test]
fn names_are_numbered_as_they_appear() {
    for text in [
        "a b\nb A\na A",
        "a b {}\nb A {'w': 1, 'x': 2}\na A # remark",
        "New York,Los Angeles\nLos Angeles,Oslo\n,\nNew York,Oslo",
        "Doe, J\tRoe, R\nRoe, R\tPoe, E\nDoe, J\tPoe, E",
        "\"x, \"\"y\"\"\",b\nb,\"#c\"\n\"x, \"\"y\"\"\",#c",
        "My graph\nSource;Target\na;b\nb;c\nSource;Target\na;c",
        ",weight,target,source\n0,1.5,b,a\n1,,c,b\n2,1,c,a",
        ",a,b\n,b,c\n,a,c",
        "source,target\nkernel,source\nsource,lexer\nkernel,lexer",
        "source,from,to\nmail,a,b\nweb,b,c\nweb,a,c",
        "\"a, 1\" -> \"b->\"\n\"b->\" -> c\n\"a, 1\"->c",
        "from\t\tto\na\t\tb\nb\t\tlong_name\na\t\tlong_name",
        "Doe, J;Roe, R\nRoe, R;Poe, E\nDoe, J;Poe, E",
        "f(x),C#\nC#,a<b>\nf(x),a<b>",
        "#source,target\na,b\n#a,d\nb,c\n# b,d\na,c",
        "a b\nb 1\na 1",
        "1.0 1\n1 x\n1.0 x",
    ] {
        assert_eq!(edges(&parsed(text)), [(0, 1), (1, 2), (0, 2)], "{text}");
    }
}

#[test]
fn ids_may_have_been_through_floats() {
    assert_eq!(edges(&parsed("1e+05 7.000e+00\n100000 7.0\n")), [(1, 0), (1, 0)]);
    assert_eq!(parsed("12e3 12000\n").node_count, 2);
}

#[test]
fn a_header_can_name_a_column_of_labels() {
    let graph = parsed("from,Label,to\n5,\"send(a, b)\",3\n3,stop,3\n");
    assert_eq!((edges(&graph), label_texts(&graph)), (vec![(1, 0), (0, 0)], vec!["send(a, b)", "stop"]));
    assert_eq!(graph.initial, 1);
}

#[test]
fn what_is_assumed_is_noted() {
    for (text, note) in [
        ("u v\n0 1\n", "line 1: this is taken as the header"),
        ("My graph\nsource target\na b\n", "line 2: this is taken as the header"),
        ("caller,callee\nmain,parse\nparse,lex\n", "line 1: this is read as an edge"),
        ("0 1 0.5\n", "line 1: the first two columns are read"),
        ("0 1\n1 2\n2 NA\n", "line 3: \"NA\" is read as a node"),
    ] {
        assert!(matches!(&parsed(text).notes[..], [only] if only.starts_with(note)), "{text}");
    }
    assert_eq!(parsed("# u v\nsource target\n0 1\n").notes, [""; 0]);
}

#[test]
fn a_file_with_no_edges_has_no_nodes() {
    for text in ["", "\n# nothing\n", "source,target\n"] {
        assert_eq!(parsed(text).node_count, 0);
    }
}

#[test]
fn what_is_not_plainly_an_edge_is_refused() {
    for (text, message) in [
        ("# c\n0 1\n\n2\n", "line 4: expected 2 cells, found 1"),
        ("7\n0 1\n", "line 1: expected 2 cells, found 1"),
        ("0 1\n1 2 3 4\n", "line 2: expected 2 cells, found 4"),
        ("0,1\n,2\n", "line 2: the source or the target is missing"),
        ("source,target\na,b\nc,\n", "line 3: the source or the target is missing"),
        ("a,b\n\"c,d\n", "line 2: a cell of \"\\\"c,d\" has no closing quote"),
        ("source\ttarget\tweight\n1\t\t5\n2\t3\t1\n", "line 2: the source or the target is missing"),
        ("from,to\n(id),(id)\n1,2\n2,3\n", "line 2: words stand above the numbers"),
        ("0 send 1\n", "line 1: cannot tell the columns"),
        ("a likes b\n", "line 1: cannot tell the columns"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1.0\n", "line 1: this is a Matrix Market file"),
    ] {
        assert_refused(text, message);
    }
}
