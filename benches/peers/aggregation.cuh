// Totals by bin, by hand-written atomics; totals by key, by a sort; and CUB's top-k.
#pragma once

#include <thrust/sort.h>

#include <cub/device/device_segmented_sort.cuh>

#include "everyday.cuh"
#if CUB_VERSION >= 300500
#include <cub/device/device_topk.cuh>
#endif

inline DeviceArray<u32> random_bins(u32 bins, u32 factor = 1) {
    return tabulated(EVERYDAY_COUNT, [=] __device__(u32 index) { return __umulhi(scramble(index), bins) * factor; });
}

template <class T>
DeviceArray<T> random_weights() {
    return tabulated<T>(EVERYDAY_COUNT, [] __device__(u32 index) { return scramble(index + 3) >> 31; });
}

template <class T>
struct alignas(4 * sizeof(T)) Four {
    T of[4];
};

// With shared memory, each block adds into bins of its own first.
template <class T>
__global__ void add_to_bins(const Four<u32>* indices, const Four<T>* weights, u32 private_bins, T* totals) {
    extern __shared__ u32 words[];
    T* own = reinterpret_cast<T*>(words);
    for (u32 bin = threadIdx.x; bin < private_bins; bin += blockDim.x) own[bin] = 0;
    __syncthreads();
    for (u32 at = blockIdx.x * blockDim.x + threadIdx.x; at < EVERYDAY_COUNT / 4; at += gridDim.x * blockDim.x) {
        const Four<u32> bins = indices[at];
        const Four<T> values = weights[at];
        for (int item = 0; item < 4; ++item) {
            if (private_bins > 0) {
                atomicAdd(own + bins.of[item], values.of[item]);
            } else {
                atomicAdd(totals + bins.of[item], values.of[item]);
            }
        }
    }
    __syncthreads();
    for (u32 bin = threadIdx.x; bin < private_bins; bin += blockDim.x) atomicAdd(totals + bin, own[bin]);
}

template <class T>
void time_bins(const char* row, u32 bins) {
    DeviceArray<u32> indices = random_bins(bins);
    DeviceArray<T> weights = random_weights<T>(), totals(bins);
    const u32 private_bins = bins <= 8192 ? bins : 0;
    int multiprocessors = 0;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    const float ms = median_ms([&] {
        CHECK(cudaMemsetAsync(pointer_to(totals), 0, bins * sizeof(T)));
        add_to_bins<<<4 * multiprocessors, 512, private_bins * sizeof(T)>>>(
            reinterpret_cast<Four<u32>*>(pointer_to(indices)), reinterpret_cast<Four<T>*>(pointer_to(weights)),
            private_bins, pointer_to(totals));
        return cudaGetLastError();
    });
    report(row, private_bins > 0 ? "shared atomics" : "atomics", ms, checksum(totals));
}

// These are the calls that Thrust's `sort_by_key` and `reduce_by_key` make, without its copy of the input.
inline void time_groups(const char* row, u32 groups) {
    DeviceArray<u32> keys = random_bins(groups, 2654435761u), weights = random_weights<u32>();
    DeviceArray<u32> sorted(EVERYDAY_COUNT), moved(EVERYDAY_COUNT), distinct(groups), totals(groups), count(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        // The sort needs the more scratch, so it is the one to ask for the size.
        const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted),
                                                                   pointer_to(weights), pointer_to(moved), EVERYDAY_COUNT);
        if (!scratch || status != cudaSuccess) return status;
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, pointer_to(sorted), pointer_to(distinct), pointer_to(moved),
                                              pointer_to(totals), pointer_to(count), cuda::std::plus<>(), EVERYDAY_COUNT);
    });
    report(row, "CUB, sort and reduce", ms, checksum(pointer_to(totals), count[0]));
}

// CUB's results are in no order, and sorting them is not timed. Older versions have no top-k.
inline void time_top(const char* row, int k) {
#if CUB_VERSION >= 300500
    auto scores = tabulated<float>(EVERYDAY_COUNT, [] __device__(u32 index) { return float(scramble(index)); });
    DeviceArray<float> best(k);
    const auto loosely =
        cuda::execution::require(cuda::execution::determinism::not_guaranteed, cuda::execution::output_ordering::unsorted);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceTopK::MaxKeys(scratch, bytes, pointer_to(scores), pointer_to(best), EVERYDAY_COUNT, k,
                                        cuda::std::execution::env{loosely});
    });
    u32* bits = reinterpret_cast<u32*>(pointer_to(best));
    thrust::sort(thrust::device, bits, bits + k, cuda::std::greater<u32>());
    report(row, "CUB", ms, checksum(bits, k));
#endif
}

// CUB has no top-k within rows, so this sorts them. The peer that selects is PyTorch's.
inline void time_top_of_rows(const char* row, int width) {
    const int k = 10, rows = EVERYDAY_COUNT / width;
    auto scores = tabulated<float>(EVERYDAY_COUNT, [] __device__(u32 index) { return float(scramble(index)); });
    auto offsets = tabulated<int>(rows + 1, [=] __device__(int number) { return number * width; });
    DeviceArray<float> sorted(EVERYDAY_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSegmentedSort::SortKeysDescending(scratch, bytes, pointer_to(scores), pointer_to(sorted),
                                                            EVERYDAY_COUNT, rows, pointer_to(offsets), pointer_to(offsets) + 1);
    });
    const u32* bits = reinterpret_cast<u32*>(pointer_to(sorted));
    auto best = tabulated(rows * k, [=] __device__(int index) { return bits[index / k * width + index % k]; });
    report(row, "CUB, sorting", ms, checksum(best));
}

const std::vector<Row> AGGREGATION_ROWS = {
    {"bins-8", [](const char* row) { time_bins<u32>(row, 8); }},
    {"bins-4096", [](const char* row) { time_bins<u32>(row, 4096); }},
    {"float-bins-8", [](const char* row) { time_bins<float>(row, 8); }},
    {"float-bins-4096", [](const char* row) { time_bins<float>(row, 4096); }},
    {"float-bins-million", [](const char* row) { time_bins<float>(row, 1 << 20); }},
    {"groups-6", [](const char* row) { time_groups(row, 6); }},
    {"groups-1000", [](const char* row) { time_groups(row, 1000); }},
    {"groups-million", [](const char* row) { time_groups(row, 1000000); }},
    {"groups-100-million", [](const char* row) { time_groups(row, 100000000); }},
    {"top-10", [](const char* row) { time_top(row, 10); }},
    {"top-100", [](const char* row) { time_top(row, 100); }},
    {"top-10000", [](const char* row) { time_top(row, 10000); }},
    {"top-million", [](const char* row) { time_top(row, 1000000); }},
    {"top-of-rows-64", [](const char* row) { time_top_of_rows(row, 64); }},
    {"top-of-rows-100000", [](const char* row) { time_top_of_rows(row, 100000); }},
};
