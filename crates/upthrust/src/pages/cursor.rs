//! A place in a job's output that can be stored.

use std::fmt;
use std::str::FromStr;

use crate::job::Fingerprint;
use crate::pages::Identity;
use crate::{Error, Result};

const PREFIX: &str = "upthrust-cursor-";

/// The place just after a [`Page`](crate::Page), from which [`Pages::resume_from`](crate::Pages::resume_from) goes on.
///
/// It is stored as one line of text, which any later release can read. It fits only its own job, on any device and with
/// any page size: the same pipeline text, types, range, by-value arguments and items. Text that has been damaged does
/// not parse.
///
/// ```
/// use upthrust::{Cursor, Device, DeviceVec, Error};
///
/// let keys = DeviceVec::from_slice(&Device::best()?, &[1, 1, 2])?;
/// let cursor = keys.inner_join_pages(&keys, 5).next().unwrap()?.cursor();
/// assert_eq!(cursor.position(), 5);
///
/// let stored = cursor.to_string();
/// assert_eq!(stored.parse(), Ok(cursor));
/// assert_eq!(stored.replace(":5:", ":4:").parse::<Cursor>(), Err(Error::NotACursor));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    pub(super) position: usize,
    /// The items from that position on that have been yielded.
    pub(super) skipped: usize,
    owner: Owner,
}

/// What a cursor knows of its job, in each format. The fields are those of an [`Identity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Format1 { shapes: Fingerprint },
    Format2 { job: Fingerprint, items: Fingerprint },
}

impl Cursor {
    pub(super) fn at(position: usize, Identity { job, items, .. }: Identity) -> Self {
        Self { position, skipped: 0, owner: Owner::Format2 { job, items } }
    }

    pub(super) fn belongs_to(&self, identity: Identity) -> bool {
        match self.owner {
            Owner::Format1 { shapes } => shapes == identity.shapes,
            Owner::Format2 { job, items } => (job, items) == (identity.job, identity.items),
        }
    }

    /// A position of the source before which all is done: a measure of progress through
    /// [`Job::positions`](crate::Job::positions).
    pub fn position(&self) -> usize {
        self.position
    }
}

/// The last field has a fixed width, so that a line that was cut short is not a cursor.
impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, skipped, owner } = self;
        match owner {
            Owner::Format1 { shapes } => write!(formatter, "{PREFIX}1:{position}:{skipped}:{:016x}", shapes.0),
            Owner::Format2 { job, items } => {
                let fields = format!("{PREFIX}2:{position}:{skipped}:{:016x}:{:016x}", job.0, items.0);
                let mut checksum = Fingerprint::default();
                checksum.add_bytes(fields.as_bytes());
                write!(formatter, "{fields}:{:016x}", checksum.0)
            }
        }
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (version, fields) =
            text.strip_prefix(PREFIX).and_then(|rest| rest.split_once(':')).ok_or(Error::NotACursor)?;
        let fields = Vec::from_iter(fields.split(':'));
        let cursor = match (version.parse().map_err(|_| Error::NotACursor)?, &fields[..]) {
            (1, &[position, skipped, shapes]) => {
                parse_hash(shapes).and_then(|shapes| parse_place(position, skipped, Owner::Format1 { shapes }))
            }
            // Writing it out again checks the checksum.
            (2, &[position, skipped, job, items, _]) => parse_hash(job)
                .zip(parse_hash(items))
                .and_then(|(job, items)| parse_place(position, skipped, Owner::Format2 { job, items }))
                .filter(|cursor| cursor.to_string() == text),
            (..=2, _) => None,
            (version, _) => return Err(Error::CursorVersion { version }),
        };
        cursor.ok_or(Error::NotACursor)
    }
}

fn parse_hash(field: &str) -> Option<Fingerprint> {
    u64::from_str_radix(field, 16).ok().filter(|_| field.len() == 16).map(Fingerprint)
}

fn parse_place(position: &str, skipped: &str, owner: Owner) -> Option<Cursor> {
    Some(Cursor { position: position.parse().ok()?, skipped: skipped.parse().ok()?, owner })
}
