// Times CUB and hand-written CUDA on the workloads of upthrust's benchmarks.
//
//     nvcc -O3 -std=c++17 -arch=sm_90 --extended-lambda main.cu -lcusparse -o peers
//     ./peers [ROW...]
//
// `-DSWEEP` adds the sweep. It runs the named rows, or all of them, and prints a line for each peer:
//
//     {"row":"scan","peer":"CUB","ms":0.66,"checksum":123}

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include "aggregation.cuh"
#include "applications.cuh"
#include "everyday.cuh"
#include "flat.cuh"
#include "generality.cuh"
#include "graphs.cuh"
#include "halves.cuh"
#include "mathematics.cuh"
#include "matrices.cuh"
#include "merging.cuh"
#include "product.cuh"
#include "runs.cuh"
#include "segmented.cuh"
#include "sorting.cuh"
#include "sparse.cuh"
#include "tiled_pairs.cuh"
#include "transfers.cuh"
#include "trees.cuh"
#ifdef SWEEP
#include "sweep.cuh"
#else
std::vector<Row> sweep_rows() { return {}; }
#endif

const std::vector<Row> BASIC_ROWS = {
    {"copy", time_copy},
    {"fill", time_fill},
    {"reduce", time_reduce},
    {"scan", time_scan<u32>},
    {"scan-u64", time_scan<u64>},
    {"compact-50", [](const char* row) { time_compact(row, KEEP_HALF); }},
    {"compact-1", [](const char* row) { time_compact(row, KEEP_HUNDREDTH); }},
    {"compact-small", time_small_compact},
    {"partition", time_partition},
    {"expand-4", [](const char* row) { time_expand(row, 4); }},
    {"expand-64", [](const char* row) { time_expand(row, 64); }},
    {"expand-4096", [](const char* row) { time_expand(row, 4096); }},
    {"gather-4", [](const char* row) { time_gather(row, 4); }},
    {"gather-64", [](const char* row) { time_gather(row, 64); }},
    {"gather-4096", [](const char* row) { time_gather(row, 4096); }},
    {"product-2", [](const char* row) { time_product(row, even_rows(2)); }},
    {"product-24", [](const char* row) { time_product(row, even_rows(24)); }},
    {"product-2048", [](const char* row) { time_product(row, even_rows(2048)); }},
    {"product-skewed", [](const char* row) { time_product(row, SKEWED_ROWS); }},
    {"pairs", [](const char* row) { time_tiled_pairs(row, 65536, 115000, TIMED_RUNS); }},
    {"pairs-million", [](const char* row) { time_tiled_pairs(row, 1000000, 128139, 3); }},
    {"pairs-paged", [](const char* row) { time_pair_download(row, 16384); }},
};

const std::vector<Row> ROWS = [] {
    std::vector<Row> all;
    for (const auto& group : {BASIC_ROWS, RUN_ROWS, SPARSE_ROWS, SORTING_ROWS, MERGING_ROWS, GRAPH_ROWS, TREE_ROWS,
                              TRANSFER_ROWS, GENERALITY_ROWS, MATHEMATICS_ROWS, EVERYDAY_ROWS, AGGREGATION_ROWS,
                              MATRIX_ROWS, APPLICATION_ROWS, HALF_ROWS, size_rows(), sweep_rows()}) {
        all.insert(all.end(), group.begin(), group.end());
    }
    return all;
}();

Row row_named(const std::string& name) {
    std::string known;
    for (const Row& row : ROWS) {
        if (name == row.name) return row;
        known += " " + row.name;
    }
    throw std::invalid_argument("there is no row \"" + name + "\"; the rows are" + known);
}

int main(int argc, char** argv) {
    try {
        std::vector<Row> chosen;
        for (int arg = 1; arg < argc; ++arg) chosen.push_back(row_named(argv[arg]));
        CHECK(cudaSetDevice(0));  // Without a GPU, this names the cause; a failed allocation would not.
        for (const Row& row : chosen.empty() ? ROWS : chosen) row.time(row.name.c_str());
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
