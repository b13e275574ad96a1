// Work along the axes of a square matrix of floats.
#pragma once

#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_segmented_reduce.cuh>

#include "everyday.cuh"

constexpr int MATRIX_SIDE = 8192, MATRIX_ENTRIES = MATRIX_SIDE * MATRIX_SIDE;

inline DeviceArray<float> sparse_ones() {
    return tabulated<float>(MATRIX_ENTRIES, [] __device__(u32 index) { return scramble(index) >> 29 == 0; });
}

inline void time_matrix_row_sums(const char* row) {
    DeviceArray<float> matrix = sparse_ones(), sums(MATRIX_SIDE);
    auto starts = tabulated(MATRIX_SIDE + 1, [] __device__(u32 index) { return index * MATRIX_SIDE; });
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, pointer_to(matrix), pointer_to(sums), MATRIX_SIDE,
                                               pointer_to(starts), pointer_to(starts) + 1);
    });
    report(row, "CUB", ms, checksum(sums));
}

constexpr int BAND_ROWS = 128;

__global__ void sum_columns(const float* matrix, float* sums) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 8
    for (int row = 0; row < BAND_ROWS; ++row) sum += matrix[(blockIdx.y * BAND_ROWS + row) * MATRIX_SIDE + column];
    atomicAdd(sums + column, sum);
}

inline void time_column_sums(const char* row) {
    DeviceArray<float> matrix = sparse_ones(), sums(MATRIX_SIDE);
    const float ms = median_ms([&] {
        CHECK(cudaMemsetAsync(pointer_to(sums), 0, MATRIX_SIDE * sizeof(float)));
        sum_columns<<<dim3(MATRIX_SIDE / 256, MATRIX_SIDE / BAND_ROWS), 256>>>(pointer_to(matrix), pointer_to(sums));
        return cudaGetLastError();
    });
    report(row, "banded kernel", ms, checksum(sums));
}

__global__ void transpose_tiles(const float* from, float* to) {
    __shared__ float tile[32][33];
    const int top = 32 * blockIdx.y, left = 32 * blockIdx.x;
    for (int row = threadIdx.y; row < 32; row += 4) tile[row][threadIdx.x] = from[(top + row) * MATRIX_SIDE + left + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 4) to[(left + row) * MATRIX_SIDE + top + threadIdx.x] = tile[threadIdx.x][row];
}

inline cudaError_t transpose(DeviceArray<float>& from, DeviceArray<float>& to) {
    transpose_tiles<<<dim3(MATRIX_SIDE / 32, MATRIX_SIDE / 32), dim3(32, 4)>>>(pointer_to(from), pointer_to(to));
    return cudaGetLastError();
}

inline void time_transpose(const char* row) {
    DeviceArray<float> matrix = sparse_ones(), transposed(MATRIX_ENTRIES);
    const float ms = median_ms([&] { return transpose(matrix, transposed); });
    report(row, "tiled kernel", ms, checksum(transposed));
}

struct RowOf {
    __host__ __device__ int operator()(int position) const { return position / MATRIX_SIDE; }
};

// As in Thrust's own example, each axis is a scan by key and a transposition, though here that is tiled.
inline void time_summed_areas(const char* row) {
    DeviceArray<float> matrix = sparse_ones(), scanned(MATRIX_ENTRIES), areas(MATRIX_ENTRIES);
    const auto rows = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), RowOf{});
    const float ms = thrust_median_ms(1 << 26, [&](auto policy) {
        for (float* input : {pointer_to(matrix), pointer_to(areas)}) {
            thrust::inclusive_scan_by_key(policy, rows, rows + MATRIX_ENTRIES, input, pointer_to(scanned));
            CHECK(transpose(scanned, areas));
        }
    });
    report(row, "Thrust", ms, checksum(areas));
}

const std::vector<Row> MATRIX_ROWS = {
    {"matrix-row-sums", time_matrix_row_sums},
    {"matrix-column-sums", time_column_sums},
    {"summed-areas", time_summed_areas},
    {"transpose", time_transpose},
};
