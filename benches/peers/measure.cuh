// Times a peer and prints its result.
#pragma once

#include <thrust/execution_policy.h>

#include <cub/version.cuh>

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

// Gives Thrust its scratch from memory that was allocated before the timing.
struct Arena {
    using value_type = char;

    explicit Arena(size_t bytes = 64 << 20) : memory(bytes) {}

    DeviceArray<char> memory;
    size_t used = 0;

    char* allocate(std::ptrdiff_t bytes) {
        char* start = pointer_to(memory) + used;
        used += (bytes + 255) / 256 * 256;
        if (used > memory.size()) throw std::runtime_error("the arena is too small");
        return start;
    }

    void deallocate(char*, size_t) {}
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

// The same for Thrust's calls, which are given a policy whose scratch is already allocated.
template <class Calls>
float thrust_median_ms(size_t scratch_bytes, Calls calls) {
    Arena arena(scratch_bytes);
    return median_ms([&] {
        arena.used = 0;
        calls(thrust::cuda::par_nosync(arena));
        return cudaGetLastError();
    });
}

// The name of a peer from CUB or Thrust gets the version that this program was compiled with.
inline void report(const char* row, std::string peer, float ms, u64 checksum) {
    for (const std::string library : {"CUB", "Thrust"}) {
        const std::string version = " " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
        if (peer.rfind(library, 0) == 0) peer.insert(library.size(), version);
    }
    std::printf("{\"row\":\"%s\",\"peer\":\"%s\",\"ms\":%.5f,\"checksum\":%llu}\n", row, peer.c_str(), ms, checksum);
    std::fflush(stdout);
}
