// CUB's reduce, scan, compaction and sort, for every size of item and of input.
#pragma once

#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>

#include "flat.cuh"
#include "runs.cuh"

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u128 = unsigned __int128;

// The map x -> scale * x + shift.
struct alignas(8) Affine {
    u32 scale, shift;

    // This map, and then the other.
    __host__ __device__ Affine operator+(Affine then) const {
        return {scale * then.scale, shift * then.scale + then.shift};
    }
};

__device__ inline u64 scrambled_pair(u32 index) { return scramble(2 * index) | u64(scramble(2 * index + 1)) << 32; }

template <class T>
struct SampleAt {
    __device__ T operator()(u32 index) const {
        if constexpr (std::is_same_v<T, Affine>) {
            return {scramble(2 * index) | 1, scramble(2 * index + 1)};
        } else if constexpr (std::is_same_v<T, float>) {
            return float((scramble(index) >> 8) % 3) - 1;
        } else if constexpr (sizeof(T) == 16) {
            return scrambled_pair(2 * index) | u128(scrambled_pair(2 * index + 1)) << 64;
        } else if constexpr (sizeof(T) == 8) {
            return scrambled_pair(index);
        } else {
            return scramble(index) >> (32 - 8 * sizeof(T));
        }
    }
};

// What stands for each item in a checksum.
template <class T>
struct Digests {
    const T* items;

    __host__ __device__ u64 operator[](u64 index) const {
        u64 words[2] = {};
        memcpy(words, items + index, sizeof(T));
        return words[0] + 3 * words[1];
    }
};

// How many items there are, and whether the input and the output start 1 and 3 items into their buffers.
struct Extent {
    u64 len;
    bool is_misaligned = false;
};

// Times `call(scratch, bytes, input, output, written, count)`, with the narrowest count that CUB can take.
template <class T, class Call>
void time_flat(const char* row, Extent extent, u64 output_len, Call call) {
    DeviceArray<T> input(extent.len + 1), output(output_len + 3);
    DeviceArray<std::int64_t> written(1, output_len);
    thrust::tabulate(input.begin(), input.end(), SampleAt<T>{});
    T *from = pointer_to(input) + extent.is_misaligned, *to = pointer_to(output) + 3 * extent.is_misaligned;
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        if constexpr (std::is_same_v<T, u32>) {
            if (extent.len > INT_MAX) return call(scratch, bytes, from, to, pointer_to(written), std::int64_t(extent.len));
        }
        return call(scratch, bytes, from, to, pointer_to(written), int(extent.len));
    });
    report(row, "CUB", ms, checksum(Digests<T>{to}, std::int64_t(written[0])));
}

template <class T>
Row reduce_row(std::string name, Extent extent) {
    const auto call = [](void* scratch, size_t& bytes, T* from, T* to, auto, auto count) {
        return cub::DeviceReduce::Sum(scratch, bytes, from, to, count);
    };
    return {name, [=](const char* row) { time_flat<T>(row, extent, 1, call); }};
}

template <class T>
Row scan_row(std::string name, Extent extent) {
    const auto call = [](void* scratch, size_t& bytes, T* from, T* to, auto, auto count) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, from, to, count);
    };
    return {name, [=](const char* row) { time_flat<T>(row, extent, extent.len, call); }};
}

struct LacksTopBit {
    template <class T>
    __device__ bool operator()(T item) const {
        return item >> (8 * sizeof(T) - 1) == 0;
    }
};

template <class T>
Row compact_row(std::string name, Extent extent) {
    const auto call = [](void* scratch, size_t& bytes, T* from, T* to, auto kept, auto count) {
        return cub::DeviceSelect::If(scratch, bytes, from, to, kept, count, LacksTopBit{});
    };
    return {name, [=](const char* row) { time_flat<T>(row, extent, extent.len, call); }};
}

inline Row sort_row(std::string name, Extent extent) {
    const auto call = [](void* scratch, size_t& bytes, u32* from, u32* to, auto, auto count) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, count);
    };
    return {name, [=](const char* row) { time_flat<u32>(row, extent, extent.len, call); }};
}

// Blends the two halves of an input.
struct Blend {
    const u32* items;

    __host__ __device__ u32 operator()(u32 index) const { return 3 * items[index] + items[index + ITEM_COUNT]; }
};

inline void time_zip_map_filter(const char* row) {
    time_flat<u32>(row, {2 * ITEM_COUNT}, ITEM_COUNT, [](void* scratch, size_t& bytes, u32* from, u32* to, auto kept, auto) {
        return cub::DeviceSelect::If(scratch, bytes, per_row(Blend{from}), to, kept, ITEM_COUNT, LacksTopBit{});
    });
}

const Shape POWER_LAW{Shape::POWER_LAW, 14, 1 << 20}, MOSTLY_EMPTY{Shape::MOSTLY_EMPTY, 4, 512};

const std::vector<Row> GENERALITY_ROWS = {
    reduce_row<u8>("reduce-u8", {4 * ITEM_COUNT}),
    reduce_row<u16>("reduce-u16", {2 * ITEM_COUNT}),
    reduce_row<u64>("reduce-u64", {ITEM_COUNT / 2}),
    reduce_row<u128>("reduce-u128", {ITEM_COUNT / 4}),
    reduce_row<float>("reduce-f32", {ITEM_COUNT}),
    reduce_row<u32>("reduce-misaligned", {ITEM_COUNT, true}),
    scan_row<u8>("scan-u8", {4 * ITEM_COUNT}),
    scan_row<u16>("scan-u16", {2 * ITEM_COUNT}),
    scan_row<u128>("scan-u128", {ITEM_COUNT / 4}),
    scan_row<float>("scan-f32", {ITEM_COUNT}),
    scan_row<Affine>("scan-affine", {ITEM_COUNT / 2}),
    scan_row<u32>("scan-misaligned", {ITEM_COUNT, true}),
    compact_row<u8>("compact-u8", {4 * ITEM_COUNT}),
    compact_row<u16>("compact-u16", {2 * ITEM_COUNT}),
    compact_row<u64>("compact-u64", {ITEM_COUNT / 2}),
    compact_row<u128>("compact-u128", {ITEM_COUNT / 4}),
    compact_row<u32>("compact-misaligned", {ITEM_COUNT, true}),
    {"zip-map-filter", time_zip_map_filter},
    {"expand-power-law", [](const char* row) { time_expand(row, POWER_LAW); }},
    {"expand-mostly-empty", [](const char* row) { time_expand(row, MOSTLY_EMPTY); }},
    {"gather-power-law", [](const char* row) { time_gather(row, POWER_LAW); }},
    {"gather-mostly-empty", [](const char* row) { time_gather(row, MOSTLY_EMPTY); }},
    {"row-sums-power-law", [](const char* row) { time_row_sums(row, POWER_LAW); }},
    {"row-sums-mostly-empty", [](const char* row) { time_row_sums(row, MOSTLY_EMPTY); }},
};

inline std::vector<Row> size_rows() {
    std::vector<Row> rows;
    const auto add = [&](const std::string& suffix, u64 len) {
        rows.insert(rows.end(), {reduce_row<u32>("reduce" + suffix, {len}), scan_row<u32>("scan" + suffix, {len}),
                                 compact_row<u32>("compact" + suffix, {len}), sort_row("sort" + suffix, {len})});
    };
    for (int power = 10; power <= 32; power += 2) add("@" + std::to_string(power), u64(1) << power);
    for (u64 len : {4864, 6145, 13000, 100000}) add("-of-" + std::to_string(len), len);
    return rows;
}
