// CUB's work by key and by row, and its histogram.
#pragma once

#include <thrust/binary_search.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "balanced_rows.cuh"

inline DeviceArray<u32> run_keys() {
    return tabulated(ITEM_COUNT, [] __device__(u32 index) { return index / 16; });
}

inline DeviceArray<u32> scrambled_items(size_t count) {
    return tabulated(count, [] __device__(u32 index) { return scramble(index); });
}

// For each item, one more than the number of its row.
inline DeviceArray<u32> row_keys(OutputRows& rows) {
    DeviceArray<u32> keys(rows.items.size());
    const thrust::counting_iterator<u32> first(0);
    thrust::upper_bound(rows.offsets.begin(), rows.offsets.end(), first, first + keys.size(), keys.begin());
    return keys;
}

inline void time_scan_by(const char* row, const char* peer, DeviceArray<u32> keys) {
    DeviceArray<u32> values = scrambled_items(keys.size()), sums(keys.size());
    poison(sums);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, pointer_to(keys), pointer_to(values),
                                                  pointer_to(sums), int(keys.size()));
    });
    report(row, peer, ms, checksum(sums));
}

// CUB has no scan of rows, so it is given a key for each item, for nothing.
inline void time_row_scan(const char* row, u32 mean) {
    OutputRows rows = output_rows(mean);
    time_scan_by(row, "CUB, by key", row_keys(rows));
}

inline void time_reduce_by_key(const char* row) {
    DeviceArray<u32> keys = run_keys(), values = scrambled_items(), firsts(ITEM_COUNT), sums(ITEM_COUNT);
    DeviceArray<int> runs(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, pointer_to(keys), pointer_to(firsts), pointer_to(values),
                                              pointer_to(sums), pointer_to(runs), cuda::std::plus<>{}, ITEM_COUNT);
    });
    firsts.resize(int(runs[0]));
    firsts.insert(firsts.end(), sums.begin(), sums.begin() + int(runs[0]));
    report(row, "CUB", ms, checksum(firsts));
}

inline void time_unique(const char* row) {
    DeviceArray<u32> keys = run_keys(), firsts(ITEM_COUNT);
    DeviceArray<int> runs(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::Unique(scratch, bytes, pointer_to(keys), pointer_to(firsts), pointer_to(runs),
                                         ITEM_COUNT);
    });
    report(row, "CUB", ms, checksum(pointer_to(firsts), int(runs[0])));
}

inline void time_row_sums(const char* row, Shape shape) {
    OutputRows rows = output_rows(shape);
    DeviceArray<u32> values = scrambled_items(rows.items.size()), sums(rows.count);
    poison(sums);
    u32* offsets = pointer_to(rows.offsets);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, pointer_to(values), pointer_to(sums), rows.count,
                                               offsets, offsets + 1);
    });
    report(row, "CUB", ms, checksum(sums));
    time_balanced_row_sums(row, rows, values);
}

// Of bytes, CUB finds a bin without the division that levels of 64 bits cost.
struct TopByte {
    __device__ unsigned char operator()(u32 item) const { return item >> 24; }
};

inline void time_histogram(const char* row) {
    DeviceArray<u32> items = scrambled_items(), counts(256);
    poison(counts);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, pointer_to(items), pointer_to(counts), 257, u64(0),
                                                   u64(1) << 32, ITEM_COUNT);
    });
    report(row, "CUB", ms, checksum(counts));
    const auto bytes_of_items = thrust::make_transform_iterator(pointer_to(items), TopByte());
    poison(counts);
    const float ms_of_bytes = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, bytes_of_items, pointer_to(counts), 257, 0, 256,
                                                   ITEM_COUNT);
    });
    report(row, "CUB, of top bytes", ms_of_bytes, checksum(counts));
}

const std::vector<Row> RUN_ROWS = {
    {"scan-by-key", [](const char* row) { time_scan_by(row, "CUB", run_keys()); }},
    {"reduce-by-key", time_reduce_by_key},
    {"unique", time_unique},
    {"row-sums-4", [](const char* row) { time_row_sums(row, 4); }},
    {"row-sums-64", [](const char* row) { time_row_sums(row, 64); }},
    {"row-sums-4096", [](const char* row) { time_row_sums(row, 4096); }},
    {"row-scan-64", [](const char* row) { time_row_scan(row, 64); }},
    {"histogram", time_histogram},
};
