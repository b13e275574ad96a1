//! No program writes over a file that it reads, or writes two results to one file, by whatever names.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "every run here is refused")]
mod common;

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use common::Sandbox;

const IN_USE: &str = "which this run also uses";
const ABOVE: [&str; 2] = ["--val1-above=0", "--val2-above=0"];

#[test]
fn an_input_is_never_an_output() {
    for (example, args) in [
        ("bisimulation", &["in", "-o"][..]),
        ("bisimulation", &["in", "--quotient"]),
        ("custom_kernel", &["in", "-o"]),
        ("dimuon", &["in", "-o"]),
        ("filtered_pairs", &["in", ABOVE[0], ABOVE[1], "-o"]),
        ("graph_layers", &["in", "-o"]),
        ("jacobi", &["in", "-o"]),
        ("jacobi", &["in", "--vectors"]),
        ("jagged_cartesian", &["other", "in", "-o"]),
        ("trie", &["in", "other", "-o"]),
        ("trie", &["other", "in", "-o"]),
    ] {
        let sandbox = Sandbox::new(example);
        sandbox.write("in", "precious");
        symlink("in", sandbox.path("soft")).unwrap();
        symlink(".", sandbox.path("here")).unwrap();
        fs::hard_link(sandbox.path("in"), sandbox.path("hard")).unwrap();
        for name in ["in", "./in", "here/in", "soft", "hard"] {
            sandbox.assert_refuses(&[args, &[name]].concat(), IN_USE);
        }
        assert_eq!(sandbox.read("in"), "precious");
    }
}

#[test]
fn two_results_never_share_a_file() {
    for (example, flag) in [("bisimulation", "--quotient"), ("jacobi", "--vectors")] {
        let sandbox = Sandbox::new(example);
        fs::create_dir(sandbox.path("folder")).unwrap();
        symlink("out", sandbox.path("dangling")).unwrap();
        for name in ["out", "folder/../out", "dangling"] {
            sandbox.assert_refuses(&["-o", "out", flag, name], IN_USE);
        }
        let run = sandbox.command(&[flag, "out"]).stdout(File::create(sandbox.path("out")).unwrap()).output().unwrap();
        assert!(!run.status.success() && String::from_utf8_lossy(&run.stderr).contains(IN_USE));
        assert_eq!(sandbox.succeeds(&["-o", "/dev/null", flag, "/dev/null"]), "");
    }
}

#[test]
fn the_files_beside_a_resumable_output_are_its_own() {
    for name in ["out.partial", "out.checkpoint", "out.checkpoint.new"] {
        let sandbox = Sandbox::new("filtered_pairs");
        sandbox.write(name, "a,1,2\n");
        sandbox.assert_refuses(&[name, ABOVE[0], ABOVE[1], "-o", "out"], IN_USE);
        fs::rename(sandbox.path(name), sandbox.path("precious")).unwrap();
        for link in [symlink, fs::hard_link] {
            link(sandbox.path("precious"), sandbox.path(name)).unwrap();
            sandbox.assert_refuses(&["-o", "out"], &format!("{name} is a link"));
            fs::remove_file(sandbox.path(name)).unwrap();
        }
        assert_eq!(sandbox.read("precious"), "a,1,2\n");
    }
}
