// Checked CUDA calls, and device arrays.
#pragma once

#include <cuda_runtime.h>
#include <thrust/device_vector.h>

#include <cstdint>
#include <stdexcept>
#include <string>

using u32 = std::uint32_t;
using u64 = unsigned long long;

#define CHECK(...) check_status((__VA_ARGS__), __FILE__, __LINE__)

inline void check_status(cudaError_t status, const char* file, int line) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + cudaGetErrorString(status));
    }
}

// Thrust only sets up and checks the workloads. It throws if a CUDA call fails.
template <class T>
using DeviceArray = thrust::device_vector<T>;

template <class T>
T* pointer_to(DeviceArray<T>& array) {
    return thrust::raw_pointer_cast(array.data());
}
