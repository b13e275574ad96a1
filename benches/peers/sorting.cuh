// CUB's sorts: of keys, of pairs, and within rows.
#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"
#include "segmented.cuh"

inline void time_sort(const char* row) {
    DeviceArray<u32> keys = scrambled_items(), sorted(ITEM_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, pointer_to(keys), pointer_to(sorted), ITEM_COUNT);
    });
    report(row, "CUB", ms, checksum(sorted));
}

// Each key's value is its position, so the values alone show whether the order is right.
inline void time_sort_pairs(const char* row) {
    DeviceArray<u32> keys = scrambled_items(), sorted(ITEM_COUNT), moved(ITEM_COUNT);
    DeviceArray<u32> values = tabulated(ITEM_COUNT, [] __device__(u32 index) { return index; });
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted), pointer_to(values),
                                               pointer_to(moved), ITEM_COUNT);
    });
    report(row, "CUB", ms, checksum(moved));
}

inline void time_segmented_sort(const char* row, u32 mean) {
    OutputRows rows = output_rows(mean);
    DeviceArray<u32> keys = tabulated(rows.items.size(), [] __device__(u32 index) { return scramble(index); });
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedSort::StableSortKeys(scratch, bytes, pointer_to(keys), pointer_to(rows.items),
                                                        keys.size(), rows.count, pointer_to(rows.offsets),
                                                        pointer_to(rows.offsets) + 1);
    });
    report(row, "CUB", ms, checksum(rows.items));
}

const std::vector<Row> SORTING_ROWS = {
    {"sort", time_sort},
    {"sort-pairs", time_sort_pairs},
    {"segmented-sort-4", [](const char* row) { time_segmented_sort(row, 4); }},
    {"segmented-sort-64", [](const char* row) { time_segmented_sort(row, 64); }},
    {"segmented-sort-4096", [](const char* row) { time_segmented_sort(row, 4096); }},
};
