//! A hash of what makes a job the job that it is. Stored cursors hold it, so it must never change.

/// 64-bit FNV-1a.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(pub u64);

impl Default for Fingerprint {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Fingerprint {
    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    pub fn add_numbers(&mut self, numbers: &[usize]) {
        numbers.iter().for_each(|number| self.add_bytes(&number.to_le_bytes()));
    }
}
