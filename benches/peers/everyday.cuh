// CUB and Thrust on calls as a new user writes them. Floats are small whole numbers, so their sums are exact.
#pragma once

#include <thrust/copy.h>
#include <thrust/find.h>
#include <thrust/scatter.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#if CUB_VERSION >= 300500
#include <cub/device/device_find.cuh>
#endif

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

inline DeviceArray<u32> scrambled(size_t count) {
    return tabulated(count, [] __device__(u32 index) { return scramble(index); });
}

struct Hits {
    __host__ __device__ u64 operator()(u32 seed) const {
        u32 state = scramble(seed);
        const auto next = [&] { return (state = state * 1664525u + 1013904223u) >> 17; };
        u64 hits = 0;
        for (int sample = 0; sample < 10000; ++sample) {
            const u32 x = next(), y = next();
            hits += x * x + y * y < 1u << 30;
        }
        return hits;
    }
};

inline void time_costly_sum(const char* row) {
    const thrust::counting_iterator<u32> seeds(0);
    u64 sum = 0;
    const float ms = thrust_median_ms(1 << 20, [&](auto policy) {
        sum = thrust::transform_reduce(policy, seeds, seeds + 30000, Hits{}, u64(0), cuda::std::plus<u64>());
    });
    report(row, "Thrust", ms, checksum_on_host({sum}));
}

struct Dilation {
    const u32* image;
    int side;

    __device__ u32 operator()(int at) const {
        u32 greatest = 0;
        for (const int down : {-side, 0, side}) {
            for (int across = -1; across <= 1; ++across) {
                if (u32(at + down + across) < u32(side * side)) greatest = max(greatest, image[at + down + across]);
            }
        }
        return greatest;
    }
};

inline void time_stencil(const char* row) {
    constexpr int SIDE = 4096;
    DeviceArray<u32> image = scrambled(SIDE * SIDE), output(SIDE * SIDE);
    const float ms = thrust_median_ms(1, [&](auto policy) {
        thrust::tabulate(policy, output.begin(), output.end(), Dilation{pointer_to(image), SIDE});
    });
    report(row, "Thrust", ms, checksum(output));
}

template <int N>
struct Sums {
    double of[N];

    __host__ __device__ Sums operator+(Sums other) const {
        for (int index = 0; index < N; ++index) other.of[index] += of[index];
        return other;
    }
};

struct Powers {
    __host__ __device__ Sums<5> operator()(double x) const { return {{1, x, x * x, x * x * x, x * x * x * x}}; }
};

struct InItsGroup {
    __host__ __device__ Sums<36> operator()(u32 item) const {
        Sums<36> sums;
        for (u32 cell = 0; cell < 36; ++cell) sums.of[cell] = cell / 6 == item % 6 ? item >> (8 + 4 * (cell % 6)) & 15 : 0;
        return sums;
    }
};

template <int N, class T, class Terms>
void time_sums(const char* row, DeviceArray<T> items, Terms terms) {
    DeviceArray<Sums<N>> total(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, pointer_to(items), pointer_to(total), int(items.size()),
                                                  cuda::std::plus<>(), terms, Sums<N>{});
    });
    report(row, "CUB", ms, checksum(reinterpret_cast<double*>(pointer_to(total)), N));
}

inline void time_moments(const char* row) {
    const auto item = [] __device__(u32 index) { return float(scramble(index) >> 28); };
    time_sums<5>(row, tabulated<float>(EVERYDAY_COUNT, item), Powers{});
}

struct Record100 {
    u32 words[25];
};

struct StartsLow {
    __device__ bool operator()(const Record100& record) const { return record.words[0] < 1u << 31; }
};

inline void time_wide_filter(const char* row) {
    constexpr int COUNT = 1 << 23;
    DeviceArray<u32> words = scrambled(25 * COUNT), output(25 * COUNT);
    auto *from = reinterpret_cast<Record100*>(pointer_to(words)), *to = reinterpret_cast<Record100*>(pointer_to(output));
    size_t kept = 0;
    const float ms = thrust_median_ms(1 << 28, [&](auto policy) {
        kept = thrust::copy_if(policy, from, from + COUNT, to, StartsLow{}) - to;
    });
    report(row, "Thrust", ms, checksum(pointer_to(output), 25 * kept));
}

inline void time_wide_keys(const char* row) {
    constexpr int COUNT = EVERYDAY_COUNT / 2;
    auto keys = tabulated<u64>(COUNT, [] __device__(u32 index) { return index / 10; });
    auto values = tabulated<double>(COUNT, [] __device__(u32 index) { return scramble(index) >> 28; });
    DeviceArray<u64> firsts(COUNT / 10), runs(1);
    DeviceArray<double> sums(COUNT / 10);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, pointer_to(keys), pointer_to(firsts), pointer_to(values),
                                              pointer_to(sums), pointer_to(runs), cuda::std::plus<>(), COUNT);
    });
    report(row, "CUB", ms, checksum(sums));
}

inline void time_position_of_min(const char* row) {
    auto items = tabulated<float>(EVERYDAY_COUNT, [] __device__(u32 index) { return scramble(index + 1) >> 8; });
    DeviceArray<float> least(1);
    DeviceArray<cuda::std::int64_t> position(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ArgMin(scratch, bytes, pointer_to(items), pointer_to(least), pointer_to(position),
                                         EVERYDAY_COUNT);
    });
    report(row, "CUB", ms, checksum(position));
}

struct Equals {
    u32 wanted;

    __device__ bool operator()(u32 item) const { return item == wanted; }
};

inline void time_early_position(const char* row) {
    DeviceArray<u32> items = scrambled(EVERYDAY_COUNT);
    const Equals is_wanted{scramble(EVERYDAY_COUNT / 100)};
#if CUB_VERSION >= 300500
    DeviceArray<int> position(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceFind::FindIf(scratch, bytes, pointer_to(items), pointer_to(position), is_wanted, EVERYDAY_COUNT);
    });
    report(row, "CUB", ms, checksum(position));
#else
    u64 position = 0;
    const float ms = thrust_median_ms(1 << 24, [&](auto policy) {
        position = thrust::find_if(policy, items.begin(), items.end(), is_wanted) - items.begin();
    });
    report(row, "Thrust", ms, checksum_on_host({position}));
#endif
}

inline void time_scatter(const char* row) {
    auto indices = tabulated(EVERYDAY_COUNT, [] __device__(u64 index) { return u32(index * 2654435761u % EVERYDAY_COUNT); });
    DeviceArray<u32> values = scrambled(EVERYDAY_COUNT), output(EVERYDAY_COUNT);
    const float ms = thrust_median_ms(1, [&](auto policy) {
        thrust::scatter(policy, values.begin(), values.end(), indices.begin(), output.begin());
    });
    report(row, "Thrust", ms, checksum(output));
}

// CUB is given the keys in an array of their own, for nothing.
inline void time_record_sort(const char* row) {
    constexpr int COUNT = EVERYDAY_COUNT / 4;
    DeviceArray<u32> keys = tabulated(COUNT, [] __device__(u32 index) { return scramble(4 * index); });
    DeviceArray<u32> words = scrambled(4 * COUNT), sorted_keys(COUNT), sorted(4 * COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted_keys),
                                               reinterpret_cast<uint4*>(pointer_to(words)),
                                               reinterpret_cast<uint4*>(pointer_to(sorted)), COUNT);
    });
    report(row, "CUB", ms, checksum(sorted));
}

inline void time_low_key_sort(const char* row) {
    DeviceArray<u32> keys = tabulated(EVERYDAY_COUNT, [] __device__(u32 index) { return scramble(index) >> 20; });
    DeviceArray<u32> sorted(EVERYDAY_COUNT);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, pointer_to(keys), pointer_to(sorted), EVERYDAY_COUNT, 0, 12);
    });
    report(row, "CUB, told the bits", ms, checksum(sorted));
}

inline void time_argsort(const char* row) {
    DeviceArray<u32> keys = scrambled(EVERYDAY_COUNT), sorted(EVERYDAY_COUNT), order(EVERYDAY_COUNT);
    DeviceArray<u32> positions = tabulated(EVERYDAY_COUNT, [] __device__(u32 index) { return index; });
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted), pointer_to(positions),
                                               pointer_to(order), EVERYDAY_COUNT);
    });
    report(row, "CUB", ms, checksum(order));
}

const std::vector<Row> EVERYDAY_ROWS = {
    {"costly-sum", time_costly_sum},
    {"stencil", time_stencil},
    {"moments", time_moments},
    {"reduce-288-bytes", [](const char* row) { time_sums<36>(row, scrambled(60000000), InItsGroup{}); }},
    {"filter-100-bytes", time_wide_filter},
    {"reduce-by-key-u64", time_wide_keys},
    {"position-of-min", time_position_of_min},
    {"position-early", time_early_position},
    {"scatter", time_scatter},
    {"sort-records", time_record_sort},
    {"sort-12-bits", time_low_key_sort},
    {"argsort", time_argsort},
};
