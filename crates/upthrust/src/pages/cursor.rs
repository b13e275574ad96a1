//! A place in a job's output that can be stored.

use std::fmt;
use std::str::FromStr;

use crate::job::Fingerprint;
use crate::{Error, Result};

const PREFIX: &str = "upthrust-cursor-";
const VERSION: u32 = 1;

/// The place just after a [`Page`](crate::Page), from which [`Pages::resume_from`](crate::Pages::resume_from) goes on.
///
/// It is stored as one line of text, which any later release can read. It fits the same job on any device and with any
/// page size: the same pipeline name, range, lengths of slices and by-value arguments. It cannot tell whether the
/// slices still hold the same items.
///
/// ```
/// let cursor: upthrust::Cursor = "upthrust-cursor-1:4096:17:00c0ffee00c0ffee".parse()?;
/// assert_eq!(cursor.position(), 4096);
/// assert_eq!(cursor.to_string().parse(), Ok(cursor));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub(super) position: usize,
    /// The items from that position on that have been yielded.
    pub(super) skipped: usize,
    pub(super) job: Fingerprint,
}

impl Cursor {
    /// A position of the source before which all is done: a measure of progress through
    /// [`Job::positions`](crate::Job::positions).
    pub fn position(&self) -> usize {
        self.position
    }
}

/// The field of fixed width comes last, so that a line that was cut short is not a cursor.
impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PREFIX}{VERSION}:{}:{}:{:016x}", self.position, self.skipped, self.job.0)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let versioned = text.trim().strip_prefix(PREFIX).and_then(|rest| rest.split_once(':'));
        let (version, fields) = versioned.ok_or(Error::NotACursor)?;
        match version.parse().map_err(|_| Error::NotACursor)? {
            VERSION => parse_fields(fields).ok_or(Error::NotACursor),
            version => Err(Error::CursorVersion { version }),
        }
    }
}

fn parse_fields(fields: &str) -> Option<Cursor> {
    let [position, skipped, job] = Vec::from_iter(fields.split(':')).try_into().ok()?;
    let job = u64::from_str_radix(job, 16).ok().filter(|_| job.len() == 16)?;
    Some(Cursor { position: position.parse().ok()?, skipped: skipped.parse().ok()?, job: Fingerprint(job) })
}
