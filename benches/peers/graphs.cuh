// Layers as they are often written by hand: a split, new vectors and a copy to the host for each.
#pragma once

#include <thrust/copy.h>
#include <thrust/for_each.h>
#include <thrust/partition.h>

#include <vector>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

// Whether all of a node's edges point into earlier layers.
struct IsReady {
    const u32 *offsets, *targets;
    const bool* is_layered;

    __device__ bool operator()(u32 node) const {
        for (u32 edge = offsets[node]; edge < offsets[node + 1]; ++edge) {
            if (!is_layered[targets[edge]]) return false;
        }
        return true;
    }
};

inline std::vector<std::vector<u32>> layers_on_host(DeviceArray<u32>& offsets, DeviceArray<u32>& targets) {
    DeviceArray<bool> is_layered(offsets.size() - 1, false);
    DeviceArray<u32> remaining = tabulated(is_layered.size(), [] __device__(u32 node) { return node; });
    bool* const flags = pointer_to(is_layered);
    std::vector<std::vector<u32>> layers;
    while (true) {
        DeviceArray<u32> layer(remaining.size()), rest(remaining.size());
        const auto ends = thrust::stable_partition_copy(remaining.begin(), remaining.end(), layer.begin(), rest.begin(),
                                                        IsReady{pointer_to(offsets), pointer_to(targets), flags});
        if (ends.first == layer.begin()) return layers;
        thrust::for_each(layer.begin(), ends.first, [flags] __device__(u32 node) { flags[node] = true; });
        thrust::copy(layer.begin(), ends.first, layers.emplace_back(ends.first - layer.begin()).begin());
        rest.erase(ends.second, rest.end());
        remaining.swap(rest);
    }
}

// A binary tree of 2^24 leaves, numbered from the root, level by level.
inline void time_tree_layers(const char* row) {
    constexpr u32 NODES = (2 << 24) - 1;
    DeviceArray<u32> offsets = tabulated(NODES + 1, [] __device__(u32 node) { return min(2 * node, NODES - 1); });
    DeviceArray<u32> targets = tabulated(NODES - 1, [] __device__(u32 edge) { return edge + 1; });
    std::vector<std::vector<u32>> layers;
    const float ms = median_ms(
        [&] {
            layers = layers_on_host(offsets, targets);
            return cudaSuccess;
        },
        5);
    std::vector<u32> joined;
    for (const auto& layer : layers) joined.insert(joined.end(), layer.begin(), layer.end());
    DeviceArray<u32> nodes(joined);
    report(row, "naive: a copy to the host per layer", ms, checksum(nodes));
}

const std::vector<Row> GRAPH_ROWS = {{"layers-tree", time_tree_layers}};
