//! Runs each snippet of docs/porting.md on the CPU, and compares it with the result that the page shows.

use std::fmt::Debug;

use upthrust::internal::{Bindings, Kernels, Pack, new_job};
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec, Jagged, Result};

/// Snippets run only on the host, so they have no GPU code.
const SNIPPET: Kernels = Kernels {
    pipeline: "snippet",
    key: "",
    text_hash: 0,
    place: [0; 3],
    ptx: None,
    machine_code: None,
    can_panic: false,
};

/// The page's data.
struct Data {
    device: Device,
    numbers: [DeviceVec<i32>; 5],
    mask: DeviceVec<bool>,
    indices: DeviceVec<usize>,
    rows: Jagged<i32>,
}

impl Data {
    fn new() -> Result<Self> {
        let device = Device::cpu();
        let numbers = [&[3, 1, 4, 1, 5][..], &[2, 7, 1, 8, 2], &[1, 1, 2, 2, 2], &[1, 2, 2, 5], &[2, 3, 5]];
        Ok(Self {
            numbers: numbers.map(|numbers| DeviceVec::from_slice(&device, numbers).unwrap()),
            mask: DeviceVec::from_slice(&device, &[true, false, true, false, true])?,
            indices: DeviceVec::from_slice(&device, &[2, 0, 1, 0, 1])?,
            rows: Jagged::from_rows(&device, [vec![3, 1], vec![], vec![4, 1, 5]])?,
            device,
        })
    }
}

/// A value as the page shows it. One that says nothing stands for the output.
fn shown(value: &dyn Debug, output: &dyn Debug) -> String {
    let text = format!("{value:?}");
    if text == "()" || text.starts_with("Count") {
        return format!("{output:?}");
    }
    text.strip_prefix("Some(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(&text).into()
}

macro_rules! built_in {
    ([$device:tt $a:tt $b:tt $k:tt $x:tt $y:tt $m:tt $n:tt $r:tt $o:tt] $snippet:expr, $result:expr) => {
        (stringify!($snippet), $result, |data| {
            let Data { device: $device, numbers: [$a, $b, $k, $x, $y], mask: $m, indices: $n, rows: $r } = data;
            let mut $o = $a.clone();
            let value = $snippet;
            Ok(shown(&value, &$o))
        })
    };
}

/// It does what `#[pipeline]` does, with a closure, so that the page need not name each plan's type.
macro_rules! pipeline {
    ([$device:tt $a:tt $b:tt $k:tt $x:tt $y:tt $m:tt $n:tt $r:tt $o:tt] $snippet:expr, $run:ident, $result:expr) => {
        (stringify!($snippet), $result, |data| {
            let Data { numbers: [a, b, k, x, y], mask, indices, rows, .. } = &data;
            let (mut output, mut bound) = (a.clone(), Bindings::default());
            // SAFETY: the arguments come from the bindings, and the CPU needs no kernels.
            let job = unsafe {
                let numbers = Pack(
                    Pack(bound.slice(a), bound.slice(b)),
                    Pack(bound.slice(k), Pack(bound.slice(x), bound.slice(y))),
                );
                let others = Pack(
                    Pack(bound.slice(mask), bound.slice(indices)),
                    Pack(bound.rows(rows), bound.slice_mut(&mut output)),
                );
                let kernels = SNIPPET;
                new_job(
                    Pack(numbers, others),
                    bound,
                    |Pack(Pack(Pack($a, $b), Pack($k, Pack($x, $y))), Pack(Pack($m, $n), Pack($r, $o)))| $snippet,
                    kernels,
                )
            };
            let value = job.$run()?;
            Ok(shown(&value, &output))
        })
    };
}

type Check = (&'static str, &'static str, fn(Data) -> Result<String>);

#[test]
#[allow(unused_variables, unused_mut, clippy::needless_question_mark)]
fn each_snippet_gives_its_result() -> Result<()> {
    let checks: &[Check] = &include!(concat!(env!("OUT_DIR"), "/porting.rs"));
    assert!(checks.len() > 100, "the table was not found");
    for (snippet, result, run) in checks {
        assert_eq!(run(Data::new()?).as_deref(), Ok(*result), "{snippet}");
    }
    Ok(())
}
