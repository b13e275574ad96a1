// Copies a tree of pointers to the GPU as it is, with one allocation and one copy for each node.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "checksum.cuh"
#include "inputs.cuh"
#include "measure.cuh"

constexpr u32 TREE_NODES = 1000000;

// In its allocation it is followed by the pointers to its children, and then by its key.
struct alignas(void*) DeviceNode {
    u32 payload, child_count, key_bytes;

    __host__ __device__ DeviceNode** children() { return reinterpret_cast<DeviceNode**>(this + 1); }
    __host__ __device__ unsigned char* key() { return reinterpret_cast<unsigned char*>(children() + child_count); }
};

struct HostNode {
    u32 payload;
    std::vector<unsigned char> key;
    std::vector<std::unique_ptr<HostNode>> children;
    DeviceNode* copy = nullptr;
};

inline std::unique_ptr<HostNode> pointer_tree() {
    std::vector<std::unique_ptr<HostNode>> nodes;
    for (u32 id = 0; id < TREE_NODES; ++id) {
        nodes.push_back(std::make_unique<HostNode>());
        nodes[id]->payload = scramble(id + 2);
        for (u32 rank = 0; rank < scramble(id + 1) % 17; ++rank) nodes[id]->key.push_back(id + rank);
    }
    for (u32 id = TREE_NODES - 1; id > 0; --id) nodes[scramble(id) % id]->children.push_back(std::move(nodes[id]));
    return std::move(nodes[0]);
}

inline void upload_subtree(HostNode& node, std::vector<u64>& staging) {
    for (auto& child : node.children) upload_subtree(*child, staging);
    const size_t bytes = sizeof(DeviceNode) + node.children.size() * sizeof(DeviceNode*) + node.key.size();
    staging.resize(bytes / sizeof(u64) + 1);
    auto* staged = new (staging.data()) DeviceNode{node.payload, u32(node.children.size()), u32(node.key.size())};
    std::transform(node.children.begin(), node.children.end(), staged->children(), [](auto& child) { return child->copy; });
    std::copy(node.key.begin(), node.key.end(), staged->key());
    CHECK(cudaMalloc(&node.copy, bytes));
    CHECK(cudaMemcpy(node.copy, staged, bytes, cudaMemcpyHostToDevice));
}

// It takes seconds, so it is timed once.
inline void time_tree_upload(const char* row) {
    const auto root = pointer_tree();
    std::vector<u64> staging;
    CHECK(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    upload_subtree(*root, staging);
    CHECK(cudaDeviceSynchronize());
    const std::chrono::duration<float, std::milli> time = std::chrono::steady_clock::now() - start;

    std::vector<HostNode*> breadth_first{root.get()};
    std::vector<DeviceNode*> copies;
    for (u32 index = 0; index < TREE_NODES; ++index) {
        copies.push_back(breadth_first[index]->copy);
        for (auto& child : breadth_first[index]->children) breadth_first.push_back(child.get());
    }
    DeviceArray<DeviceNode*> on_device = copies;
    DeviceNode** nodes = pointer_to(on_device);
    auto digests = tabulated(TREE_NODES, [nodes] __device__(u32 index) {
        DeviceNode& node = *nodes[index];
        u32 digest = node.payload;
        for (u32 rank = 0; rank < node.key_bytes; ++rank) digest = digest * 31 + node.key()[rank];
        for (u32 rank = 0; rank < node.child_count; ++rank) digest = digest * 31 + node.children()[rank]->payload;
        return digest;
    });
    report(row, "naive: a copy per node", time.count(), checksum(digests));
    for (DeviceNode* copy : copies) CHECK(cudaFree(copy));
}

const std::vector<Row> TREE_ROWS = {{"tree-upload", time_tree_upload}};
