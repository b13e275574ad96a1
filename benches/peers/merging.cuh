// The merge sort, and work on sorted items.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/set_operations.h>

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

using Less = cuda::std::less<u32>;

// Sorted items, from 0 to 4 apart. Each `side` gives other ones.
inline DeviceArray<u32> rising_items(size_t count, u32 side) {
    auto items = tabulated(count, [side] __device__(u32 index) { return random_length(2 * index + side, 2); });
    thrust::inclusive_scan(items.begin(), items.end(), items.begin());
    return items;
}

inline void time_merge_sort(const char* row) {
    DeviceArray<u32> items = scrambled_items(), sorted(ITEM_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, pointer_to(items), pointer_to(sorted),
                                                        ITEM_COUNT, Less());
    });
    report(row, "CUB", ms, checksum(sorted));
}

inline void time_merge(const char* row) {
    constexpr int HALF = ITEM_COUNT / 2;
    DeviceArray<u32> left = rising_items(HALF, 0), right = rising_items(HALF, 1), merged(ITEM_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceMerge::MergeKeys(scratch, bytes, pointer_to(left), HALF, pointer_to(right), HALF,
                                           pointer_to(merged), Less());
    });
    report(row, "CUB", ms, checksum(merged));
}

inline void time_lower_bound(const char* row) {
    DeviceArray<u32> items = rising_items(ITEM_COUNT, 0);
    auto needles = tabulated(ITEM_COUNT / 8, [] __device__(u32 index) { return scramble(index) % (2u * ITEM_COUNT); });
    DeviceArray<u64> bounds(needles.size());
    const float ms = median_ms([&] {
        thrust::lower_bound(thrust::cuda::par_nosync, items.begin(), items.end(), needles.begin(), needles.end(),
                            bounds.begin());
        return cudaGetLastError();
    });
    report(row, "Thrust", ms, checksum(bounds));
}

inline void time_intersection(const char* row) {
    DeviceArray<u32> left = rising_items(ITEM_COUNT / 2, 0), right = rising_items(ITEM_COUNT / 2, 1);
    DeviceArray<u32> common(left.size());
    Arena arena;
    auto end = common.begin();
    const float ms = median_ms([&] {
        arena.used = 0;
        end = thrust::set_intersection(thrust::cuda::par_nosync(arena), left.begin(), left.end(), right.begin(),
                                       right.end(), common.begin());
        return cudaGetLastError();
    });
    report(row, "Thrust", ms, checksum(pointer_to(common), end - common.begin()));
}

const std::vector<Row> MERGING_ROWS = {
    {"merge-sort", time_merge_sort},
    {"merge", time_merge},
    {"lower-bound", time_lower_bound},
    {"intersection", time_intersection},
};
