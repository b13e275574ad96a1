//! Where results go: standard output, or a file that is replaced only on success.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::iter;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// No system follows a longer chain of links, so that is a loop.
const MOST_LINKS: usize = 100;

/// What `-o` names.
pub enum Destination {
    /// Standard output, a device, a pipe or an open descriptor. These cannot be replaced, so they are written directly.
    Stream(Output),
    /// A regular file, by its path after any links. It need not exist yet.
    File(PathBuf),
}

impl Destination {
    /// Checks that the path can be written, and that this would destroy none of the run's `other_files`. It does not
    /// yet make a file.
    pub fn at(path: &Path, other_files: &[&Path]) -> Result<Self> {
        let destination = examine(path).with_context(|| format!("cannot write {}", path.display()))?;
        if let Self::File(target) = &destination {
            require_unused(target, other_files)?;
        }
        Ok(destination)
    }

    /// Opens the stream, or a draft beside the file.
    pub fn open(self) -> Result<Output> {
        match self {
            Self::Stream(output) => Ok(output),
            Self::File(target) => {
                let name = target.display().to_string();
                let (file, draft) = draft_beside(&target).with_context(|| format!("cannot write {name}"))?;
                Ok(Output::new(name, file, Some((draft, target))))
            }
        }
    }
}

/// A buffered writer whose errors name it. Dropped without [`finish`](Self::finish), it leaves a file as it was.
pub struct Output {
    name: String,
    writer: BufWriter<Box<dyn Write + Send>>,
    /// Whether the results appear on a terminal.
    pub is_terminal: bool,
    /// The draft, and the file that it will replace.
    replacement: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output".into(), io::stdout(), None)
    }

    /// Flushes the results and puts the file in place.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        drop(self.writer);
        if let Some((draft, target)) = self.replacement {
            draft.persist(target).map_err(io::Error::from).with_context(|| format!("cannot replace {}", self.name))?;
        }
        Ok(())
    }

    fn new(
        name: String,
        sink: impl Write + IsTerminal + Send + 'static,
        replacement: Option<(TempPath, PathBuf)>,
    ) -> Self {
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

/// Refuses to write to a file that is among `other_files`, by whatever name.
pub fn require_unused(path: &Path, other_files: &[&Path]) -> Result<()> {
    // A file that does not exist yet is known by its folder and its name.
    let place = |path: &Path| {
        let path = path::absolute(follow_links(path)).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    for other in other_files {
        // The comparison opens both, which would disturb a pipe.
        let is_alias = path.is_file() && other.is_file() && same_file::is_same_file(path, other).unwrap_or(false);
        let is_same = is_alias || place(path).is_some_and(|ours| Some(ours) == place(other));
        ensure!(!is_same, "cannot write {}: it is {}, which this run also uses", path.display(), other.display());
    }
    Ok(())
}

fn examine(path: &Path) -> io::Result<Destination> {
    // Opening the old file refuses a folder, a read-only file or a loop of links before any work is done.
    let old_file = match File::options().append(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let target = follow_links(path);
    Ok(match old_file.filter(|_| !target.is_file() || is_descriptor(&target)) {
        Some(stream) => Destination::Stream(Output::new(path.display().to_string(), stream, None)),
        None => Destination::File(target),
    })
}

/// The file that `path` leads to, which need not exist yet. Replacing that keeps the links.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok().filter(|_| !is_descriptor(link))?));
    iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}

/// `/dev/stdout` leads here, and may stand for a regular file that the shell still holds open.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

fn draft_beside(target: &Path) -> io::Result<(File, TempPath)> {
    // `create_new` gives the usual permissions, where a plain temporary file would be private.
    let draft = tempfile::Builder::new().make_in(target.parent().unwrap_or(target), |path| File::create_new(path))?;
    copy_permissions(target, draft.as_file())?;
    Ok(draft.into_parts())
}

/// Gives a draft the permissions of the file that it will replace, if there is one.
pub fn copy_permissions(target: &Path, draft: &File) -> io::Result<()> {
    fs::metadata(target).map_or(Ok(()), |old| draft.set_permissions(old.permissions()))
}
