// CUB's scan and sort of half floats.
#pragma once

#include <cuda_fp16.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

struct WidenHalf {
    __host__ __device__ float operator()(__half item) const { return __half2float(item); }
};

inline u64 checksum_of_bits(DeviceArray<__half>& halves) {
    return checksum(reinterpret_cast<unsigned short*>(pointer_to(halves)), halves.size());
}

// The sums are taken in 32 bits, and rounded as they are stored.
inline void time_half_scan(const char* row) {
    auto steps = tabulated<__half>(EVERYDAY_COUNT, [] __device__(u32 index) {
        return __float2half(float(scramble(index) >> 31) - float(scramble(index) >> 30 & 1));
    });
    DeviceArray<__half> sums(EVERYDAY_COUNT);
    const auto widened = thrust::make_transform_iterator(pointer_to(steps), WidenHalf{});
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, widened, pointer_to(sums), EVERYDAY_COUNT);
    });
    report(row, "CUB", ms, checksum_of_bits(sums));
}

inline void time_half_sort(const char* row) {
    auto keys = tabulated<__half>(
        EVERYDAY_COUNT, [] __device__(u32 index) { return __ushort_as_half((scramble(index) >> 16 & 0xFBFF) | 1); });
    DeviceArray<__half> sorted(EVERYDAY_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, pointer_to(keys), pointer_to(sorted), EVERYDAY_COUNT);
    });
    report(row, "CUB", ms, checksum_of_bits(sorted));
}

const std::vector<Row> HALF_ROWS = {{"scan-f16", time_half_scan}, {"sort-f16", time_half_sort}};
