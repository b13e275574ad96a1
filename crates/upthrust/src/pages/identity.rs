//! What makes a job the job that a cursor belongs to. Stored cursors hold these hashes, so they must never change.

use crate::job::{Fingerprint, Run};
use crate::runtime::Region;
use crate::{DeviceSlice, Result, kernels};

/// The crates whose type names may change with a release of upthrust or of Rust.
const UNSTABLE_CRATES: [&str; 5] = ["upthrust", "upthrust_device", "core", "alloc", "std"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    /// Of the values, the lengths and sizes of what is read, the pipeline's name, the sizes of its items and the range.
    pub shapes: Fingerprint,
    /// Of those, and of the pipeline's text, its types and the lengths of its mutable slices.
    pub job: Fingerprint,
    /// Of the items that it reads.
    pub items: Fingerprint,
}

impl Run<'_> {
    /// The identity for the present range, and outputs of these sizes. It reads the arguments once, and waits.
    pub fn identity(&self, sizes: &[usize]) -> Result<Identity> {
        let (bindings, kernels) = (self.bindings(), self.program().kernels());
        let mut shapes = bindings.fingerprint;
        shapes.add_bytes(kernels.pipeline.as_bytes());
        shapes.add_numbers(sizes);
        shapes.add_numbers(&[self.range().start, self.range().end]);

        let (mut job, [body, arguments, item]) = (shapes, self.program().type_names());
        // A built-in pipeline's text is part of the release.
        if !body.starts_with("upthrust::") {
            job.add_bytes(&kernels.text_hash.to_le_bytes());
        }
        for word in stable_words(arguments).chain(["->"]).chain(stable_words(item)) {
            job.add_bytes(word.as_bytes());
            job.add_bytes(&[0]);
        }
        bindings.written.iter().for_each(|region| job.add_numbers(&[region.bytes()]));

        let (mut items, mut hashed) = (Fingerprint::default(), Vec::new());
        for (index, region) in bindings.read.iter().enumerate() {
            let origin = bindings.origins.iter().find(|(of, _)| *of == index).map_or(0, |&(_, origin)| origin);
            let key = (region.address(), region.bytes(), origin);
            let hash = match hashed.iter().find(|(known, _)| *known == key) {
                Some(&(_, hash)) => hash,
                None => hash_of_items(region, origin as u64)?,
            };
            hashed.push((key, hash));
            items.add_bytes(&hash.to_le_bytes());
        }
        Ok(Identity { shapes, job, items })
    }
}

/// It reads the region in the widest unit that its address and its length allow.
fn hash_of_items(region: &Region, origin: u64) -> Result<u64> {
    // SAFETY: any bytes are whole, aligned integers of that width.
    let hash = unsafe {
        match (region.address().addr() | region.bytes()).trailing_zeros() {
            _ if region.bytes() == 0 => None,
            0 | 1 => kernels::hash_words::<u8>(DeviceSlice::wrap(region), origin).get()?,
            2 => kernels::hash_words::<u32>(DeviceSlice::wrap(region), origin).get()?,
            _ => kernels::hash_words::<u64>(DeviceSlice::wrap(region), origin).get()?,
        }
    };
    Ok(hash.unwrap_or(0))
}

/// The numbers in a type's name, and the names of primitives and of the user's own types, without their modules.
fn stable_words(type_name: &str) -> impl Iterator<Item = &str> {
    let paths = type_name.split(|letter: char| !(letter.is_alphanumeric() || "_:'".contains(letter)));
    paths.filter(|path| !path.is_empty() && !path.starts_with('\'')).filter_map(|path| match path.split_once("::") {
        Some((first, _)) if UNSTABLE_CRATES.contains(&first) => None,
        _ => path.rsplit("::").next(),
    })
}

#[test]
fn modules_lifetimes_and_the_librarys_own_names_are_no_part_of_a_type() {
    let name = "upthrust_device::argument::Pack<upthrust_device::Slice<'_, app::rows::Order<f32>>, ([u8; 3], ())>";
    assert_eq!(Vec::from_iter(stable_words(name)), ["Order", "f32", "u8", "3"]);
}
