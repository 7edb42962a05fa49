// Each pair of neighbours gives an estimate of the difference between their integrals. These and the pixels' own
// estimates make a screened Poisson problem, as in gradient-domain rendering (Lehtinen et al. 2013; Rousselle, Jarosz
// and Novák 2016). Its weights do not depend on samples, so every iterate is unbiased.
#pragma once

#include "integrators/resampling/neighbors.h"

namespace restir {

/// The part of a pixel's equation that sweeps leave alone.
struct alignas(16) SweepRow {
    Rgb sum;          ///< of its own weighted estimate, and of `pair_difference` over its pairs
    float screening;  ///< that estimate's weight, a pair's being 1
};

/// Takes the estimates as they are before the first round.
struct SweepStartPass {
    Heads heads;
    const Rgb* estimates;
    float screening;
    SweepRow* rows;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const float weight = screening * max(heads[pixel].confidence.value(), 1.0F);
        rows[pixel] = {estimates[pixel] * weight, weight};
    }
};

/// One Jacobi iteration.
struct SweepPass {
    Leaders leaders;
    const Guide* guides;
    NeighborLists pairs;  ///< of all rounds
    const SweepRow* rows;
    const Rgb* estimates;
    Rgb* improved;

    RESTIR_HD void operator()(uint32_t item) const {
        const uint32_t pixel = leaders.pixel(item);
        const Guide own = guides[pixel];
        Rgb sum = rows[pixel].sum;
        float weight = rows[pixel].screening;
        for (int j = 0; j < pairs.most; ++j) {
            const Place there = pairs.at(item, j);
            if (!there.exists()) continue;
            sum += own.scale_from(guides[there.slot()]) * estimates[there.slot()];
            weight += 1;
        }
        // A glossy pixel keeps what it has. Beside a highlight, the noise of far brighter pixels would flow in.
        improved[pixel] = mix(sum / weight, estimates[pixel], own.gloss());
    }
};

}  // namespace restir
