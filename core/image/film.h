#pragma once

#include "core/math/vec.h"

namespace restir {

/// The sum of all frames so far. In any one pass, only one thread may add to a pixel.
struct Film {
    double* sums;
    uint64_t* non_finite;
    uint8_t* faults;    ///< 1 for each pixel that had such a sample
    uint32_t bins = 1;  ///< of each pixel, side by side

    /// A sample that is not finite is counted and left out.
    RESTIR_HD void add(uint32_t pixel, Rgb sample) const { add_to(sums + size_t(pixel) * 3, pixel, sample); }
    /// For a histogram. Other threads may add to the pixel's other bins.
    RESTIR_HD void add(uint32_t pixel, uint32_t bin, Rgb sample) const { add_to(sum_of(pixel, bin), pixel, sample); }
    RESTIR_HD double* sum_of(uint32_t pixel, uint32_t bin) const { return sums + (size_t(pixel) * bins + bin) * 3; }

private:
    RESTIR_HD void add_to(double* sum, uint32_t pixel, Rgb sample) const {
        if (is_black(sample)) return;
        if (!is_finite(sample)) {
            atomic_add(non_finite, 1);
            faults[pixel] = 1;
            return;
        }
        sum[0] += sample.x;
        sum[1] += sample.y;
        sum[2] += sample.z;
    }
};

}  // namespace restir
