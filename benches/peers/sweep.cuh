// CUB and Thrust on the cells of the sweep. Where there are two good ways, both are timed, and the quicker counts.
#pragma once

#include <thrust/gather.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/cub.cuh>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

namespace sweep {

constexpr size_t BYTES = 1 << 28;
constexpr int RUN = 10;

// It is aligned as far as its size allows, so that it moves in the widest loads.
template <class W, int N>
struct alignas(sizeof(W) * N % 16 == 0 ? 16 : sizeof(W)) Fields {
    W of[N];
};

struct Plus {
    template <class W, int N>
    __host__ __device__ Fields<W, N> operator()(Fields<W, N> left, const Fields<W, N>& right) const {
        for (int field = 0; field < N; ++field) left.of[field] += right.of[field];
        return left;
    }
};

struct Doubled {
    template <class T>
    __host__ __device__ T operator()(const T& item) const { return Plus{}(item, item); }
};

struct IsBelow {
    u32 limit;

    template <class T>
    __host__ __device__ bool operator()(const T& item) const { return (u32(item.of[0]) & 0xFF) < limit; }
};

struct Stirred {
    u32 rounds;

    __host__ __device__ u32 operator()(u32 word) const {
        for (u32 round = 0; round < rounds; ++round) word = (word ^ word >> 15) * 2246822519u;
        return word;
    }
};

template <class K>
struct RunKey {
    u32 len;

    __host__ __device__ K operator()(u32 index) const { return K(index / len); }
};

struct RowStart {
    int len, end;

    __host__ __device__ int operator()(int row) const { return row * len < end ? row * len : end; }
};

struct RandomBelow {
    u64 bound;

    __host__ __device__ u32 operator()(u32 index) const { return scramble(index) % bound; }
};

inline DeviceArray<u32> scrambled(size_t count) { return tabulated(count, RandomBelow{1ull << 32}); }

// As many items as fill BYTES if each comes with `beside` bytes more, and room for as many results.
template <class T>
struct Cell {
    explicit Cell(size_t beside = 0) : len(BYTES / (sizeof(T) + beside)) {}

    DeviceArray<u32> words = scrambled(BYTES / 4), results = DeviceArray<u32>(BYTES / 4);
    T* in = reinterpret_cast<T*>(pointer_to(words));
    T* out = reinterpret_cast<T*>(pointer_to(results));
    int len;

    // The checksum is of the results' whole 64-bit words, or else of their few bytes.
    void finish(const char* row, const char* peer, float ms, size_t count) {
        const size_t bytes = count * sizeof(T);
        report(row, peer, ms,
               bytes < 8 ? checksum(reinterpret_cast<unsigned char*>(out), bytes) : checksum(reinterpret_cast<u64*>(out), bytes / 8));
        poison(results);
    }
};

template <class T, class F>
void time_map(const char* row, F transform, size_t beside) {
    Cell<T> cell(beside);
    const float ms = median_ms([&] { return cub::DeviceTransform::Transform(cell.in, cell.out, cell.len, transform); });
    cell.finish(row, "CUB", ms, cell.len);
}

template <class T>
void time_reduce(const char* row) {
    Cell<T> cell;
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Reduce(scratch, bytes, cell.in, cell.out, cell.len, Plus{}, T{});
    });
    cell.finish(row, "CUB", ms, 1);
}

inline void time_heavy_reduce(const char* row, u32 rounds) {
    Cell<u32> cell(rounds / 4);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, cell.in, cell.out, cell.len, cuda::std::plus<>(), Stirred{rounds}, 0u);
    });
    cell.finish(row, "CUB", ms, 1);
}

template <class T>
void time_scan(const char* row) {
    Cell<T> cell;
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, cell.in, cell.out, Plus{}, cell.len);
    });
    cell.finish(row, "CUB", ms, cell.len);
}

template <class T>
void time_filter(const char* row, u32 limit) {
    Cell<T> cell;
    DeviceArray<int> count(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, cell.in, cell.out, pointer_to(count), cell.len, IsBelow{limit});
    });
    cell.finish(row, "CUB", ms, count[0]);
}

template <class T>
void time_gather(const char* row) {
    Cell<T> cell(4);
    auto indices = tabulated(cell.len, RandomBelow{u64(cell.len)});
    const float ms = thrust_median_ms(1, [&](auto policy) {
        thrust::gather(policy, pointer_to(indices), pointer_to(indices) + cell.len, cell.in, cell.out);
    });
    cell.finish(row, "Thrust", ms, cell.len);
}

template <class T>
void time_sort_values(const char* row) {
    Cell<T> cell(4);
    DeviceArray<u32> keys = scrambled(cell.len), sorted(cell.len), order(cell.len);
    if constexpr (sizeof(T) <= 16) {
        const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
            return cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted), cell.in, cell.out, cell.len);
        });
        cell.finish(row, "CUB", ms, cell.len);
    }
    auto positions = tabulated(cell.len, RunKey<u32>{1});
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, bytes, pointer_to(keys), pointer_to(sorted),
                                                                   pointer_to(positions), pointer_to(order), cell.len);
        if (scratch) thrust::gather(thrust::cuda::par_nosync, pointer_to(order), pointer_to(order) + cell.len, cell.in, cell.out);
        return status;
    });
    cell.finish(row, "CUB, and a gather", ms, cell.len);
}

template <class K>
void time_sort_keys(const char* row) {
    Cell<K> cell;
    const float ms = cub_median_ms(
        [&](void* scratch, size_t& bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, cell.in, cell.out, cell.len); });
    cell.finish(row, "CUB", ms, cell.len);
}

template <class K, class T, class Operator>
void time_reduce_by_key(const char* row) {
    Cell<T> cell(sizeof(K));
    DeviceArray<K> keys = tabulated<K>(cell.len, RunKey<K>{RUN}), firsts(cell.len / RUN + 1);
    DeviceArray<int> count(1);
    const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, pointer_to(keys), pointer_to(firsts), cell.in, cell.out,
                                              pointer_to(count), Operator{}, cell.len);
    });
    cell.finish(row, "CUB", ms, count[0]);
}

template <class T>
__global__ void total_each_row(const T* items, const int* offsets, int rows, T* totals) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    T total{};
    for (int at = offsets[row]; at < offsets[row + 1]; ++at) total = Plus{}(total, items[at]);
    totals[row] = total;
}

// CUB gives each row a block, so short rows go to a kernel that gives each a thread.
template <class T>
void time_row_totals(const char* row, int len) {
    Cell<T> cell;
    const int rows = (cell.len + len - 1) / len;
    auto offsets = tabulated<int>(rows + 1, RowStart{len, cell.len});
    if (len >= 64) {
        const float ms = cub_median_ms([&](void* scratch, size_t& bytes) {
            return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, cell.in, cell.out, rows, pointer_to(offsets),
                                                      pointer_to(offsets) + 1, Plus{}, T{});
        });
        cell.finish(row, "CUB", ms, rows);
    }
    if (len <= 64) {
        const float ms = median_ms([&] {
            total_each_row<<<rows / 256 + 1, 256>>>(cell.in, pointer_to(offsets), rows, cell.out);
            return cudaGetLastError();
        });
        cell.finish(row, "a thread for each row", ms, rows);
    }
}

template <class T>
void add_item_cells(std::vector<Row>& rows) {
    const std::string size = "/" + std::to_string(sizeof(T)) + "B";
    rows.insert(rows.end(), {
        {"map" + size, [](const char* row) { time_map<T>(row, Doubled{}, 0); }},
        {"reduce" + size, time_reduce<T>},
        {"scan" + size, time_scan<T>},
        {"filter" + size, [](const char* row) { time_filter<T>(row, 128); }},
        {"gather" + size, time_gather<T>},
        {"sort-values" + size, time_sort_values<T>},
        {"reduce-by-key" + size, time_reduce_by_key<u32, T, Plus>},
        {"row-totals" + size, [](const char* row) { time_row_totals<T>(row, RUN); }},
    });
}

template <class K>
void add_key_cells(std::vector<Row>& rows) {
    const std::string size = "/" + std::to_string(sizeof(K)) + "B";
    rows.push_back({"sort-keys" + size, time_sort_keys<K>});
    rows.push_back({"run-keys" + size, time_reduce_by_key<K, u32, cuda::std::plus<>>});
}

template <class Time>
void add_number_cells(std::vector<Row>& rows, const std::string& name, std::vector<int> numbers, Time time) {
    for (int number : numbers) rows.push_back({name + "/" + std::to_string(number), [=](const char* row) { time(row, number); }});
}

template <class... Items, class... Keys>
std::vector<Row> rows_of(Keys...) {
    std::vector<Row> rows;
    (add_item_cells<Items>(rows), ...);
    (add_key_cells<Keys>(rows), ...);
    add_number_cells(rows, "row-length", {1, 4, 64, 1024, 1 << 20}, time_row_totals<Fields<u32, 1>>);
    add_number_cells(rows, "kept-of-256", {1, 26, 230, 255}, time_filter<Fields<u32, 1>>);
    add_number_cells(rows, "map-rounds", {1, 16, 256},
                     [](const char* row, u32 rounds) { time_map<u32>(row, Stirred{rounds}, rounds / 4); });
    add_number_cells(rows, "reduce-rounds", {1, 16, 256}, time_heavy_reduce);
    return rows;
}

}  // namespace sweep

inline std::vector<Row> sweep_rows() {
    using sweep::Fields;
    using u8 = std::uint8_t;
    using u16 = std::uint16_t;
    return sweep::rows_of<Fields<u8, 1>, Fields<u16, 1>, Fields<u8, 3>, Fields<u32, 1>, Fields<u64, 1>, Fields<u32, 3>,
                          Fields<u64, 2>, Fields<u32, 7>, Fields<u64, 8>, Fields<u64, 16>>(u8{}, u16{}, u32{}, u64{});
}
