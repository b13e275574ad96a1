//! Edge lists that could be meant in two ways, and the flags that settle them.

use crate::common::Sandbox;
use crate::{assert_refused, parsed};

/// Checks that a file is refused with the message, and that each flag then gives these layers.
#[track_caller]
fn assert_settled(text: &str, message: &str, settled: &[(&str, &str)]) {
    let sandbox = Sandbox::new("graph_layers");
    sandbox.write("edges", text);
    sandbox.assert_refuses(&["edges"], message);
    for (flag, layers) in settled {
        assert_eq!(sandbox.succeeds(&["edges", flag]).replace('\n', "; "), *layers, "{flag}");
    }
}

#[test]
fn a_header_is_not_an_edge_though_one_of_its_names_is_a_node() {
    let graph = parsed("source,target\nkernel,source\nsource,lexer\n");
    assert_eq!((graph.node_count, graph.sources.len()), (3, 2));
}

#[test]
fn a_header_that_could_be_an_edge_needs_a_flag() {
    let flags = [
        ("--header", "layer 0: 1; layer 1: 2; unlayered: 0; "),
        ("--no-header", "layer 0: 1; layer 1: 1; layer 2: 1; unlayered: 0; "),
    ];
    let message = r#"line 1: "source target" may be a header or an edge; give --header or --no-header"#;
    assert_settled("source target\ntarget sink\nsource sink\n", message, &flags);
    assert_refused("go from\nfrom to\nto town\n", "line 2: \"from to\" may be a header or an edge");
}

#[test]
fn a_header_of_other_words_is_dropped_on_request() {
    let sandbox = Sandbox::new("graph_layers");
    sandbox.write("edges", "Calls\ncaller,callee\nmain,parse\n");
    assert_eq!(sandbox.succeeds(&["edges", "--header"]), "layer 0: 1\nlayer 1: 1\nunlayered: 0\n");
}

#[test]
fn punctuation_never_becomes_part_of_a_node_unasked() {
    let forms = [
        "A -> B;",
        "(A, B)",
        "[A, B]",
        "{A, B}",
        "(A B)",
        "A B;",
        "A: B",
        "[A, B],",
        "edge(A,B).",
        "A-->B",
        "A --> B",
        "A<->B",
        "\"A\" -> B;",
        "A -> B [color=red]",
        "A,B # remark",
        "('A', 'B')",
    ];
    for (form, nodes) in forms.iter().flat_map(|form| [(form, ["1", "2", "3"]), (form, ["a", "b", "c"])]) {
        let edge = |at: usize| form.replace('A', nodes[at]).replace('B', nodes[(at + 1) % 3]) + "\n";
        let sandbox = Sandbox::new("graph_layers");
        sandbox.write("cycle", String::from_iter((0..3).map(edge)));
        sandbox.assert_refuses(&["cycle"], "cycle: line 1: ");
    }
    let kept = [("--separator=comma", "layer 0: 1; layer 1: 1; unlayered: 0; ")];
    assert_settled(":(,:)\n", r#"line 1: ":(" has punctuation; remove it, or give --separator"#, &kept);
    assert_eq!(parsed("\":(\",\":)\"\n").node_count, 2);
}

#[test]
fn a_name_that_starts_like_a_comment_needs_a_flag() {
    let flags = [
        ("--no-comments", "layer 0: 1; layer 1: 1; layer 2: 1; layer 3: 1; unlayered: 0; "),
        ("--comments", "layer 0: 1; layer 1: 1; unlayered: 0; "),
    ];
    let message = r##"line 2: "#rust,#gpu" may be an edge or a comment; give --no-comments or --comments"##;
    assert_settled("source,target\n#rust,#gpu\n#gpu,cuda\ncuda,ptx\n", message, &flags);
    for text in ["#rust #gpu\n", "%1,%2\nx,y\n", "//src/a //src/b\nx y\n", "#rust,7\n#gpu,8\n"] {
        assert_refused(text, "may be an edge or a comment");
    }
    assert_eq!(parsed("#my graph\n1 2\n#3 4\n").node_count, 2);
}

#[test]
fn a_banner_that_changes_the_meaning_is_refused() {
    for banner in ["%MatrixMarket", "%%matrixmarket", "\n %% MatrixMarket", "% made by hand\n%%MatrixMarket"] {
        let text = format!("{banner} matrix coordinate real general\n3 3 2\n1 2 0.5\n2 3 1.5\n");
        assert_refused(&text, "this is a Matrix Market file");
    }
    let directed = [("--comments", "layer 0: 1; layer 1: 1; unlayered: 0; ")];
    assert_settled("% sym unweighted\n1 2\n", "says that the edges have no direction; give --comments", &directed);
    assert_refused("% bip unweighted\n1 1\n", "line 1: \"% bip unweighted\" says that each column numbers its own");
    assert_refused("# Undirected graph: roads\n1\t2\n", "the edges have no direction");
    assert_eq!(parsed("% asym unweighted\n1 2\n").node_count, 2);
}

#[test]
fn two_separators_that_fit_alike_need_a_flag() {
    let flags = [
        ("--separator=semicolon", "layer 0: 1; layer 1: 2; unlayered: 0; "),
        ("--separator=comma", "layer 0: 2; layer 1: 2; unlayered: 0; "),
    ];
    assert_settled("a,b;x\nc,d;x\n", "line 1: more than one mark could part the cells", &flags);
}
