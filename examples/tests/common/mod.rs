//! Runs an example program in a folder of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

use tempfile::TempDir;

pub struct Sandbox {
    program: PathBuf,
    folder: TempDir,
}

impl Sandbox {
    /// Finds `example` in `UPTHRUST_EXAMPLES`, or else where `cargo test` builds it.
    pub fn new(example: &str) -> Self {
        let examples = env::var_os("UPTHRUST_EXAMPLES").map(PathBuf::from).unwrap_or_else(|| {
            env::current_exe().unwrap().ancestors().nth(2).expect("tests run from PROFILE/deps").join("examples")
        });
        let program = std::path::absolute(examples.join(format!("{example}{}", env::consts::EXE_SUFFIX))).unwrap();
        assert!(program.is_file(), "{} is missing: run `cargo build --examples`", program.display());
        Self { program, folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(&self.folder);
        command
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn succeeds(&self, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        assert!(status.success(), "{args:?} failed: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Checks that a run fails without a panic, says `message`, and prints no results.
    #[track_caller]
    pub fn assert_refuses(&self, args: &[&str], message: &str) {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(1 | 2)), "{args:?} ended with {status}: {stderr}");
        assert!(stderr.contains(message) && !stderr.contains("panicked"), "expected {message:?} in {stderr:?}");
        assert_eq!(String::from_utf8_lossy(&stdout), "");
    }
}

/// The path of a real data file, which is kept outside the repository. Without the data, says that the test is skipped.
pub fn real_file(name: &str) -> Option<String> {
    let beside_workspace = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let data = env::var_os("UPTHRUST_DATA").map_or_else(beside_workspace, PathBuf::from);
    if !data.is_dir() {
        // The test harness would swallow `eprintln!`.
        let note = format!("skipped: {name} needs the data folder {}\n", data.display());
        io::stderr().write_all(note.as_bytes()).unwrap();
        return None;
    }
    Some(std::path::absolute(data.join(name)).unwrap().to_str().unwrap().to_owned())
}

/// Whether there is a GPU. If not, it says that the test is skipped, or fails it if `UPTHRUST_REQUIRE_GPU` is set.
#[allow(dead_code, reason = "most examples run anywhere")]
pub fn has_gpu(test: &str) -> bool {
    let Err(error) = upthrust::Device::cuda(0) else { return true };
    assert!(env::var_os("UPTHRUST_REQUIRE_GPU").is_none(), "no GPU: {error}");
    // The test harness would swallow `eprintln!`.
    _ = writeln!(io::stderr(), "skipped: {test} has no GPU: {error}");
    false
}
