//! What a machine needs to run on a GPU, and what to tell someone whose machine lacks it. Nothing here calls the
//! driver, so it is tested everywhere.

use crate::{Error, Result};

/// That of cust's bindings. [`Error::OldDriver`] names it.
const OLDEST_CUDA: (u32, u32) = (11, 4);
/// That which `upthrust-build` compiles for. [`Error::UnsupportedGpu`] names it.
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);

/// The driver counts a major version as 1000, and a minor one as 10.
pub fn check_driver(version: u32) -> Result<()> {
    let cuda_version = (version / 1000, version % 1000 / 10);
    if cuda_version < OLDEST_CUDA { Err(Error::OldDriver { cuda_version }) } else { Ok(()) }
}

pub fn check_gpu(name: &str, capability: (u32, u32)) -> Result<()> {
    if capability < OLDEST_CAPABILITY { Err(Error::UnsupportedGpu { name: name.into(), capability }) } else { Ok(()) }
}

/// The driver's description of one of its codes, and what to do if the machine is to blame. The codes are numbers
/// because cust's bindings lack some.
pub fn with_advice(description: String, code: u32) -> String {
    let advice = match code {
        2 => "free some memory: `nvidia-smi` shows what holds the GPU's",
        34 => "this libcuda.so.1 is the toolkit's stub: install the NVIDIA driver, and keep stubs off LD_LIBRARY_PATH",
        36 | 222 => "update the NVIDIA driver",
        46 => "another process may have the GPU to itself: see its compute mode in `nvidia-smi`",
        100 => "check that `nvidia-smi` lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it, or use the CPU",
        101 => "choose a GPU that `nvidia-smi -L` lists, counting from 0 among those in CUDA_VISIBLE_DEVICES",
        221 => "install the driver's libnvidia-ptxjitcompiler, which compiles the kernels",
        223 => "unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT, or build with this GPU in UPTHRUST_CUDA_ARCHS",
        702 => {
            "a GPU that drives a display ends any kernel that runs for a few seconds: restart the program, and run the \
             job in parts with `range` or `pages`, or on a GPU with no display"
        }
        802 => "start the driver's services, such as nvidia-fabricmanager",
        803 | 804 => "libcuda.so.1 does not suit the loaded driver: reboot after an update, or remove cuda-compat",
        _ => return description,
    };
    format!("{description}; {advice}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_driver_is_told_which_to_install() {
        assert_eq!(
            check_driver(11_030).unwrap_err().to_string(),
            "the NVIDIA driver supports CUDA 11.3, and upthrust needs 11.4; install driver 470 or later"
        );
        assert_eq!(
            [10_020, 11_040, 12_000, 13_000].map(|version| check_driver(version).is_ok()),
            [false, true, true, true]
        );
    }

    #[test]
    fn an_old_gpu_is_named_with_what_is_needed() {
        assert_eq!(
            check_gpu("Tesla V100", (7, 0)).unwrap_err().to_string(),
            "the Tesla V100 is sm_70, and upthrust needs sm_75 (Turing) or later; choose a newer GPU, or the CPU"
        );
        assert_eq!([(6, 9), (7, 5), (8, 0), (12, 0)].map(|sm| check_gpu("GPU", sm).is_ok()), [false, true, true, true]);
    }

    #[test]
    fn a_kernel_that_a_watchdog_ends_is_told_to_run_in_parts() {
        let advised = with_advice("timed out".into(), 702);
        assert!(advised.starts_with("timed out; a GPU that drives a display") && advised.contains("job in parts"));
    }

    #[test]
    fn a_missing_gpu_gets_advice_and_a_kernels_fault_gets_none() {
        let advised = |code| with_advice("described".into(), code);
        assert!(advised(100).starts_with("described; check that `nvidia-smi` lists a GPU"));
        assert!(advised(34).contains("install the NVIDIA driver") && advised(222).contains("update the NVIDIA driver"));
        assert_eq!(advised(700), "described");
    }
}
