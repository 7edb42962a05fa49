// Each pair of neighbours gives an estimate of the difference between their integrals. These and the pixels' own
// estimates make a screened Poisson problem, as in gradient-domain rendering (Lehtinen et al. 2013; Rousselle, Jarosz
// and Novák 2016). Its weights do not depend on samples, so every iterate is unbiased.
#pragma once

#include "integrators/resampling/neighbors.h"

namespace restir {

/// One Jacobi iteration.
struct SweepPass {
    Leaders leaders;
    const Guide* guides;
    NeighborLists pairs;     ///< of all rounds
    const Rgb* differences;  ///< for each slot, the sum of `pair_difference` over its pairs
    const Rgb* unreused;     ///< the estimates before the first round
    float screening;         ///< their weight, that of a pair being 1
    const Rgb* estimates;
    Rgb* improved;

    RESTIR_HD void operator()(uint32_t item) const {
        const uint32_t pixel = leaders.pixel(item);
        Rgb sum = unreused[pixel] * screening + differences[pixel];
        float weight = screening;
        for (int j = 0; j < pairs.most; ++j) {
            const Place there = pairs.at(item, j);
            if (!there.exists()) continue;
            sum += guides[pixel].scale_from(guides[there.slot()]) * estimates[there.slot()];
            weight += 1;
        }
        improved[pixel] = sum / weight;
    }
};

}  // namespace restir
