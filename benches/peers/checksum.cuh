// A digest of a peer's output, by which the Rust harness tells that both sides did the same work.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <cuda/std/functional>
#include <vector>

#include "cuda_support.cuh"

template <class Iterator>
struct ChecksumTerm {
    Iterator items;

    __host__ __device__ u64 operator()(u64 index) const { return (u64(items[index]) + 1) * (2 * index + 1); }
};

// The wrapping sum of (x[i] + 1) * (2i + 1), which depends on the items, their order and their number.
template <class Iterator>
u64 checksum(Iterator items, u64 count) {
    const thrust::counting_iterator<u64> first(0);
    return thrust::transform_reduce(thrust::device, first, first + count, ChecksumTerm<Iterator>{items}, u64(0),
                                    cuda::std::plus<u64>());
}

template <class T>
u64 checksum(DeviceArray<T>& items) {
    return checksum(pointer_to(items), items.size());
}

// Overwrites an output, so that a peer gets no credit for what an earlier one left there.
template <class T>
void poison(DeviceArray<T>& output) {
    CHECK(cudaMemset(pointer_to(output), 0xA5, output.size() * sizeof(T)));
}

// The checksum of a few results that are on the host.
inline u64 checksum_on_host(const std::vector<u64>& items) {
    DeviceArray<u64> on_device(items.begin(), items.end());
    return checksum(on_device);
}
