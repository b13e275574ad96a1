//! `tpch`, `trijet` and `kmeans`: their computations beside plain loops, on the default device, and their command lines.

#[allow(dead_code, reason = "they have no input")]
#[path = "../common/mod.rs"]
mod common;

use std::iter::zip;

use common::Sandbox;
use upthrust::{Device, DeviceVec, JaggedTable, Result};
use upthrust_examples::applications::sequential::{self, are_near};
use upthrust_examples::applications::{kmeans, tpch, trijet};

#[test]
fn both_queries_agree_with_loops() -> Result<()> {
    for (len, groups, orders) in [(0, 0, 0), (1_500_001, 4, 10)] {
        let host = tpch::HostTables::generate(len);
        let tables = host.upload(&Device::best()?)?;
        let summary = tpch::pricing_summary(&tables.items, tpch::LAST_SHIP_DATE)?;
        let expected = sequential::pricing_summary(&host.items, tpch::LAST_SHIP_DATE);
        assert_eq!((summary.len(), expected.len()), (groups, groups));
        for (actual, expected) in zip(summary, expected) {
            let is_right = actual.0 == expected.0 && zip(actual.1, expected.1).all(|(a, b)| are_near(a, b, 1e-10));
            assert!(is_right, "{actual:?} should be {expected:?}");
        }
        let best = tpch::shipping_priority(&tables, 1, tpch::PRIORITY_DATE)?;
        let expected = sequential::shipping_priority(&host, 1, tpch::PRIORITY_DATE);
        assert_eq!((best.len(), expected.len()), (orders, orders));
        assert!(
            zip(&best, &expected).all(|(a, b)| a.0 == b.0 && are_near(a.1, b.1, 1e-12)),
            "{best:?} should be {expected:?}"
        );
    }
    Ok(())
}

#[test]
fn the_best_trijets_agree_with_loops() -> Result<()> {
    let events = Vec::from_iter((0..30_000).map(trijet::generate_event));
    let (momenta, b_tags) = trijet::best_trijets(&JaggedTable::from_rows(&Device::best()?, &events)?)?;
    let expected = Vec::from_iter(events.iter().filter_map(|jets| sequential::best_trijet(jets)));
    assert!((10_000..20_000).contains(&expected.len()));
    assert!(zip(momenta.to_vec()?, b_tags.to_vec()?).eq(expected));
    Ok(())
}

#[test]
fn the_clusters_agree_with_loops() -> Result<()> {
    let (device, points) =
        (Device::best()?, Vec::from_iter((0..50_000).map(|index| kmeans::generate_point(index, 20))));
    // There are fewer centres than clouds, and one is too far away to get any point.
    let first = [&points[..6], &[[1e4; 8]]].concat();
    let (centres, sizes) =
        kmeans::cluster(&DeviceVec::from_slice(&device, &points)?, DeviceVec::from_slice(&device, &first)?, 1)?;
    let expected = sequential::move_centres(&points, &first);
    assert_eq!((sizes.to_vec()?, expected[6]), (expected.iter().map(|&(_, size)| size).collect(), ([1e4; 8], 0)));
    let mut parts = zip(centres.to_vec()?, expected).flat_map(|(actual, (expected, _))| zip(actual, expected));
    assert!(parts.all(|(actual, expected)| are_near(actual.into(), expected.into(), 1e-5)));
    Ok(())
}

#[test]
fn the_programs_print_their_results() {
    let orders = Sandbox::new("tpch").succeeds(&[]);
    assert!(orders.lines().count() == 17 && orders.contains("\nN,O,"), "{orders}");
    assert!(Sandbox::new("trijet").succeeds(&["--events", "0"]).ends_with("\n225,0,0.9,0\n"));
    let clusters = Sandbox::new("kmeans").succeeds(&["--points", "900", "--clusters", "3"]);
    let sizes = clusters.lines().map(|line| line.split(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(sizes.sum::<u32>(), 900);
    Sandbox::new("kmeans").assert_refuses(&["--clusters", "0"], "--clusters");
}
