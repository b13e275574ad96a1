// Work on one flat array: the memory floors, then CUB's reduce, scan, compaction and partition.
#pragma once

#include <thrust/copy.h>

#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

constexpr size_t INPUT_BYTES = sizeof(u32) * ITEM_COUNT;

inline void time_copy(const char* row) {
    DeviceArray<u32> input = scrambled_items(), output(ITEM_COUNT);
    poison(output);
    const float ms = median_ms(
        [&] { return cudaMemcpyAsync(pointer_to(output), pointer_to(input), INPUT_BYTES, cudaMemcpyDeviceToDevice); });
    report(row, "cudaMemcpy", ms, checksum(output));
}

inline void time_fill(const char* row) {
    DeviceArray<u32> output(ITEM_COUNT);
    poison(output);
    const float ms = median_ms([&] { return cudaMemsetAsync(pointer_to(output), 0x01, INPUT_BYTES); });
    report(row, "cudaMemset", ms, checksum(output));
}

inline void time_reduce(const char* row) {
    DeviceArray<u32> input = scrambled_items(), sum(1);
    poison(sum);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, pointer_to(input), pointer_to(sum), ITEM_COUNT);
    });
    report(row, "CUB", ms, checksum(sum));
}

// Scans the input's bytes, read as items of type T.
template <class T>
void time_scan(const char* row) {
    constexpr int count = INPUT_BYTES / sizeof(T);
    DeviceArray<u32> input = scrambled_items();
    DeviceArray<T> output(count);
    poison(output);
    T* items = reinterpret_cast<T*>(pointer_to(input));
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, items, pointer_to(output), count);
    });
    report(row, "CUB", ms, checksum(output));
}

struct IsBelow {
    u32 bound;

    __device__ bool operator()(u32 item) const { return item < bound; }
};

// Items are spread evenly over all 32 bits, so these keep 50% and 1% of them.
constexpr IsBelow KEEP_HALF{1u << 31};
constexpr IsBelow KEEP_HUNDREDTH{42949673};

inline void time_compact(const char* row, IsBelow keep) {
    DeviceArray<u32> input = scrambled_items(), output(ITEM_COUNT);
    DeviceArray<std::int64_t> kept(1);
    poison(output);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, pointer_to(input), pointer_to(output), pointer_to(kept),
                                     ITEM_COUNT, keep);
    });
    const std::int64_t kept_count = kept[0];
    report(row, "CUB", ms, checksum(pointer_to(output), kept_count));
}

// Thrust's call returns the length to the host.
inline void time_small_compact(const char* row) {
    DeviceArray<u32> input = tabulated(4096, [] __device__(u32 index) { return scramble(index); }), output(4096);
    size_t kept = 0;
    Arena arena;
    const float ms = median_ms([&] {
        arena.used = 0;
        const auto policy = thrust::cuda::par(arena);
        kept = thrust::copy_if(policy, input.begin(), input.end(), output.begin(), KEEP_HALF) - output.begin();
        return cudaSuccess;
    });
    report(row, "Thrust", ms, checksum(pointer_to(output), kept));
}

// CUB writes the rejected items backwards from the end. This reads them in their original order.
struct StablePartition {
    const u32* items;
    u64 kept;

    __host__ __device__ u32 operator[](u64 index) const {
        return items[index < kept ? index : ITEM_COUNT - 1 - (index - kept)];
    }
};

inline void time_partition(const char* row) {
    DeviceArray<u32> input = scrambled_items(), output(ITEM_COUNT);
    DeviceArray<std::int64_t> kept(1);
    poison(output);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DevicePartition::If(scratch, bytes, pointer_to(input), pointer_to(output), pointer_to(kept),
                                        ITEM_COUNT, KEEP_HALF);
    });
    const std::int64_t kept_count = kept[0];
    report(row, "CUB", ms, checksum(StablePartition{pointer_to(output), u64(kept_count)}, ITEM_COUNT));
}
