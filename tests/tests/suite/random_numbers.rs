//! The generator for closures, against its published answers and against the same draws on the host.

use std::iter;

use upthrust::prelude::Philox;
use upthrust_tests::pipelines::random::*;

use crate::support::*;

const SEED: u64 = 0x0123_4567_89ab_cdef;

/// The rows for `philox4x32 10` in `tests/kat_vectors` of Random123, its authors' library: counter, key and answer.
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn joined(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn block_of(position: usize, block: u64) -> [u32; 4] {
    let mut stream = Philox::from_block(SEED, position, block);
    [(); 4].map(|()| stream.next_u32())
}

/// The tolerances are over five standard errors for the samples here, of 20,000 draws.
#[track_caller]
fn assert_moments(sample: &[f64], mean: f64, variance: f64) {
    let len = sample.len() as f64;
    let found_mean = sample.iter().sum::<f64>() / len;
    let found_variance = sample.iter().map(|draw| (draw - found_mean).powi(2)).sum::<f64>() / len;
    assert!((found_mean - mean).abs() < 0.04 * variance.sqrt(), "the mean is {found_mean}");
    assert!((found_variance / variance - 1.0).abs() < 0.08, "the variance is {found_variance}");
}

on_every_device! {
    fn philox_gives_its_published_answers(device) {
        let starts = KNOWN_ANSWERS.map(|(counter, key, _)| {
            [joined(key[0], key[1]), joined(counter[2], counter[3]), joined(counter[0], counter[1])]
        });
        assert_holds(&*first_blocks(&upload(device, &starts)).collect()?, &KNOWN_ANSWERS.map(|(.., answer)| answer));
    }

    fn draws_of_any_width_take_the_words_in_order(device) {
        let (bytes, wide, narrow) = mixed_draws(device, 3001, SEED).collect()?;
        let (bytes, wide, narrow) = (bytes.to_vec()?, wide.to_vec()?, narrow.to_vec()?);
        for position in 0..3001 {
            let (first, second) = (block_of(position, 0), block_of(position, 1));
            assert_eq!(bytes[position], first.map(u32::to_le_bytes).as_flattened()[..11]);
            assert_eq!((wide[position], narrow[position]), (joined(first[3], second[0]), second[1]));
        }
    }

    fn uniform_draws_have_the_hosts_bits(device) {
        let (dice, fractions) = dice_and_fractions(device, 20_000, SEED).collect()?;
        let expected: (Vec<_>, Vec<_>) = (0..20_000).map(|position| die_and_fraction(SEED, position)).unzip();
        assert_holds(&dice, &expected.0);
        assert_holds(&fractions, &expected.1);
        assert_moments(&Vec::from_iter(expected.0.into_iter().map(f64::from)), 3.5, 35.0 / 12.0);
        assert_moments(&Vec::from_iter(expected.1.into_iter().map(f64::from)), 0.5, 1.0 / 12.0);
    }

    fn distributions_agree_with_the_host_but_for_their_last_digits(device) {
        let (normals, gammas) = normals_and_gammas(device, 20_000, SEED).collect()?;
        let (normals, gammas) = (normals.to_vec()?, gammas.to_vec()?);
        for (position, (normal, gamma)) in iter::zip(&normals, &gammas).enumerate() {
            let expected = normal_and_gamma(SEED, position);
            assert!((normal - expected.0).abs() < 1e-12 && (gamma - expected.1).abs() < 1e-11, "at {position}");
        }
        assert_moments(&normals, 0.0, 1.0);
        assert_moments(&gammas, 6.0, 12.0);
    }
}

#[test]
fn a_stream_wraps_round_without_running_into_the_next_position() {
    let mut stream = Philox::from_block(SEED, 5, u64::MAX);
    let words = [(); 8].map(|()| stream.next_u32());
    assert_eq!(words, [block_of(5, u64::MAX), block_of(5, 0)].as_flattened());
}
