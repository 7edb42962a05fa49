#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/math/warp.h"

namespace restir {

/// Fills the weights.size() + 1 entries of a StepDistribution's table, and returns the weights' sum. All-zero weights
/// give the uniform distribution.
inline double fill_cdf(std::span<const double> weights, float* cdf) {
    const double total = std::reduce(weights.begin(), weights.end());
    double sum = 0;
    for (size_t i = 0; i < weights.size(); ++i) {
        cdf[i] = float(total > 0 ? sum / total : double(i) / double(weights.size()));
        sum += weights[i];
    }
    cdf[weights.size()] = 1;
    return total;
}

/// The same for a GridDistribution, from its weights row by row.
inline void fill_grid_cdf(std::span<const double> weights, GridCell size, float* cdf) {
    std::vector<double> rows(size.y);
    for (int y = 0; y < size.y; ++y)
        rows[y] = fill_cdf(weights.subspan(size_t(y) * size.x, size.x), cdf + GridDistribution::row_start(size, y));
    fill_cdf(rows, cdf);
}

}  // namespace restir
