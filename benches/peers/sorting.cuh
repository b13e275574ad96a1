// To be written.
#pragma once

#include "measure.cuh"

const std::vector<Row> SORTING_ROWS = {};
