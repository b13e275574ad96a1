// Sums of rows with the work divided by item, as one would write it for rows of very uneven length. A block scans a tile
// of items into shared memory, where the part of each row in that tile is then a difference of two totals.
#pragma once

#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_search.cuh>

#include "segmented.cuh"

constexpr u32 BALANCED_THREADS = 256, BALANCED_ITEMS = 15, BALANCED_TILE = BALANCED_THREADS * BALANCED_ITEMS;

// For each edge between tiles, the last row that starts at it or before.
__global__ void find_rows_of_tiles(const u32* offsets, u32 rows, u32 tiles, u32* rows_of_tiles) {
    const u32 tile = blockIdx.x * blockDim.x + threadIdx.x;
    if (tile <= tiles) rows_of_tiles[tile] = cub::UpperBound(offsets, rows, tile * BALANCED_TILE) - 1;
}

// The sums must start out as zeros. Only a row that crosses the edge of a tile takes an atomic.
__global__ void sum_rows_by_tile(const u32* values, u32 len, const u32* offsets, const u32* rows_of_tiles, u32* sums) {
    using Scan = cub::BlockScan<u32, BALANCED_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage scan_storage;
    __shared__ u32 totals[BALANCED_TILE + 1];
    const u32 origin = blockIdx.x * BALANCED_TILE, end = min(len, origin + BALANCED_TILE);
    const u32 first_row = rows_of_tiles[blockIdx.x], last_row = rows_of_tiles[blockIdx.x + 1];
    u32 items[BALANCED_ITEMS], *own = totals + 1 + threadIdx.x * BALANCED_ITEMS;
    cub::LoadDirectStriped<BALANCED_THREADS>(threadIdx.x, values + origin, items, end - origin, 0u);
    for (u32 item = 0; item < BALANCED_ITEMS; ++item) totals[1 + item * BALANCED_THREADS + threadIdx.x] = items[item];
    if (threadIdx.x == 0) totals[0] = 0;
    __syncthreads();
    for (u32 item = 0; item < BALANCED_ITEMS; ++item) items[item] = own[item];
    Scan(scan_storage).InclusiveSum(items, items);
    for (u32 item = 0; item < BALANCED_ITEMS; ++item) own[item] = items[item];
    __syncthreads();
#pragma unroll 4
    for (u32 row = first_row + threadIdx.x; row <= last_row; row += BALANCED_THREADS) {
        const u32 row_start = offsets[row], row_end = offsets[row + 1];
        const u32 from = max(row_start, origin), to = min(row_end, end);
        if (from >= to) continue;
        const u32 sum = totals[to - origin] - totals[from - origin];
        if (from == row_start && to == row_end) {
            sums[row] = sum;
        } else {
            atomicAdd(sums + row, sum);
        }
    }
}

inline void time_balanced_row_sums(const char* row, OutputRows& rows, DeviceArray<u32>& values) {
    const u32 len = values.size(), tiles = (len + BALANCED_TILE - 1) / BALANCED_TILE, *offsets = pointer_to(rows.offsets);
    DeviceArray<u32> sums(rows.count), rows_of_tiles(tiles + 1);
    poison(sums);
    const float ms = median_ms([&] {
        CHECK(cudaMemsetAsync(pointer_to(sums), 0, sums.size() * sizeof(u32)));
        find_rows_of_tiles<<<tiles / 256 + 1, 256>>>(offsets, rows.count, tiles, pointer_to(rows_of_tiles));
        sum_rows_by_tile<<<tiles, BALANCED_THREADS>>>(pointer_to(values), len, offsets, pointer_to(rows_of_tiles),
                                                      pointer_to(sums));
        return cudaGetLastError();
    });
    report(row, "balanced kernel", ms, checksum(sums));
}
