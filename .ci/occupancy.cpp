// Prints how many blocks of each kernel fit on one multiprocessor of each GPU, by the toolkit's own calculator.
//
// Each line of input has a kernel's name, its threads and its dynamic shared memory, and then, for each GPU in the
// order below, its registers and its static shared memory. It fails if some GPU has no room for a kernel at all.

#include <cstdio>
#include <cuda_occupancy.h>
#include <iostream>
#include <string>

struct Gpu {
    int major, minor;
    // These two are the limits of one multiprocessor.
    int threads;
    size_t shared_kib;
};

static const Gpu GPUS[] = {{7, 5, 1024, 64},  {8, 0, 2048, 164}, {8, 6, 1536, 100},
                           {8, 9, 1536, 100}, {9, 0, 2048, 228}, {12, 0, 1536, 100}};

static cudaOccDeviceProp properties_of(Gpu gpu) {
    cudaOccDeviceProp properties;
    properties.computeMajor = gpu.major;
    properties.computeMinor = gpu.minor;
    properties.numSms = 1;
    properties.warpSize = 32;
    properties.maxThreadsPerBlock = 1024;
    properties.maxThreadsPerMultiprocessor = gpu.threads;
    properties.regsPerBlock = properties.regsPerMultiprocessor = 64 << 10;
    properties.sharedMemPerBlock = 48 << 10;
    properties.sharedMemPerMultiprocessor = gpu.shared_kib << 10;
    // From Ampere on, the driver keeps some shared memory in each block for itself.
    properties.reservedSharedMemPerBlock = gpu.major >= 8 ? 1 << 10 : 0;
    properties.sharedMemPerBlockOptin = properties.sharedMemPerMultiprocessor - properties.reservedSharedMemPerBlock;
    return properties;
}

// It is zero if the calculator finds the kernel impossible.
static int resident_blocks(Gpu gpu, int threads, size_t dynamic_bytes, int registers, size_t static_bytes) {
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = threads;
    kernel.numRegs = registers;
    kernel.numBlockBarriers = 1;
    kernel.sharedSizeBytes = static_bytes;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = dynamic_bytes;

    cudaOccDeviceProp properties = properties_of(gpu);
    cudaOccDeviceState state;
    cudaOccResult result;
    auto error = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state, threads, dynamic_bytes);
    return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

int main() {
    std::printf("threads  shared");
    for (Gpu gpu : GPUS) std::printf("%10s", ("sm_" + std::to_string(10 * gpu.major + gpu.minor)).c_str());
    std::printf("  kernel\n");

    std::string name;
    int threads, registers, status = 0;
    size_t dynamic_bytes, static_bytes;
    while (std::cin >> name >> threads >> dynamic_bytes) {
        std::printf("%7d %7zu", threads, dynamic_bytes);
        for (Gpu gpu : GPUS) {
            if (!(std::cin >> registers >> static_bytes)) break;
            int blocks = resident_blocks(gpu, threads, dynamic_bytes, registers, static_bytes);
            std::printf("%5d %3d%%", blocks, 100 * blocks * threads / gpu.threads);
            if (blocks == 0) {
                std::fprintf(stderr, "%s does not fit on sm_%d%d\n", name.c_str(), gpu.major, gpu.minor);
                status = 1;
            }
        }
        std::printf("  %s\n", name.c_str());
    }
    if (!std::cin.eof()) std::fprintf(stderr, "the input is malformed at %s\n", name.c_str());
    return status || !std::cin.eof();
}
