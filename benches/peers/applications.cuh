// The examples' whole programs in Thrust, on the same generated input.
#pragma once

#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "everyday.cuh"

using u8 = std::uint8_t;

__device__ inline u32 draw(u32 row, u32 field, u32 bound) {
    u32 bits = (row + field * 0x9E3779B9u) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 15) * 0xC2B2AE35u;
    return __umulhi(bits ^ bits >> 16, bound);
}

constexpr int LINE_ITEMS = 60000000;

__device__ inline u32 ship_date_of(u32 row) { return draw(row / 4, 2, 2406) + 1 + draw(row, 4, 121); }

struct OrderColumns {
    const u32 *order, *ship_date, *customer, *order_date;
    const double *quantity, *price, *discount, *tax;
    const u8 *return_flag, *status, *segment;
};

struct OrderTables {
    DeviceArray<u32> order, ship_date, customer, order_date;
    DeviceArray<double> quantity, price, discount, tax;
    DeviceArray<u8> return_flag, status, segment;

    OrderColumns columns() {
        return {pointer_to(order),    pointer_to(ship_date), pointer_to(customer), pointer_to(order_date),
                pointer_to(quantity), pointer_to(price),     pointer_to(discount), pointer_to(tax),
                pointer_to(return_flag), pointer_to(status), pointer_to(segment)};
    }
};

inline OrderTables order_tables() {
    return {
        tabulated(LINE_ITEMS, [] __device__(u32 row) { return row / 4; }),
        tabulated(LINE_ITEMS, [] __device__(u32 row) { return ship_date_of(row); }),
        tabulated(LINE_ITEMS / 4, [] __device__(u32 row) { return draw(row, 1, LINE_ITEMS / 40); }),
        tabulated(LINE_ITEMS / 4, [] __device__(u32 row) { return draw(row, 2, 2406); }),
        tabulated<double>(LINE_ITEMS, [] __device__(u32 row) { return 1 + draw(row, 3, 50); }),
        tabulated<double>(LINE_ITEMS, [] __device__(u32 row) { return (1 + draw(row, 3, 50)) * (90000 + draw(row, 6, 120000)) / 100.0; }),
        tabulated<double>(LINE_ITEMS, [] __device__(u32 row) { return draw(row, 7, 11) / 100.0; }),
        tabulated<double>(LINE_ITEMS, [] __device__(u32 row) { return draw(row, 8, 9) / 100.0; }),
        tabulated<u8>(LINE_ITEMS, [] __device__(u32 row) {
            return ship_date_of(row) + 1 + draw(row, 5, 30) > 1263 ? 'N' : draw(row, 9, 2) ? 'R' : 'A';
        }),
        tabulated<u8>(LINE_ITEMS, [] __device__(u32 row) { return ship_date_of(row) > 1263 ? 'O' : 'F'; }),
        tabulated<u8>(LINE_ITEMS / 40, [] __device__(u32 row) { return draw(row, 0, 5); }),
    };
}

// It knows that there are at most six groups, and keeps the sums of them all in registers, which beats a sort.
struct PricingTerms {
    OrderColumns table;

    __host__ __device__ Sums<36> operator()(int row) const {
        const u8 flag = table.return_flag[row];
        const int group = table.ship_date[row] > 2436 ? -1 : 2 * (flag == 'A' ? 0 : flag == 'N' ? 1 : 2) + (table.status[row] == 'O');
        const double price = table.price[row], discount = table.discount[row], discounted = price * (1 - discount);
        const double terms[6] = {table.quantity[row], price, discounted, discounted * (1 + table.tax[row]), discount, 1};
        Sums<36> sums;
        for (int cell = 0; cell < 36; ++cell) sums.of[cell] = cell / 6 == group ? terms[cell % 6] : 0;
        return sums;
    }
};

inline void time_pricing_summary(const char* row) {
    OrderTables tables = order_tables();
    const thrust::counting_iterator<int> rows(0);
    Sums<36> sums{};
    const float ms = thrust_median_ms(1 << 26, [&](auto policy) {
        sums = thrust::transform_reduce(policy, rows, rows + LINE_ITEMS, PricingTerms{tables.columns()}, Sums<36>{}, cuda::std::plus<>());
    });
    std::vector<u64> exact;
    for (const double* group = sums.of; group < sums.of + 36; group += 6) {
        if (group[5] > 0) exact.insert(exact.end(), {u64(group[0]), u64(group[3] / group[5]), u64(group[5])});
    }
    report(row, "Thrust", ms, checksum_on_host(exact));
}

struct IsUnshipped {
    OrderColumns table;

    __device__ bool operator()(int row) const {
        if (table.ship_date[row] <= 1169) return false;
        const u32 order = table.order[row];
        return table.order_date[order] < 1169 && table.segment[table.customer[order]] == 1;
    }
};

struct Revenue {
    OrderColumns table;

    __host__ __device__ double operator()(int row) const { return table.price[row] * (1 - table.discount[row]); }
};

// It knows that the items of an order lie together, so it need not sort them.
inline void time_shipping_priority(const char* row) {
    OrderTables tables = order_tables();
    const thrust::counting_iterator<int> rows(0);
    DeviceArray<int> kept(LINE_ITEMS);
    DeviceArray<u32> orders(LINE_ITEMS / 4);
    DeviceArray<double> revenues(LINE_ITEMS / 4);
    u32 best[10];
    double greatest[10];
    const float ms = thrust_median_ms(1 << 28, [&](auto policy) {
        const auto end = thrust::copy_if(policy, rows, rows + LINE_ITEMS, kept.begin(), IsUnshipped{tables.columns()});
        const auto keys = thrust::make_permutation_iterator(tables.order.begin(), kept.begin());
        const auto values = thrust::make_transform_iterator(kept.begin(), Revenue{tables.columns()});
        const auto ends = thrust::reduce_by_key(policy, keys, keys + (end - kept.begin()), values, orders.begin(), revenues.begin());
        thrust::stable_sort_by_key(policy, revenues.begin(), ends.second, orders.begin(), cuda::std::greater<double>());
        thrust::copy_n(orders.begin(), 10, best);
        thrust::copy_n(revenues.begin(), 10, greatest);
    });
    std::vector<u64> exact;
    for (int rank = 0; rank < 10; ++rank) exact.insert(exact.end(), {best[rank], u64(greatest[rank])});
    report(row, "Thrust", ms, checksum_on_host(exact));
}

struct Jets {
    const u32* starts;
    float *x, *y, *z, *energy, *b_tag;
};

struct HasThreeJets {
    Jets jets;

    __device__ bool operator()(int event) const { return jets.starts[event + 1] - jets.starts[event] >= 3; }
};

struct BestTrijet {
    Jets jets;

    __device__ float2 operator()(int event) const {
        float least = INFINITY;
        float2 best{};
        for (u32 a = jets.starts[event], end = jets.starts[event + 1]; a < end; ++a) {
            for (u32 b = a + 1; b < end; ++b) {
                for (u32 c = b + 1; c < end; ++c) {
                    const auto sum = [=](const float* part) { return part[a] + part[b] + part[c]; };
                    const float x = sum(jets.x), y = sum(jets.y), z = sum(jets.z), energy = sum(jets.energy);
                    const float distance = fabsf(sqrtf(fmaxf(energy * energy - x * x - y * y - z * z, 0)) - 172.5f);
                    if (distance < least) {
                        least = distance;
                        best = {sqrtf(x * x + y * y), fmaxf(fmaxf(jets.b_tag[a], jets.b_tag[b]), jets.b_tag[c])};
                    }
                }
            }
        }
        return best;
    }
};

inline void time_trijets(const char* row) {
    constexpr int EVENTS = 16000000;
    DeviceArray<u32> starts = offsets_of(tabulated(EVENTS, [] __device__(u32 event) {
        const u32 roll = draw(event, 1, 1000);
        return draw(event, 0, 4) + roll * roll * roll / 111111111;
    }));
    const size_t count = starts.back();
    DeviceArray<float> parts(5 * count);
    float* first = pointer_to(parts);
    const Jets jets{pointer_to(starts), first, first + count, first + 2 * count, first + 3 * count, first + 4 * count};
    const thrust::counting_iterator<int> events(0);
    thrust::for_each(events, events + EVENTS, [=] __device__(int event) {
        for (u32 jet = jets.starts[event], field = 2; jet < jets.starts[event + 1]; ++jet, field += 5) {
            jets.x[jet] = draw(event, field, 121) - 60.0f;
            jets.y[jet] = draw(event, field + 1, 121) - 60.0f;
            jets.z[jet] = draw(event, field + 2, 241) - 120.0f;
            jets.energy[jet] = fabsf(jets.x[jet]) + fabsf(jets.y[jet]) + fabsf(jets.z[jet]) + draw(event, field + 3, 20);
            jets.b_tag[jet] = draw(event, field + 4, 256) / 256.0f;
        }
    });
    DeviceArray<int> kept(EVENTS);
    DeviceArray<float2> best(EVENTS);
    size_t found = 0;
    const float ms = thrust_median_ms(1 << 26, [&](auto policy) {
        found = thrust::copy_if(policy, events, events + EVENTS, kept.begin(), HasThreeJets{jets}) - kept.begin();
        thrust::transform(policy, kept.begin(), kept.begin() + found, best.begin(), BestTrijet{jets});
    });
    report(row, "Thrust", ms, checksum(reinterpret_cast<u32*>(pointer_to(best)), 2 * found));
}

constexpr int CLUSTERS = 64;

struct alignas(16) Point {
    float along[8];
};

struct Cluster {
    Point sum;
    u32 size;

    __host__ __device__ Cluster operator+(Cluster other) const {
        for (int axis = 0; axis < 8; ++axis) other.sum.along[axis] += sum.along[axis];
        return {other.sum, size + other.size};
    }
};

struct Nearest {
    const Point* centres;

    __device__ u8 operator()(Point point) const {
        u8 best = 0;
        float least = INFINITY;
        for (int number = 0; number < CLUSTERS; ++number) {
            const Point centre = centres[number];
            float distance = 0;
            for (int axis = 0; axis < 8; ++axis) distance += (point.along[axis] - centre.along[axis]) * (point.along[axis] - centre.along[axis]);
            if (distance < least) best = number, least = distance;
        }
        return best;
    }
};

struct ClusterOfOne {
    const Point* points;

    __host__ __device__ Cluster operator()(int index) const { return {points[index], 1}; }
};

struct Mean {
    __device__ Point operator()(Cluster cluster) const {
        for (float& sum : cluster.sum.along) sum /= cluster.size;
        return cluster.sum;
    }
};

// No cluster of this input is ever empty.
inline void time_k_means(const char* row) {
    constexpr int POINTS = 16000000;
    DeviceArray<Point> points = tabulated<Point>(POINTS, [] __device__(u32 index) {
        const u32 cloud = index < CLUSTERS ? index : draw(index, 0, CLUSTERS);
        Point point;
        for (u32 axis = 0; axis < 8; ++axis) point.along[axis] = 40 * draw(cloud, 1 + axis, 10) + draw(index, 9 + axis, 16);
        return point;
    });
    DeviceArray<Point> centres(CLUSTERS);
    DeviceArray<Cluster> clusters(CLUSTERS);
    DeviceArray<u8> labels(POINTS);
    DeviceArray<int> order(POINTS);
    const float ms = thrust_median_ms(size_t(2) << 30, [&](auto policy) {
        thrust::copy_n(policy, points.begin(), CLUSTERS, centres.begin());
        for (int round = 0; round < 10; ++round) {
            thrust::transform(policy, points.begin(), points.end(), labels.begin(), Nearest{pointer_to(centres)});
            thrust::sequence(policy, order.begin(), order.end());
            thrust::stable_sort_by_key(policy, labels.begin(), labels.end(), order.begin());
            const auto members = thrust::make_transform_iterator(order.begin(), ClusterOfOne{pointer_to(points)});
            thrust::reduce_by_key(policy, labels.begin(), labels.end(), members, thrust::make_discard_iterator(), clusters.begin());
            thrust::transform(policy, clusters.begin(), clusters.end(), centres.begin(), Mean{});
        }
    });
    std::vector<u64> sizes;
    for (const Cluster cluster : clusters) sizes.push_back(cluster.size);
    report(row, "Thrust", ms, checksum_on_host(sizes));
}

const std::vector<Row> APPLICATION_ROWS = {
    {"tpch-1", time_pricing_summary},
    {"tpch-3", time_shipping_priority},
    {"trijet", time_trijets},
    {"k-means", time_k_means},
};
