//! The `custom_kernel` command line, end to end, on the default device.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "it has no real input files")]
mod common;

use common::Sandbox;

#[test]
fn on_the_cpu_it_says_that_it_emulates() {
    let sandbox = Sandbox::new("custom_kernel");
    assert_eq!(sandbox.succeeds(&[]), "5\n0\n3\n1\n");
    let run = sandbox.command(&["--device", "cpu", "-o", "out"]).output().unwrap();
    assert!(String::from_utf8_lossy(&run.stderr).contains("it emulates a GPU"));
    assert_eq!((run.stdout, sandbox.read("out")), (vec![], "5\n0\n3\n1\n".into()));
}

#[test]
fn random_lines_agree_with_a_plain_split() {
    let (sandbox, mut rng) = (Sandbox::new("custom_kernel"), fastrand::Rng::with_seed(1));
    let lens = [256, 0, 255, 1, 1, 0, 0, 3000].into_iter().chain((0..300).map(|line| line * line % 23));
    let lines =
        Vec::from_iter(lens.map(|len| String::from_iter((0..len).map(|_| ['a', 'b', ' ', '\t'][rng.usize(..4)]))));
    let counts = Vec::from_iter(lines.iter().map(|line| line.split_ascii_whitespace().count()));
    sandbox.write("text", lines.join("\n") + "\n");
    let run = sandbox.command(&["text"]).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&run.stdout),
        String::from_iter(counts.iter().map(|count| format!("{count}\n")))
    );
    assert!(String::from_utf8_lossy(&run.stderr).contains(&format!("words: {};", counts.iter().sum::<usize>())));
}

#[test]
fn odd_files_are_read_or_refused() {
    let sandbox = Sandbox::new("custom_kernel");
    for (text, counts) in
        [("", ""), ("\n\n", "0\n0\n"), ("\u{feff}é 語\r\n\r\nb", "2\n0\n1\n"), ("a\r\rb c\r", "1\n0\n2\n")]
    {
        sandbox.write("text", text);
        assert_eq!(sandbox.succeeds(&["text"]), counts);
    }
    sandbox.write("text", b"a\n\xff");
    sandbox.assert_refuses(&["text"], "text: line 2: the text is not UTF-8");
}
