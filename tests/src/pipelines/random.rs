//! Random numbers, both as plain bits and through the distributions of `rand` and `rand_distr`.

use rand::{Rng, RngExt};
use rand_distr::{Distribution, Gamma, StandardNormal};
use upthrust::prelude::*;

/// Each start is a seed, a position and a block.
#[pipeline]
pub fn first_blocks(starts: Slice<[u64; 3]>) -> impl View<Item = [u32; 4]> {
    starts.map(|[seed, position, block]| {
        let mut stream = Philox::from_block(seed, position as usize, block);
        [stream.next_u32(), stream.next_u32(), stream.next_u32(), stream.next_u32()]
    })
}

/// Draws of each width, which between them cross from one block to the next.
#[pipeline]
pub fn mixed_draws(len: usize, seed: u64) -> impl View<Item = ([u8; 11], u64, u32)> {
    tabulate(len, move |position| {
        let (mut stream, mut bytes) = (Philox::new(seed, position), [0; 11]);
        stream.fill_bytes(&mut bytes);
        (bytes, Rng::next_u64(&mut stream), Rng::next_u32(&mut stream))
    })
}

pub fn die_and_fraction(seed: u64, position: usize) -> (u32, f32) {
    let mut stream = Philox::new(seed, position);
    (stream.random_range(1..=6), stream.random())
}

#[pipeline]
pub fn dice_and_fractions(len: usize, seed: u64) -> impl View<Item = (u32, f32)> {
    tabulate(len, move |position| die_and_fraction(seed, position))
}

/// Both distributions reject some draws, so neighbouring threads take different numbers of words.
pub fn normal_and_gamma(seed: u64, position: usize) -> (f64, f64) {
    let mut stream = Philox::new(seed, position);
    (stream.sample(StandardNormal), Gamma::new(3.0, 2.0).map_or(f64::NAN, |gamma| gamma.sample(&mut stream)))
}

#[pipeline]
pub fn normals_and_gammas(len: usize, seed: u64) -> impl View<Item = (f64, f64)> {
    tabulate(len, move |position| normal_and_gamma(seed, position))
}
