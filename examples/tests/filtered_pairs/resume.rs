//! Runs that are killed, and the checkpoints that they leave.

use std::time::Duration;
use std::{fs, thread};

use crate::common::Sandbox;
use crate::oracle::RandomTable;
use crate::{ROWS, args, sandbox_with, start_slow_run};

const THREE_ROWS: &str = "a,1,2\nb,3,4\nc,5,6\n";
const THREE_PAIRS: &str = "a,b,4,6\na,c,6,8\nb,c,8,10\n";
const ABOVE: [&str; 2] = ["0.5", "-20"];
const RESUME: &[&str] = &["-o", "out", "--resume"];

/// As version 1 stores it, for `THREE_ROWS` and `ABOVE`, after the first pair.
const STORED: &str = r#"{"version":1,"task":{"input_xxh64":"2c1baba6601057b7","val1_above":"5e-1","val2_above":"-2e1",
    "count":false,"raw_ids":false,"decimal_mark":null},"done":{"candidates":1,"pairs":1,"bytes":8},"finished":false}"#;

/// The same run's last checkpoint, saved just before its rename.
fn stored_at_end() -> String {
    STORED.replace(r#"1,"pairs":1,"bytes":8},"finished":false"#, r#"3,"pairs":3,"bytes":25},"finished":true"#)
}

fn stopped_run(checkpoint: &str, partial: &str) -> Sandbox {
    let sandbox = sandbox_with(THREE_ROWS);
    sandbox.write("out", "old results");
    sandbox.write("out.checkpoint", checkpoint);
    sandbox.write("out.partial", partial);
    sandbox
}

#[track_caller]
fn assert_ends_with_only(sandbox: &Sandbox, args: &[&str], expected: &str) {
    sandbox.succeeds(args);
    assert!(sandbox.read("out") == expected, "{args:?} wrote other bytes");
    assert_eq!(sandbox.path(".").read_dir().unwrap().count(), 2);
}

fn candidates_done(sandbox: &Sandbox) -> u64 {
    let Ok(stored) = fs::read(sandbox.path("out.checkpoint")) else { return 0 };
    serde_json::from_slice::<serde_json::Value>(&stored).unwrap()["done"]["candidates"].as_u64().unwrap()
}

/// Kills a run `delay` after its checkpoint has moved on.
fn kill_after_progress(sandbox: &Sandbox, args: &[&str], delay: Duration) {
    let before = candidates_done(sandbox);
    let mut child = start_slow_run(sandbox, args);
    while candidates_done(sandbox) <= before {
        assert!(child.try_wait().unwrap().is_none(), "{args:?} ended before it could be killed");
        thread::sleep(Duration::from_micros(200));
    }
    thread::sleep(delay);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_run_killed_again_and_again_finishes_to_the_same_bytes() {
    let (table, above) = (RandomTable::new(2000, 1), ["0", "0"]);
    let sandbox = sandbox_with(table.csv());
    sandbox.write("out", "old results");
    kill_after_progress(&sandbox, &args(above, &["-o", "out", "--page-size", "3"]), Duration::ZERO);
    let mut random = fastrand::Rng::with_seed(2);
    for page_size in ["1", "2", "5", "11", "4", "7"] {
        let resume = [args(above, RESUME), vec!["--page-size", page_size, "--device", "cpu"]].concat();
        kill_after_progress(&sandbox, &resume, Duration::from_micros(random.u64(..10_000)));
        assert_eq!(sandbox.read("out"), "old results");
    }
    assert_ends_with_only(&sandbox, &args(above, RESUME), &table.pairs_above(above));
}

#[test]
fn a_killed_count_goes_on_from_its_tally() {
    let rows = 30_000_usize;
    let sandbox = sandbox_with("a,1,2\n".repeat(rows));
    let count = [args(ABOVE, RESUME), vec!["--count"]].concat();
    kill_after_progress(&sandbox, &[&count[..], &["--device", "cpu"]].concat(), Duration::ZERO);
    assert_ends_with_only(&sandbox, &count, &format!("{}\n", rows * (rows - 1) / 2));
}

#[test]
fn a_stored_checkpoint_keeps_the_text_that_it_counts_and_drops_the_rest() {
    // The capitals show that the first line is not made again.
    let sandbox = stopped_run(STORED, "A,B,4,6\na,c,6,8\nb,");
    assert_ends_with_only(&sandbox, &args(["0.50", "-2e1"], RESUME), &THREE_PAIRS.replace("a,b", "A,B"));
}

/// The files are those that a killed run left, byte for byte, and must never be made anew.
#[test]
fn a_run_that_stored_format_1_is_finished() {
    let sandbox = stopped_run(include_str!("format_1/out.checkpoint"), include_str!("format_1/out.partial"));
    sandbox.write(ROWS, include_str!("format_1/rows.csv"));
    let above = ["100.5", "80"];
    let run = sandbox.command(&args(above, RESUME)).output().unwrap();
    assert!(run.status.success() && String::from_utf8_lossy(&run.stderr).contains("resuming after 27 of 276"));
    assert!(sandbox.read("out").starts_with(include_str!("format_1/out.partial")));
    assert_eq!(sandbox.read("out"), sandbox.succeeds(&args(above, &[])));
}

#[test]
fn a_stored_run_may_be_told_the_decimal_mark_that_it_assumed() {
    let resume = [args(ABOVE, RESUME), vec!["--decimal-mark=point"]].concat();
    assert_ends_with_only(&stopped_run(STORED, "a,b,4,6\n"), &resume, THREE_PAIRS);
}

#[test]
fn a_changed_byte_or_count_is_refused() {
    let (table, above) = (RandomTable::new(1000, 1), ["-2001", "-2001"]);
    let sandbox = sandbox_with(table.csv());
    kill_after_progress(&sandbox, &args(above, &["-o", "out", "--page-size", "1"]), Duration::ZERO);
    for (name, old, new) in [("out.partial", "r0", "r9"), ("out.checkpoint", r#""candidates":"#, r#""candidates":1"#)] {
        let sound = sandbox.read(name);
        sandbox.write(name, sound.replacen(old, new, 1));
        sandbox.assert_refuses(&args(above, RESUME), "out.partial or its checkpoint has been changed");
        sandbox.write(name, sound);
    }
    assert_ends_with_only(&sandbox, &args(above, RESUME), &table.pairs_above(above));
}

#[test]
fn a_kill_on_either_side_of_the_rename_loses_nothing() {
    let marked = THREE_PAIRS.to_uppercase();
    assert_ends_with_only(&stopped_run(&stored_at_end(), &marked), &args(ABOVE, RESUME), &marked);

    let sandbox = stopped_run(&stored_at_end(), &marked);
    fs::rename(sandbox.path("out.partial"), sandbox.path("out")).unwrap();
    assert_ends_with_only(&sandbox, &args(ABOVE, RESUME), &marked);
}

#[test]
fn with_no_checkpoint_or_no_resume_a_run_starts_over() {
    assert_ends_with_only(&sandbox_with(THREE_ROWS), &args(ABOVE, RESUME), THREE_PAIRS);
    assert_ends_with_only(&stopped_run(STORED, "A,B,4,6\n"), &args(ABOVE, &["-o", "out"]), THREE_PAIRS);

    let sandbox = stopped_run(STORED, "text that nothing counts");
    fs::rename(sandbox.path("out.checkpoint"), sandbox.path("out.checkpoint.new")).unwrap();
    assert_ends_with_only(&sandbox, &args(ABOVE, RESUME), THREE_PAIRS);
}

#[test]
fn a_changed_task_is_refused_and_the_old_one_can_still_finish() {
    let sandbox = stopped_run(STORED, "a,b,4,6\n");
    sandbox.assert_refuses(&args(["0.6", "-20"], RESUME), "--val1-above has changed");
    sandbox.assert_refuses(&args(["0.5", "20"], RESUME), "--val2-above has changed");
    for (flag, name) in [
        ("--count", "--count"),
        ("--raw-ids", "--raw-ids"),
        ("--decimal-mark=comma", "--decimal-mark"),
        ("--no-header", "--header"),
        ("--separator=comma", "--separator"),
    ] {
        sandbox.assert_refuses(&[args(ABOVE, RESUME), vec![flag]].concat(), &format!("{name} has changed"));
    }
    sandbox.write(ROWS, THREE_ROWS.replace('c', "d"));
    sandbox.assert_refuses(&args(ABOVE, RESUME), "the input has changed");
    assert_eq!(sandbox.read("out"), "old results");

    sandbox.write(ROWS, THREE_ROWS);
    assert_ends_with_only(&sandbox, &args(ABOVE, RESUME), THREE_PAIRS);
}

#[test]
fn damaged_leftovers_are_refused() {
    for (checkpoint, partial, message) in [
        (&STORED[..50], "a,b,4,6\n", "the checkpoint is damaged"),
        (r#"{"version":3}"#, "a,b,4,6\n", "the checkpoint has version 3"),
        (&STORED.replace(r#""candidates":1"#, r#""candidates":4"#), "a,b,4,6\n", "it counts more than there is"),
        (&STORED.replace(r#""pairs":1"#, r#""pairs":18446744073709551615"#), "a,b,4,6\n", "it counts more than"),
        (STORED, "a,b", "out.partial is missing or cut short"),
        (&stored_at_end(), "", "out.partial is missing or cut short"),
    ] {
        stopped_run(checkpoint, partial).assert_refuses(&args(ABOVE, RESUME), message);
    }
}

#[test]
fn two_runs_cannot_write_one_file() {
    let sandbox = stopped_run(STORED, "a,b,4,6\n");
    let held = fs::File::open(sandbox.path("out.partial")).unwrap();
    held.lock().unwrap();
    sandbox.assert_refuses(&args(ABOVE, &["-o", "out"]), "another run is writing it");
    assert_eq!(sandbox.read("out.partial"), "a,b,4,6\n");
}
