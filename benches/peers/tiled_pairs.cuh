// A filter over all pairs, tiled by hand. Each warp holds a few rows in registers and streams the later rows past them:
// once to count what each of its rows keeps, and after a scan of the counts once more to write in order.
#pragma once

#include <cub/device/device_scan.cuh>

#include "pairs.cuh"

constexpr u32 HELD_ROWS = 8, PAIR_WARPS = 4, WHOLE_WARP = ~0u;

// Without an output, `places` takes each row's count. With one, it has where each row's pairs start.
template <bool WRITES>
__global__ void filter_pairs(const uint2* rows, u32 count, u32 bound, u32* places, PairSums* output) {
    const u32 lane = threadIdx.x % 32, first_held = (blockIdx.x * PAIR_WARPS + threadIdx.x / 32) * HELD_ROWS;
    if (first_held >= count) return;
    const auto values_of = [rows](u32 row) { return make_uint2(rows[row].x >> 16, rows[row].y >> 16); };
    // A partner's values must exceed these, which spares two additions for each candidate.
    int2 needed[HELD_ROWS];
    u32 place[HELD_ROWS];
    for (u32 held = 0; held < HELD_ROWS; ++held) {
        const uint2 own = values_of(first_held + held);
        needed[held] = make_int2(bound - own.x, bound - own.y);
        place[held] = WRITES ? places[first_held + held] : 0;
    }
    for (u32 partner = first_held / 32 * 32 + lane; partner < count; partner += 32) {
        const uint2 other = values_of(partner);
        const auto passes = [&](u32 held) { return int(other.x) > needed[held].x && int(other.y) > needed[held].y; };
        bool passes_any = false;
        for (u32 held = 0; held < HELD_ROWS; ++held) passes_any |= passes(held);
        if (!__any_sync(WHOLE_WARP, passes_any)) continue;
        for (u32 held = 0; held < HELD_ROWS; ++held) {
            const bool is_kept = partner > first_held + held && passes(held);
            const u32 kept_lanes = __ballot_sync(WHOLE_WARP, is_kept);
            if (WRITES && is_kept) {
                reinterpret_cast<uint4*>(output)[place[held] + __popc(kept_lanes & ((1u << lane) - 1))] = {
                    first_held + held, partner, bound - needed[held].x + other.x, bound - needed[held].y + other.y};
            }
            place[held] += __popc(kept_lanes);
        }
    }
    for (u32 held = 0; held < HELD_ROWS; ++held) {
        if (!WRITES && lane == 0) places[first_held + held] = place[held];
    }
}

// The number of rows must be a multiple of 32. The output is known to be large enough, so nothing waits for the host.
inline void time_tiled_pairs(const char* row, u32 count, u32 bound, int runs) {
    DeviceArray<u32> words = pair_rows(count), counts(count + 1), starts(count + 1), output(4 << 22);
    poison(output);
    const auto* rows = reinterpret_cast<const uint2*>(pointer_to(words));
    auto* pairs = reinterpret_cast<PairSums*>(pointer_to(output));
    const u32 blocks = (count / HELD_ROWS + PAIR_WARPS - 1) / PAIR_WARPS;
    const float ms = cub_median_ms(
        [&](void* scratch, size_t& bytes) {
            if (scratch) filter_pairs<false><<<blocks, 32 * PAIR_WARPS>>>(rows, count, bound, pointer_to(counts), pairs);
            CHECK(cub::DeviceScan::ExclusiveSum(scratch, bytes, pointer_to(counts), pointer_to(starts), count + 1));
            if (scratch) filter_pairs<true><<<blocks, 32 * PAIR_WARPS>>>(rows, count, bound, pointer_to(starts), pairs);
            return cudaGetLastError();
        },
        runs);
    report(row, "tiled kernel", ms, checksum(pointer_to(output), 4 * size_t(u32(starts.back()))));
}
