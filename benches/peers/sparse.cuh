// cuSPARSE's product of a CSR matrix and a vector, by each of its algorithms.
#pragma once

#include <cusparse.h>

#include "runs.cuh"

inline void check_status(cusparseStatus_t status, const char* file, int line) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + cusparseGetErrorString(status));
    }
}

// Small whole numbers, so that sums of products are exact in any order.
inline DeviceArray<float> small_floats(size_t count) {
    return tabulated(count, [] __device__(u32 index) { return scramble(index) >> 28; });
}

inline void time_sparse_product(const char* row) {
    OutputRows rows = output_rows(32);
    const u32 side = rows.count, entries = rows.items.size();
    DeviceArray<u32> keys = row_keys(rows);
    DeviceArray<u32> columns = tabulated(entries, [side, keys = pointer_to(keys)] __device__(u32 entry) {
        return (keys[entry] - 1 + (scramble(entry) >> 8) % 1024) % side;
    });
    DeviceArray<float> values = small_floats(entries), x = small_floats(side), y(side);

    cusparseHandle_t handle;
    cusparseDnVecDescr_t input, output;
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateDnVec(&input, side, pointer_to(x), CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&output, side, pointer_to(y), CUDA_R_32F));
    const float one = 1, zero = 0;
    for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
        cusparseSpMatDescr_t matrix;
        CHECK(cusparseCreateCsr(&matrix, side, side, entries, pointer_to(rows.offsets), pointer_to(columns),
                                pointer_to(values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                CUDA_R_32F));
        const auto call = [&](auto function, auto last) {
            CHECK(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, input, &zero, output, CUDA_R_32F,
                           algorithm, last));
            return cudaSuccess;
        };
        size_t bytes = 0;
        call(cusparseSpMV_bufferSize, &bytes);
        DeviceArray<unsigned char> scratch(bytes + 1);
        call(cusparseSpMV_preprocess, pointer_to(scratch));
        poison(y);
        const float ms = median_ms([&] { return call(cusparseSpMV, pointer_to(scratch)); });
        report(row, "cuSPARSE", ms, checksum(reinterpret_cast<u32*>(pointer_to(y)), side));
        CHECK(cusparseDestroySpMat(matrix));
    }
    CHECK(cusparseDestroyDnVec(input));
    CHECK(cusparseDestroyDnVec(output));
    CHECK(cusparseDestroy(handle));
}

const std::vector<Row> SPARSE_ROWS = {{"sparse-product", time_sparse_product}};
