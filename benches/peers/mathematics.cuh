// Maps that are bound by CUDA's own float functions, without its fast and rough ones.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <cmath>
#include <cub/device/device_transform.cuh>
#include <limits>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

// A number above 0 and up to 8, which is the same at both widths.
struct Operand {
    __host__ __device__ float operator()(u32 index) const { return float((scramble(index) >> 8) + 1) / (1 << 21); }
};

struct SinExpLn {
    template <class F>
    __device__ F operator()(F x) const {
        return sin(x) + exp(x) + log(x);
    }
};

// Last digits differ between libraries. So the checksum is how many items, of one in 997, are near the host's result.
template <class F>
u64 near_results(const DeviceArray<F>& on_device) {
    std::vector<F> results(on_device.size());
    thrust::copy(on_device.begin(), on_device.end(), results.begin());
    u64 count = 0;
    for (size_t index = 0; index < results.size(); index += 997) {
        const double x = Operand{}(index), size = std::abs(std::sin(x)) + std::exp(x) + std::abs(std::log(x));
        const double error = results[index] - (std::sin(x) + std::exp(x) + std::log(x));
        count += std::abs(error) <= 6 * std::numeric_limits<F>::epsilon() * size;
    }
    return count;
}

template <class F>
void time_sin_exp_ln(const char* row, int count) {
    DeviceArray<F> input(count), output(count);
    thrust::tabulate(input.begin(), input.end(), Operand{});
    F *from = pointer_to(input), *to = pointer_to(output);

    poison(output);
    const float cub_ms = median_ms([&] { return cub::DeviceTransform::Transform(from, to, count, SinExpLn{}); });
    report(row, "CUB", cub_ms, near_results(output));

    poison(output);
    const float thrust_ms = median_ms([&] {
        thrust::transform(thrust::cuda::par_nosync, from, from + count, to, SinExpLn{});
        return cudaGetLastError();
    });
    report(row, "Thrust", thrust_ms, near_results(output));
}

const std::vector<Row> MATHEMATICS_ROWS = {
    {"sin-exp-ln", [](const char* row) { time_sin_exp_ln<float>(row, 150000000); }},
    {"sin-exp-ln-f64", [](const char* row) { time_sin_exp_ln<double>(row, 1 << 26); }},
};
