#pragma once

#include "core/math/vec.h"

namespace restir {

/// The sum of all frames so far. In any one pass, only one thread may add to a pixel.
struct Film {
    double* sums;
    uint64_t* non_finite;
    uint8_t* faults;  ///< 1 for each pixel that had such a sample

    /// A sample that is not finite is counted and left out.
    RESTIR_HD void add(uint32_t pixel, Rgb sample) const {
        if (is_black(sample)) return;
        if (!is_finite(sample)) {
            atomic_add(non_finite, 1);
            faults[pixel] = 1;
            return;
        }
        double* sum = sums + size_t(pixel) * 3;
        sum[0] += sample.x;
        sum[1] += sample.y;
        sum[2] += sample.z;
    }
};

}  // namespace restir
