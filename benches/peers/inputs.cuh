// The inputs of every workload. The Rust benchmarks build the same ones, or the checksums would differ.
#pragma once

#include <thrust/scan.h>
#include <thrust/tabulate.h>

#include "cuda_support.cuh"

// An `int`, because CUB picks the width of its offsets from the type of the count.
constexpr int ITEM_COUNT = 3 << 26;

// The items of the rows that stand for the code that a user writes first.
constexpr int EVERYDAY_COUNT = 150000000;

__host__ __device__ inline u32 scramble(u32 index) {
    const u32 spread = index * 2654435761u;
    return (spread ^ (spread >> 15)) * 2246822519u;
}

// A length from 0 to twice the mean, both included.
__host__ __device__ inline u32 random_length(u32 seed, u32 mean) {
    return (scramble(seed) >> 8) % (2 * mean + 1);
}

template <class T = u32, class ItemAt>
DeviceArray<T> tabulated(size_t count, ItemAt item_at) {
    DeviceArray<T> items(count);
    thrust::tabulate(items.begin(), items.end(), item_at);
    return items;
}

inline DeviceArray<u32> scrambled_items() {
    return tabulated(ITEM_COUNT, [] __device__(u32 index) { return scramble(index); });
}

// Where each row starts, and then where the last one ends.
inline DeviceArray<u32> offsets_of(const DeviceArray<u32>& lengths) {
    DeviceArray<u32> offsets(lengths.size() + 1, 0);
    thrust::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1);
    return offsets;
}
