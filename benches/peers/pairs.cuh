// Pairs of rows, and the download of them all.
#pragma once

#include <thrust/copy.h>
#include <thrust/iterator/transform_iterator.h>

#include <memory>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

struct PairSums {
    u32 first, second, sum1, sum2;
};

// The pairs i < j in the order of two nested loops. A row's values are the high halves of two words.
struct PairAt {
    const uint2* rows;
    u64 count;

    __host__ __device__ u64 pairs() const { return count * (count - 1) / 2; }

    __device__ PairSums operator()(u64 position) const {
        const u64 later = pairs() - 1 - position;
        const u64 later_rows = u64((sqrt(8.0 * later + 1) - 1) / 2);
        const u32 i = count - 2 - later_rows, j = count - 1 - (later - later_rows * (later_rows + 1) / 2);
        const uint2 a = rows[i], b = rows[j];
        return {i, j, (a.x >> 16) + (b.x >> 16), (a.y >> 16) + (b.y >> 16)};
    }
};

inline DeviceArray<u32> pair_rows(u64 count) {
    return tabulated(2 * count, [] __device__(u32 index) { return scramble(index); });
}

inline auto pairs_of(PairAt pair_at) {
    return thrust::make_transform_iterator(thrust::counting_iterator<u64>(0), pair_at);
}

// Only the copy is timed: the pairs are ready on the device.
inline void time_pair_download(const char* row, u64 count) {
    DeviceArray<u32> rows = pair_rows(count);
    const PairAt pair_at{reinterpret_cast<const uint2*>(pointer_to(rows)), count};
    DeviceArray<PairSums> pairs(pair_at.pairs());
    thrust::copy_n(thrust::device, pairs_of(pair_at), pairs.size(), pairs.begin());
    const size_t bytes = pairs.size() * sizeof(PairSums);
    u32* pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, bytes));
    const std::unique_ptr<u32, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
    const float ms = median_ms([&] { return cudaMemcpyAsync(pinned, pointer_to(pairs), bytes, cudaMemcpyDeviceToHost); });
    report(row, "pinned cudaMemcpy", ms, checksum(pinned, bytes / sizeof(u32)));
}
