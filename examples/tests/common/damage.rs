//! Damages sound files at random, to check that a program reads or refuses whatever it is given.

use crate::common::Sandbox;

const INSERTS: &[&str] = &[
    "",
    "\n",
    "\r",
    " ",
    "\t",
    ",",
    ";",
    "\"",
    "\\",
    "-",
    ".",
    "[",
    "]",
    "{",
    "}",
    ":",
    "é",
    "\u{feff}",
    "\0",
    "e999",
    "99999999999999999999999999999999999999999",
];

/// Runs the program on damaged copies of the samples. It must succeed, or else name the file and print nothing.
#[track_caller]
pub fn assert_survives_damage(sandbox: &Sandbox, file: &str, samples: &[&str], args: &[&str]) {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for sample in samples.iter().cycle().take(200) {
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let (place, insert) = (random.usize(..bytes.len()), INSERTS[random.usize(..INSERTS.len())]);
            bytes.splice(place..bytes.len().min(place + random.usize(..3)), insert.bytes());
        }
        sandbox.write(file, &bytes);
        // The reader is under test, so spare the many runs from opening a GPU.
        let run = sandbox.command(args).args(["--device", "cpu"]).output().unwrap();
        let (text, notes) = (String::from_utf8_lossy(&bytes), String::from_utf8_lossy(&run.stderr));
        let is_refused = run.status.code() == Some(1) && notes.contains(&format!("error: {file}: line "));
        assert!(run.status.success() || is_refused && run.stdout.is_empty(), "{text:?}: {notes}");
        refused += usize::from(is_refused);
    }
    assert!((20..195).contains(&refused), "{refused} of 200 were refused, so the damage tests little");
}
