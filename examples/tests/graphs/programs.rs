//! The two programs, end to end.

use crate::common::{Sandbox, real_file};
use crate::{edges, parsed};

fn layer_report(sizes: &[usize], unlayered: usize) -> String {
    let layers = sizes.iter().enumerate().map(|(layer, size)| format!("layer {layer}: {size}\n"));
    String::from_iter(layers) + &format!("unlayered: {unlayered}\n")
}

#[test]
fn the_built_in_inputs_need_no_arguments() {
    let layers = Sandbox::new("graph_layers");
    assert_eq!(layers.succeeds(&[]), layer_report(&[1, 1, 1], 2));
    assert_eq!(layers.succeeds(&["--rule", "ANY"]), layer_report(&[1, 2, 1, 1], 0));
    assert_eq!(Sandbox::new("bisimulation").succeeds(&[]), "classes: 3\n");
}

#[test]
fn layers_count_idle_states_as_leaves_and_end_at_cycles() {
    let sandbox = Sandbox::new("graph_layers");
    for (name, text, sizes, unlayered) in [
        ("idle.AUT", "\u{feff}des (0,1,5)\r\n(0,a,1)\r\n", &[4, 1][..], 0),
        ("ring.txt", "a b\nb a\n", &[], 2),
        ("empty.txt", "", &[], 0),
    ] {
        sandbox.write(name, text);
        assert_eq!(sandbox.succeeds(&[name]), layer_report(sizes, unlayered));
    }
}

#[test]
fn the_quotient_keeps_the_labels_and_the_initial_state() {
    let sandbox = Sandbox::new("bisimulation");
    for (text, classes, quotient) in [
        ("des (3,3,4)\n(2,\"a, (b)\",0)\n(3,\"a, (b)\",1)\n(3,\"a, (b)\",0)", 2, "des (1,1,2)\n(1,\"a, (b)\",0)\n"),
        ("30 10\n30 20\n", 2, "des (1,1,2)\n(1,\"edge\",0)\n"),
        ("", 0, "des (0,0,0)\n"),
    ] {
        sandbox.write("in", text);
        for (input, output) in [("in", "once.aut"), ("once.aut", "twice.aut")] {
            assert_eq!(sandbox.succeeds(&[input, "--quotient", output]), format!("classes: {classes}\n"));
            assert_eq!(sandbox.read(output), quotient);
        }
    }
}

#[test]
fn bad_input_is_named_and_leaves_the_outputs_alone() {
    let sandbox = Sandbox::new("bisimulation");
    sandbox.write("bad.aut", "0 1\n");
    sandbox.write("old.aut", "earlier");
    sandbox.assert_refuses(&["bad.aut", "--quotient", "old.aut"], "bad.aut: line 1: expected `des (");
    sandbox.assert_refuses(&["--quotient", "old.aut", "-o", "./old.aut"], "it is old.aut, which this run also uses");
    sandbox.assert_refuses(&["--quotient", "absent/new.aut", "-o", "old.aut"], "cannot write absent/new.aut");
    assert_eq!(sandbox.read("old.aut"), "earlier");
    assert!(!sandbox.path("absent").exists());
    std::fs::File::create(sandbox.path("huge.txt")).unwrap().set_len((4 << 30) + 1).unwrap();
    sandbox.assert_refuses(&["huge.txt"], "huge.txt: the file is over the limit of 4 GiB");
    Sandbox::new("graph_layers").assert_refuses(&["absent.txt"], "absent.txt: ");
}

#[test]
fn real_transition_systems_have_their_known_classes_and_minimal_quotients() {
    let sandbox = Sandbox::new("bisimulation");
    for (name, classes) in [("abp", 68), ("selfloops", 2), ("minepump_fts", 483), ("running_example_fts", 3)] {
        let Some(file) = real_file(&format!("aut/{name}.aut")) else { return };
        assert_eq!(sandbox.succeeds(&[&file, "--quotient", "out.aut"]), format!("classes: {classes}\n"));
        assert_eq!(sandbox.succeeds(&["out.aut"]), format!("classes: {classes}\n"));
    }
}

#[test]
fn gnutella_has_its_known_layers_and_quotient() {
    let Some(file) = real_file("graphs/p2p-Gnutella08.txt") else { return };
    let (layers, bisimulation) = (Sandbox::new("graph_layers"), Sandbox::new("bisimulation"));
    assert_eq!(layers.succeeds(&[&file]), layer_report(&[3836, 250, 30, 2, 1, 1], 2181));
    assert_eq!(layers.succeeds(&[&file, "--rule", "any"]), layer_report(&[3836, 2248, 212, 5], 0));
    assert_eq!(bisimulation.succeeds(&[&file, "--quotient", "out.aut"]), "classes: 2167\n");
    let quotient = parsed(&bisimulation.read("out.aut"));
    assert_eq!((quotient.node_count, edges(&quotient).len()), (2167, 12254));
}
