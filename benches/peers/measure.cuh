// Times a peer and prints its result.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "cuda_support.cuh"

constexpr int TIMED_RUNS = 15;

// A workload, and what times its peers.
struct Row {
    std::string name;
    std::function<void(const char* name)> time;
};

// The median time of `enqueue`, which queues work on the default stream and returns its status.
template <class Enqueue>
float median_ms(Enqueue enqueue, int runs = TIMED_RUNS) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(enqueue());  // The warm-up also loads the kernels.

    std::vector<float> times(runs);
    for (float& time : times) {
        CHECK(cudaEventRecord(start));
        CHECK(enqueue());
        CHECK(cudaEventRecord(stop));
        CHECK(cudaEventSynchronize(stop));
        CHECK(cudaEventElapsedTime(&time, start, stop));
    }
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    std::sort(times.begin(), times.end());
    return times[runs / 2];
}

// The same for a CUB call, which takes its scratch and that scratch's size. Allocating it is not timed.
template <class Call>
float cub_median_ms(Call call, int runs = TIMED_RUNS) {
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    // Given a null pointer, CUB would only report the size again.
    DeviceArray<unsigned char> scratch(std::max<size_t>(bytes, 1));
    return median_ms([&] { return call(pointer_to(scratch), bytes); }, runs);
}

inline void report(const char* row, const std::string& peer, float ms, u64 checksum) {
    std::printf("{\"row\":\"%s\",\"peer\":\"%s\",\"ms\":%.5f,\"checksum\":%llu}\n", row, peer.c_str(), ms, checksum);
    std::fflush(stdout);
}
