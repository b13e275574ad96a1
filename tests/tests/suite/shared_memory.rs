//! Kernels that need more shared memory than a GPU gives to one block.

use upthrust::{Device, Error, Result};
use upthrust_tests::pipelines::{Affine, joined_by_key};

use crate::support::*;

/// What Turing gives, which is the least of any supported GPU.
const LEAST_LIMIT: u32 = 64 << 10;

/// The keys of the runs, which are totalled in items of 1 KiB.
fn keys_of_wide_totals(device: &Device) -> Result<Vec<u32>> {
    let (keys, values) = (upload(device, &[1, 2, 30]), upload(device, &random::<[Affine; 128]>(3, 1)));
    joined_by_key::<[Affine; 128]>(&keys, &values).collect()?.0.to_vec()
}

#[test]
fn a_kernel_may_take_all_of_the_emulators_limit_and_no_more() -> Result<()> {
    let refusal = keys_of_wide_totals(&Device::emulator_with_shared_memory(1, 1000));
    let Err(Error::SharedMemory { pipeline: "joined_by_key", bytes, limit: 1000, .. }) = refusal else {
        panic!("it gave {refusal:?}")
    };
    assert!(bytes <= LEAST_LIMIT, "items of 1 KiB should fit every GPU, and take {bytes} bytes");
    assert_eq!(keys_of_wide_totals(&Device::emulator_with_shared_memory(1, bytes))?, [1, 30]);

    let limit = bytes - 1;
    let too_small = Device::emulator_with_shared_memory(1, limit);
    assert_eq!(
        keys_of_wide_totals(&too_small).unwrap_err().to_string(),
        format!(
            "the pipeline `joined_by_key` needs {bytes} bytes of shared memory for each block, and this GPU allows \
             {limit}; use smaller items, or the CPU"
        )
    );

    // Nothing was launched, so the device goes on working.
    assert_eq!(upload(&too_small, &[1u32, 2]).reduce(upthrust::Sum)?, Some(3));
    Ok(())
}
