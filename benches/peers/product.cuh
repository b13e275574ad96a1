// The jagged product as one would write it by hand, with a fixed number of threads for each output row.
#pragma once

#include <cmath>
#include <string>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

constexpr u32 PRODUCT_BLOCK_THREADS = 256;

// A and B have `side` rows each, and B's values follow A's in `values`.
template <u32 THREADS_PER_ROW>
__global__ void join_rows(const u32* values, const u32* a_offsets, const u32* b_offsets, u32 side, u64* out_offsets,
                          u32* out_values) {
    const u64 thread = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const u32 out_row = thread / THREADS_PER_ROW;
    const u32 rank = thread % THREADS_PER_ROW;
    if (out_row >= side * side) return;

    const u32 a_row = out_row / side;
    const u32 b_row = out_row % side;
    const u32 a_length = a_offsets[a_row + 1] - a_offsets[a_row];
    const u32 length = a_length + b_offsets[b_row + 1] - b_offsets[b_row];

    // Offsets need no scan. Each earlier row of A has met all of B, and this one has met the earlier rows of B.
    const u64 out_start =
        u64(a_offsets[a_row]) * side + u64(a_row) * b_offsets[side] + u64(b_row) * a_length + b_offsets[b_row];
    if (rank == 0) out_offsets[out_row] = out_start;

    for (u32 item = rank; item < length; item += THREADS_PER_ROW) {
        out_values[out_start + item] = item < a_length ? values[a_offsets[a_row] + item]
                                                       : values[a_offsets[side] + b_offsets[b_row] + item - a_length];
    }
}

struct ProductShape {
    u32 mean;     // The mean length of an input row.
    bool skewed;  // Whether that mean comes from a few long rows among many short ones.

    // As many rows in each input as give about ITEM_COUNT items of output.
    u32 side() const { return u32(std::sqrt(ITEM_COUNT / (2.0 * mean))); }
};

constexpr ProductShape even_rows(u32 mean) { return {mean, false}; }

constexpr ProductShape SKEWED_ROWS{24, true};

// The row offsets of input 0 (A) or 1 (B).
inline DeviceArray<u32> product_input(ProductShape shape, u32 input) {
    return offsets_of(tabulated(shape.side(), [shape, input] __device__(u32 row) -> u32 {
        const u32 seed = 2 * row + input;
        if (!shape.skewed) return random_length(seed, shape.mean);
        return row % 1024 == 5 ? 22528 : random_length(seed, 2);
    }));
}

struct ProductWorkload {
    u32 side;
    DeviceArray<u32> values, a_offsets, b_offsets, out_values;
    DeviceArray<u64> out_offsets;

    explicit ProductWorkload(ProductShape shape)
        : side(shape.side()),
          values(scrambled_items()),
          a_offsets(product_input(shape, 0)),
          b_offsets(product_input(shape, 1)),
          out_values((u64(u32(a_offsets.back())) + u32(b_offsets.back())) * side),
          out_offsets(u64(side) * side) {}
};

template <u32 THREADS_PER_ROW>
void time_join_rows(const char* row, ProductWorkload& work) {
    poison(work.out_values);
    poison(work.out_offsets);
    const u64 threads = work.out_offsets.size() * THREADS_PER_ROW;
    const u32 blocks = (threads + PRODUCT_BLOCK_THREADS - 1) / PRODUCT_BLOCK_THREADS;
    const float ms = median_ms([&] {
        join_rows<THREADS_PER_ROW><<<blocks, PRODUCT_BLOCK_THREADS>>>(
            pointer_to(work.values), pointer_to(work.a_offsets), pointer_to(work.b_offsets), work.side,
            pointer_to(work.out_offsets), pointer_to(work.out_values));
        return cudaGetLastError();
    });
    const std::string peer = std::to_string(THREADS_PER_ROW) + (THREADS_PER_ROW == 1 ? " thread" : " threads");
    report(row, peer + " a row", ms, checksum(work.out_values));
}

inline void time_product(const char* row, ProductShape shape) {
    ProductWorkload work(shape);
    time_join_rows<1>(row, work);
    time_join_rows<4>(row, work);
    time_join_rows<32>(row, work);
    // A block for each row of about four items is no contender, and takes long to time.
    if (shape.mean > 2) time_join_rows<256>(row, work);
}
