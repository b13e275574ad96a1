// To be written.
#pragma once

#include "measure.cuh"

const std::vector<Row> MERGING_ROWS = {};
