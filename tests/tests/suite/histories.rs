//! Random histories of records, replays, moves, growth, truncation, failures and waits, against a plain model.

use std::ops::Range;

use upthrust::{Device, DeviceVec, Error, Recording, Result};

use crate::support::*;

/// Every item is used as an index into it. Its own items are all good indices.
const TABLE: [u32; 4] = [1, 2, 0, 3];
const BAD_INDEX: u32 = 99;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Report {
    /// The vector has no error left to report, but for its spoilt items.
    None,
    /// The next wait must fail.
    Due,
    /// It was due, and a wait on something derived from the vector may have taken it.
    Maybe,
}

struct Vector {
    real: DeviceVec<u32>,
    /// A spoilt item is `None`.
    model: Vec<Option<u32>>,
    report: Report,
    /// It changes when the vector moves or is replaced.
    generation: usize,
}

impl Vector {
    /// Takes the errors that are left to report.
    fn take_errors(&mut self) -> Result<()> {
        let nothing = self.real.slice(..0)?;
        let errors = (0..100).take_while(|_| nothing.verify().is_err()).count();
        assert!(errors < 100 && (self.report == Report::Maybe || (errors > 0) == (self.report == Report::Due)));
        self.report = Report::None;
        Ok(())
    }

    /// The items that a call would read, unless it would be skipped.
    fn as_argument(&mut self) -> Result<Option<Vec<u32>>> {
        if self.report == Report::Maybe {
            self.take_errors()?;
        }
        let items = self.model.iter().copied().collect::<Option<_>>().filter(|_| self.report == Report::None);
        if self.report == Report::Due {
            self.report = Report::Maybe;
        }
        Ok(items)
    }

    /// The model of a write that gives every item in the range a value, or else fails.
    fn overwrite(&mut self, range: Range<usize>, items: Option<Vec<u32>>) {
        if range.start == 0 && range.end >= self.model.len() && !self.model.is_empty() {
            self.report = Report::None;
        }
        self.write(range, items);
    }

    fn write(&mut self, range: Range<usize>, items: Option<Vec<u32>>) {
        for (rank, slot) in self.model.iter_mut().skip(range.start).take(range.len()).enumerate() {
            *slot = items.as_ref().map(|items| items[rank]);
        }
        if items.is_none() {
            self.report = Report::Due;
        }
    }

    fn check(&mut self, range: Range<usize>) -> Result<()> {
        self.take_errors()?;
        let expected: Option<Vec<u32>> = self.model[range.clone()].iter().copied().collect();
        assert_eq!(self.real.slice(range)?.to_vec().ok(), expected);
        Ok(())
    }
}

fn looked_up(indices: Option<Vec<u32>>) -> Option<Vec<u32>> {
    indices?.into_iter().map(|index| TABLE.get(index as usize).copied()).collect()
}

/// A lookup of all of one vector, into the front of the other.
struct Recorded {
    recording: Recording,
    is_swapped: bool,
    generations: [usize; 2],
    len: usize,
    wrote_all: bool,
}

/// It returns how many replays were accepted.
fn run_history(device: &Device, seed: u64) -> Result<usize> {
    let (table, mut rolls) = (upload(device, &TABLE), random::<u32>(1000, seed).into_iter());
    let mut below = |bound: usize| rolls.next().unwrap() as usize % bound;
    let new = |len, generation| Vector {
        real: upload(device, &vec![1; len]),
        model: vec![Some(1); len],
        report: Report::None,
        generation,
    };
    let (mut vectors, mut recorded, mut replays) = ([new(3, 0), new(5, 1)], None::<Recorded>, 0);
    for step in 2..60 {
        let choice = below(20);
        let is_swapped = recorded.as_ref().filter(|_| choice > 15).map_or(below(2) == 1, |it| it.is_swapped);
        let [from, to] = vectors.get_disjoint_mut(if is_swapped { [1, 0] } else { [0, 1] }).unwrap();
        let (capacity, len, from_len) = (to.real.capacity(), to.model.len(), from.model.len());
        let start = below(len + 1);
        let (range, fits) = (start..start + below(len - start + 1), (1..=len).contains(&from_len));
        match choice {
            0..3 if !range.is_empty() => {
                let value = if below(4) == 0 { BAD_INDEX } else { below(TABLE.len()) as u32 };
                to.real.slice_mut(range.clone())?.fill(value)?;
                to.overwrite(range, Some(vec![value; len]));
            }
            3 | 4 if fits => {
                let start = below(len - from_len + 1);
                let items = looked_up(from.as_argument()?);
                table.gather_into(&from.real, &mut to.real.slice_mut(start..start + from_len)?)?;
                to.overwrite(start..start + from_len, items);
            }
            5 if from_len > 0 && len < 8 => {
                let items = looked_up(from.as_argument()?);
                to.real.extend_from_device(&*table.gather(&from.real)?)?;
                to.model.resize(len + from_len, None);
                to.write(len..len + from_len, items);
            }
            6 if from_len > 0 => {
                let (indices, is_sound) = (from.as_argument()?, to.as_argument()?.is_some());
                to.real.scatter(&from.real, &*DeviceVec::filled(device, 2, from_len)?)?;
                match indices.filter(|indices| is_sound && indices.iter().all(|&index| (index as usize) < len)) {
                    Some(indices) => indices.into_iter().for_each(|index| to.model[index as usize] = Some(2)),
                    None => to.report = Report::Due,
                }
            }
            7 => {
                to.real.truncate(start);
                to.model.truncate(start);
            }
            8 => {
                to.real.push(0)?;
                to.model.push(Some(0));
            }
            9 => to.real.reserve(below(4))?,
            10 if below(2) == 0 => *to = new(1 + below(5), step),
            11 | 12 => to.check(range)?,
            13..16 if fits => {
                from.take_errors()?;
                to.take_errors()?;
                let made = device.record(|| table.gather_into(&from.real, &mut to.real.slice_mut(..from_len)?));
                let items = looked_up(from.as_argument()?);
                assert_eq!(made.is_ok(), items.is_some());
                to.overwrite(0..from_len, items);
                // The recording has reported its own error.
                to.report = Report::None;
                let (generations, wrote_all) = ([from.generation, to.generation], from_len == len);
                let keep = |(recording, ())| Recorded { recording, is_swapped, generations, len: from_len, wrote_all };
                recorded = made.ok().map(keep);
            }
            16.. if let Some(it) = &mut recorded => {
                from.take_errors()?;
                let result = it.recording.replay((&table, &from.real, &mut to.real));
                let has_grown = it.wrote_all && len > it.len;
                if it.generations != [from.generation, to.generation] || from_len != it.len || has_grown {
                    assert_eq!(result, Err(Error::NotLent));
                } else if let Some(indices) = from.as_argument()? {
                    result?;
                    to.overwrite(0..it.len, looked_up(Some(indices)));
                    replays += 1;
                } else {
                    assert!(result.is_err_and(|error| error.bad_data().is_some()));
                }
            }
            _ => {}
        }
        if to.real.capacity() != capacity {
            to.generation = step;
        }
    }
    for vector in &mut vectors {
        (0..vector.model.len()).try_for_each(|at| vector.check(at..at + 1))?;
    }
    Ok(replays)
}

on_every_device! {
    fn every_history_does_as_the_model(device) {
        let histories = if is_slow(device) { 60 } else { 600 };
        let mut replays = 0;
        for seed in 0..histories {
            println!("seed {seed}");
            replays += run_history(device, seed)?;
        }
        assert!(replays as u64 > histories / 2);
    }
}
