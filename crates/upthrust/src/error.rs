//! Everything that can go wrong.

use upthrust_device::internal::Fault;

use crate::Cause;

/// A result whose error is upthrust's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The device stays usable after any of these but [`Error::Driver`].
///
/// ```
/// use upthrust::{Cause, Device, DeviceVec};
///
/// let device = Device::best()?;
/// let values = DeviceVec::from_slice(&device, &[10, 20])?;
/// let picked = values.gather(&DeviceVec::from_slice(&device, &[1, 2, 0, 9])?)?;
/// // What is found on the device follows the output, and surfaces at the first wait.
/// assert_eq!(picked.to_vec().unwrap_err().bad_data(), Some((Cause::OutOfRange, 1)));
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input is at fault.
    #[error("{cause} at position {position}")]
    #[non_exhaustive]
    BadData {
        /// What is wrong.
        cause: Cause,
        /// The lowest position at which it is wrong.
        position: usize,
    },
    /// The device, or the host, has no room.
    #[error("the {} is out of memory: {bytes} more bytes were needed", if *.on_host { "host" } else { "device" })]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation, or `usize::MAX` if even that overflowed.
        bytes: usize,
        /// Whether it was for pinned memory or a downloaded `Vec`. Freeing the device's memory does not help those.
        on_host: bool,
    },
    /// An allocation would exceed [`Device::set_memory_cap`](crate::Device::set_memory_cap).
    #[error("{bytes} more bytes would exceed the device's memory cap of {cap}")]
    #[non_exhaustive]
    MemoryCap {
        /// The size of the allocation.
        bytes: usize,
        /// The cap.
        cap: usize,
    },
    /// One call was given memory of two devices.
    #[error("the arguments belong to different devices")]
    MixedDevices,
    /// The jobs given to [`Pages::across`](crate::Pages::across) are not copies of one job, or there are none.
    #[error("each device needs the same job, whole: the same pipeline, range, items and values")]
    UnlikeJobs,
    /// A [`shard`](crate::Job::shard) or pages were asked of a plan whose parts depend on one another, such as a sort.
    #[error(
        "the pipeline `{pipeline}` cannot run in shards or pages, since each part of its result depends on the others"
    )]
    #[non_exhaustive]
    NotShardable {
        /// The pipeline's name.
        pipeline: &'static str,
    },
    /// Text that was parsed as a [`Cursor`](crate::Cursor) is not one, or has been damaged.
    #[error("the text is not a cursor, or only part of one, or it is damaged")]
    NotACursor,
    /// A [`Cursor`](crate::Cursor) was stored by a later release.
    #[error("the cursor has version {version}, which this release of upthrust cannot read")]
    #[non_exhaustive]
    CursorVersion {
        /// The cursor's version.
        version: u32,
    },
    /// A [`Cursor`](crate::Cursor) belongs to another job.
    #[error("the cursor belongs to a job with another pipeline, range, items, types or values")]
    ForeignCursor,
    /// A call in [`Device::record`](crate::Device::record) needs the host.
    #[error("a recording cannot hold a transfer, a wait, another recording or the work of other CUDA code")]
    NotRecordable,
    /// A [`replay`](crate::Recording::replay) was not lent just the memory that its calls were given.
    #[error(
        "a replay must be lent just the memory that its calls use and that is still held, mutably if they write it, \
         and no vector of it may have moved or grown"
    )]
    NotLent,
    /// What was given to a [`FlatTree`](crate::FlatTree) has a node that is below itself.
    #[error("the tree has a cycle: node {node} is a child of node {parent}, and also above it or the same")]
    #[non_exhaustive]
    TreeCycle {
        /// The node's index, in breadth-first order.
        node: usize,
        /// The index of the node that leads back to it.
        parent: usize,
    },
    /// What was given to a [`FlatTree`](crate::FlatTree) has a node that is a child twice over.
    #[error("the tree has a shared node: node {node} is met a second time, as a child of node {parent}")]
    #[non_exhaustive]
    SharedNode {
        /// The node's index, in breadth-first order.
        node: usize,
        /// The index of its second parent.
        parent: usize,
    },
    /// What was given to `Jagged::from_arrow` is not a list array, or has items of another type.
    #[error("expected an Arrow list of {item}, but found {found}")]
    #[non_exhaustive]
    ArrowType {
        /// The type of item that was asked for.
        item: String,
        /// The type of the array.
        found: String,
    },
    /// `Jagged::to_arrow` does not know the scale or the time zone of the items, or `to_arrow_as` was given a type that
    /// does not suit them.
    #[error("the items need an Arrow type like {like}: pass theirs, with its scale or time zone, to `to_arrow_as`")]
    #[non_exhaustive]
    ArrowItemType {
        /// The default type of the kind that was asked for.
        like: String,
    },
    /// A [`kernel`](crate::custom::kernel) was launched on the CPU, which has no blocks of threads.
    #[error("the kernel `{kernel}` cannot run on the CPU: use a GPU, or `Device::emulator` to test it")]
    #[non_exhaustive]
    KernelOnCpu {
        /// The kernel's name.
        kernel: &'static str,
    },
    /// A pipeline's body read an item of a slice outside its closures.
    #[error("the pipeline `{pipeline}` reads an item outside a closure, where only lengths are known")]
    #[non_exhaustive]
    ReadOutsideClosure {
        /// The pipeline's name.
        pipeline: &'static str,
    },
    /// A pipeline panicked on the CPU or in the emulator. What it was writing holds this error.
    #[error("the pipeline `{pipeline}` panicked at {file}:{line}: {message}")]
    #[non_exhaustive]
    Panic {
        /// The pipeline's name.
        pipeline: &'static str,
        /// The panic's message.
        message: String,
        /// The source file. It is unknown if the program has since replaced the panic hook without calling the old one.
        file: String,
        /// The line in it, or zero if the file is unknown.
        line: u32,
    },
    /// A pipeline panicked on the GPU, which formats no message. What it was writing holds this error.
    #[error("a pipeline panicked on the GPU at {file}:{line}")]
    #[non_exhaustive]
    GpuPanic {
        /// The source file.
        file: String,
        /// The line in it.
        line: u32,
    },
    /// A pipeline was run on a GPU, but no build script compiled it.
    #[error("the pipeline `{pipeline}` has no GPU code: call `upthrust_build::compile()` in build.rs")]
    #[non_exhaustive]
    NotBuilt {
        /// The pipeline's name.
        pipeline: &'static str,
    },
    /// A type has one size or alignment on the host and another on the GPU, so the pipeline was not launched.
    #[error(
        "the pipeline `{pipeline}` uses `{type_name}`, which has another layout on the GPU: look for a `cfg` in that \
         type that holds on one side only, such as `target_arch` or `test`"
    )]
    #[non_exhaustive]
    LayoutDiffers {
        /// The pipeline's name.
        pipeline: &'static str,
        /// The type, or the source between whose stages it is passed.
        type_name: &'static str,
    },
    /// A GPU was asked for in a build without the `cuda` feature.
    #[error("this program was built without upthrust's `cuda` feature; rebuild it with that feature to use a GPU")]
    CudaDisabled,
    /// The NVIDIA driver's library is not installed, or cannot be loaded.
    #[error("the NVIDIA driver cannot be loaded ({detail}); install the NVIDIA driver, or use the CPU")]
    #[non_exhaustive]
    NoDriver {
        /// What the system's loader said.
        detail: String,
    },
    /// The NVIDIA driver is too old.
    #[error(
        "the NVIDIA driver supports CUDA {}.{}, and upthrust needs 11.4; install driver 470 or later",
        .cuda_version.0, .cuda_version.1
    )]
    #[non_exhaustive]
    OldDriver {
        /// The latest CUDA that it supports, major and minor.
        cuda_version: (u32, u32),
    },
    /// The GPU is too old.
    #[error(
        "the {name} is sm_{}{}, and upthrust needs sm_75 (Turing) or later; choose a newer GPU, or the CPU",
        .capability.0, .capability.1
    )]
    #[non_exhaustive]
    UnsupportedGpu {
        /// Its model.
        name: String,
        /// Its compute capability, major and minor.
        capability: (u32, u32),
    },
    /// A kernel needs more shared memory than this GPU can give to one block, so it was not launched.
    #[error(
        "the pipeline `{pipeline}` needs {bytes} bytes of shared memory for each block, and this GPU allows {limit}; \
         use smaller items, or the CPU"
    )]
    #[non_exhaustive]
    SharedMemory {
        /// The pipeline's name.
        pipeline: &'static str,
        /// What a block needs.
        bytes: u32,
        /// The most that a block can have.
        limit: u32,
    },
    /// Memory or a stream of other CUDA code cannot be used with this device.
    #[error("cannot share with other CUDA code: {reason}")]
    #[non_exhaustive]
    NotShareable {
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The CUDA driver refused a call. That is also how it says that there is no GPU.
    #[error("{call} failed with {name} ({code}): {detail}")]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's name for the error.
        name: String,
        /// The driver's code for it.
        code: u32,
        /// The driver's description, what to do if that is known, and its compiler's log if there is one.
        detail: String,
    },
    /// The emulator found a mistake in a kernel.
    #[error("the emulator stopped the pipeline `{pipeline}`: {hazard}")]
    #[non_exhaustive]
    Emulator {
        /// The pipeline's name.
        pipeline: &'static str,
        /// The mistake.
        hazard: String,
    },
}

impl Error {
    /// The cause and the position, if this is [`Error::BadData`].
    pub fn bad_data(&self) -> Option<(Cause, usize)> {
        match *self {
            Self::BadData { cause, position } => Some((cause, position)),
            _ => None,
        }
    }

    /// The file and the line, if this is a pipeline's panic on any back end.
    ///
    /// ```
    /// use upthrust::prelude::*;
    ///
    /// #[pipeline]
    /// fn shares(counts: Slice<u32>) -> impl Reduce<Item = u32> {
    ///     counts.map(|count| 1000 / count).sum()
    /// }
    ///
    /// let counts = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[10, 0])?;
    /// assert_eq!(shares(&counts).get().unwrap_err().panic_place(), Some((file!(), line!() - 4)));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn panic_place(&self) -> Option<(&str, u32)> {
        match self {
            Self::Panic { file, line, .. } | Self::GpuPanic { file, line } => Some((file, *line)),
            _ => None,
        }
    }

    pub(crate) fn at(cause: Cause, position: usize) -> Self {
        Self::BadData { cause, position }
    }

    /// Turns a status's fault word into a result.
    pub(crate) fn unless_clear(word: u64) -> Result<()> {
        Fault::unpack(word).map_or(Ok(()), |(cause, position)| Err(Self::at(cause, position)))
    }

    /// Turns a check of shapes into a result.
    pub(crate) fn unless_sound(check: Result<(), Fault>) -> Result<()> {
        Self::unless_clear(check.err().map_or(0, Fault::pack))
    }

    pub(crate) fn unless_equal(left: usize, right: usize) -> Result<()> {
        Self::unless_sound(Fault::unless_equal(left, right))
    }

    #[cfg(any(feature = "cuda", feature = "emulator"))]
    pub(crate) fn unless_shared_memory_fits(pipeline: &'static str, bytes: u32, limit: u32) -> Result<()> {
        if bytes > limit { Err(Self::SharedMemory { pipeline, bytes, limit }) } else { Ok(()) }
    }
}
