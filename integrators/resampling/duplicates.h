// The duplication map (Lin, Kettunen and Wyman 2026): how many reservoirs near a pixel hold the same sample as it does.
#pragma once

#include "integrators/resampling/reservoir.h"

namespace restir {

/// Writes `Sample::identity()`, or 0 for an empty reservoir.
template <class Sample>
struct IdentityPass {
    const Reservoir<Sample>* reservoirs;
    uint32_t* identities;

    RESTIR_HD void operator()(uint32_t pixel) const {
        identities[pixel] = reservoirs[pixel].empty() ? 0 : reservoirs[pixel].sample.identity() | 1;
    }
};

struct DuplicatePass {
    static constexpr int reach = 8;

    int32_t width, height;
    const uint32_t* identities;
    float* shares;  ///< of the other pixels in the window

    RESTIR_HD void operator()(uint32_t pixel) const {
        const auto x = int(pixel % uint32_t(width));
        const auto y = int(pixel / uint32_t(width));
        const uint32_t own = identities[pixel];
        int others = -1;
        for (int row = max(y - reach, 0); own != 0 && row <= min(y + reach, height - 1); ++row) {
            for (int column = max(x - reach, 0); column <= min(x + reach, width - 1); ++column)
                others += identities[row * width + column] == own ? 1 : 0;
        }
        shares[pixel] = float(max(others, 0)) / (square(2 * reach + 1) - 1);
    }
};

/// Shortens the history of duplicated samples. Confidence then depends on samples, which is biased.
template <class Sample>
struct DistrustPass {
    const float* shares;
    float cap;
    Reservoir<Sample>* reservoirs;

    RESTIR_HD void operator()(uint32_t pixel) const {
        if (shares[pixel] == 0) return;
        Confidence& confidence = reservoirs[pixel].confidence;
        confidence = Confidence::of(min(confidence.value(), mix(cap, 1, powf(shares[pixel], 0.1F))));
    }
};

}  // namespace restir
