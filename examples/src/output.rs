//! Where results go: standard output, or a file that is replaced only on success.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// What `-o` names.
pub enum Destination {
    /// Standard output, a device, a pipe or an open descriptor. These cannot be replaced, so they are written directly.
    Stream(Output),
    /// A regular file, which need not exist yet.
    File {
        /// Its path, after any links.
        target: PathBuf,
        /// Those of the old file, which the new one should keep.
        permissions: Option<Permissions>,
    },
}

impl Destination {
    /// Checks that the path can be written, without yet making a file there.
    pub fn at(path: &Path) -> Result<Self> {
        examine(path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Opens the stream, or a draft beside the file.
    pub fn open(self) -> Result<Output> {
        match self {
            Self::Stream(output) => Ok(output),
            Self::File { target, permissions } => {
                let name = target.display().to_string();
                let (file, draft) =
                    draft_beside(&target, permissions).with_context(|| format!("cannot write {name}"))?;
                Ok(Output::new(name, file, Some(Replacement { draft, target })))
            }
        }
    }
}

/// A buffered writer whose errors name it. Dropped without [`finish`](Self::finish), it leaves a file as it was.
pub struct Output {
    name: String,
    writer: BufWriter<Box<dyn Write + Send>>,
    is_terminal: bool,
    replacement: Option<Replacement>,
}

struct Replacement {
    draft: TempPath,
    target: PathBuf,
}

impl Replacement {
    /// The target's path, however it was spelt. The target need not exist, but its draft does.
    fn place(&self) -> io::Result<PathBuf> {
        Ok(self.draft.canonicalize()?.with_file_name(self.target.file_name().unwrap_or_default()))
    }
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output".into(), io::stdout(), None)
    }

    /// Opens a file for further results, in the same way as this. It must not be the same file.
    pub fn open_another(&self, path: &Path) -> Result<Self> {
        let other = Destination::at(path)?.open()?;
        if let (Some(ours), Some(theirs)) = (&self.replacement, &other.replacement) {
            ensure!(ours.place()? != theirs.place()?, "{} is named for two outputs", other.name);
        }
        Ok(other)
    }

    /// Flushes the results and puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        drop(self.writer);
        if let Some(Replacement { draft, target }) = self.replacement {
            draft.persist(target).map_err(io::Error::from).with_context(|| format!("cannot replace {}", self.name))?;
        }
        Ok(())
    }

    /// Whether the results appear on a terminal.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    fn new(name: String, sink: impl Write + IsTerminal + Send + 'static, replacement: Option<Replacement>) -> Self {
        Self { name, is_terminal: sink.is_terminal(), writer: BufWriter::new(Box::new(sink)), replacement }
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

fn examine(path: &Path) -> io::Result<Destination> {
    // Opening the old file refuses a folder, a read-only file or a loop of links before any work is done.
    let old_file = match File::options().append(true).open(path) {
        Ok(file) => Some(file),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path);
    let permissions = match old_file {
        Some(file) => {
            let metadata = file.metadata()?;
            if !metadata.is_file() || is_descriptor(&target) {
                return Ok(Destination::Stream(Output::new(path.display().to_string(), file, None)));
            }
            Some(metadata.permissions())
        }
        None => None,
    };
    Ok(Destination::File { target, permissions })
}

/// The file that `path` leads to, which need not exist yet. Replacing that keeps the links.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while !is_descriptor(&path)
        && let Ok(next) = fs::read_link(&path)
    {
        path.pop();
        path.push(next);
    }
    path
}

/// `/dev/stdout` leads here, and may stand for a regular file that the shell still holds open.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

fn draft_beside(target: &Path, permissions: Option<Permissions>) -> io::Result<(File, TempPath)> {
    let folder = target.parent().unwrap_or(target);
    // `create_new` gives the usual permissions, where a plain temporary file would be private.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok(draft.into_parts())
}
