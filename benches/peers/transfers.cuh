// The runtime's copies to and from ordinary, pageable host memory.
#pragma once

#include <vector>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

// The matrix is row-major, of this order, and holds 8-byte items.
constexpr size_t MATRIX_ORDER = 8192;
constexpr size_t MATRIX_COLUMN = 3;

template <class T>
std::vector<T> scrambled_on_host(size_t first, size_t count) {
    std::vector<T> items(count);
    for (size_t index = 0; index < count; ++index) items[index] = scramble(first + index);
    return items;
}

template <class T>
u64 checksum_on_host(const std::vector<T>& items) {
    DeviceArray<T> copy(items.begin(), items.end());
    return checksum(copy);
}

inline void time_upload(const char* row) {
    const std::vector<u32> host = scrambled_on_host<u32>(0, ITEM_COUNT);
    DeviceArray<u32> items(ITEM_COUNT);
    const float ms = median_ms(
        [&] { return cudaMemcpy(pointer_to(items), host.data(), host.size() * sizeof(u32), cudaMemcpyHostToDevice); });
    report(row, "cudaMemcpy", ms, checksum(items));
}

inline void time_download(const char* row) {
    std::vector<u32> host(ITEM_COUNT, 1);
    DeviceArray<u32> items = scrambled_items();
    const float ms = median_ms(
        [&] { return cudaMemcpy(host.data(), pointer_to(items), host.size() * sizeof(u32), cudaMemcpyDeviceToHost); });
    report(row, "cudaMemcpy", ms, checksum_on_host(host));
}

inline void time_column_up(const char* row) {
    const std::vector<u64> matrix = scrambled_on_host<u64>(0, MATRIX_ORDER * MATRIX_ORDER);
    DeviceArray<u64> column(MATRIX_ORDER);
    const float ms = median_ms([&] {
        return cudaMemcpy2D(pointer_to(column), sizeof(u64), &matrix[MATRIX_COLUMN], MATRIX_ORDER * sizeof(u64),
                            sizeof(u64), MATRIX_ORDER, cudaMemcpyHostToDevice);
    });
    report(row, "cudaMemcpy2D", ms, checksum(column));
}

// The checksum is of the whole matrix, and so shows that nothing else was touched.
inline void time_column_down(const char* row) {
    std::vector<u64> matrix = scrambled_on_host<u64>(0, MATRIX_ORDER * MATRIX_ORDER);
    const std::vector<u64> values = scrambled_on_host<u64>(matrix.size(), MATRIX_ORDER);
    DeviceArray<u64> column(values.begin(), values.end());
    const float ms = median_ms([&] {
        return cudaMemcpy2D(&matrix[MATRIX_COLUMN], MATRIX_ORDER * sizeof(u64), pointer_to(column), sizeof(u64),
                            sizeof(u64), MATRIX_ORDER, cudaMemcpyDeviceToHost);
    });
    report(row, "cudaMemcpy2D", ms, checksum_on_host(matrix));
}

const std::vector<Row> TRANSFER_ROWS = {
    {"upload", time_upload},
    {"download", time_download},
    {"column-up", time_column_up},
    {"column-down", time_column_down},
};
