// Work that fills rows of uneven length, by CUB's batched copies: expand and segmented gather.
#pragma once

#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_copy.cuh>
#include <cub/device/device_memcpy.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

// How the lengths of rows are drawn. A mean alone spreads them evenly around it.
struct Shape {
    enum Kind { EVEN, POWER_LAW, MOSTLY_EMPTY } kind = EVEN;
    u32 mean, longest;

    Shape(u32 mean) : mean(mean), longest(2 * mean) {}
    Shape(Kind kind, u32 mean, u32 longest) : kind(kind), mean(mean), longest(longest) {}

    __device__ u32 length(u32 row) const {
        if (kind == POWER_LAW) return longest / (1 + (scramble(row) >> 12));
        return kind == MOSTLY_EMPTY && scramble(row + 1) >> 26 != 0 ? 0 : random_length(row, longest / 2);
    }
};

// A poisoned output of about ITEM_COUNT items, in rows of a given shape.
struct OutputRows {
    int count;
    DeviceArray<u32> lengths, offsets, items;
};

inline OutputRows output_rows(Shape shape) {
    OutputRows rows;
    rows.count = ITEM_COUNT / shape.mean;
    rows.lengths = tabulated(rows.count, [shape] __device__(u32 row) { return shape.length(row); });
    rows.offsets = offsets_of(rows.lengths);
    rows.items.resize(u32(rows.offsets.back()));
    poison(rows.items);
    return rows;
}

// CUB takes a batch as iterators over its rows. Computing their values spares it from reading arrays of pointers.
template <class Function>
auto per_row(Function function) {
    return thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), function);
}

struct RowStart {
    u32* items;
    u32* starts;

    __host__ __device__ u32* operator()(u32 row) const { return items + starts[row]; }
};

struct RowBytes {
    u32* lengths;

    __host__ __device__ u32 operator()(u32 row) const { return lengths[row] * u32(sizeof(u32)); }
};

struct RepeatedItem {
    u32* items;

    __host__ __device__ thrust::constant_iterator<u32> operator()(u32 row) const {
        return thrust::constant_iterator<u32>(items[row]);
    }
};

// Row i repeats input item i.
inline void time_expand(const char* row, Shape shape) {
    DeviceArray<u32> input = scrambled_items();
    OutputRows rows = output_rows(shape);
    const auto sources = per_row(RepeatedItem{pointer_to(input)});
    const auto targets = per_row(RowStart{pointer_to(rows.items), pointer_to(rows.offsets)});
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceCopy::Batched(scratch, bytes, sources, targets, pointer_to(rows.lengths), rows.count);
    });
    report(row, "CUB", ms, checksum(rows.items));
}

// Each row copies a run of the input, from a random start that leaves room for the longest row.
inline void time_gather(const char* row, Shape shape) {
    DeviceArray<u32> input = scrambled_items();
    OutputRows rows = output_rows(shape);
    DeviceArray<u32> starts =
        tabulated(rows.count, [shape] __device__(u32 row) { return scramble(row + 7) % (ITEM_COUNT - shape.longest); });
    const auto sources = per_row(RowStart{pointer_to(input), pointer_to(starts)});
    const auto targets = per_row(RowStart{pointer_to(rows.items), pointer_to(rows.offsets)});
    const auto sizes = per_row(RowBytes{pointer_to(rows.lengths)});
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceMemcpy::Batched(scratch, bytes, sources, targets, sizes, rows.count);
    });
    report(row, "CUB", ms, checksum(rows.items));
}
