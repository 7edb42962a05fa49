// From linear radiance to what a screen shows.
#pragma once

#include <cstdint>

#include "core/image/image.h"

namespace restir {

enum class Tonemap : uint8_t { aces, reinhard, clamp };

struct Display {
    double exposure = 0;  ///< stops
    Tonemap tonemap = Tonemap::aces;
    double bloom = 0;  ///< the share of each pixel's light that spreads to its surroundings
};

/// The linear part of the display transform: `share` of each pixel's light spreads to its surroundings.
Image with_bloom(const Image& image, double share);

/// Exposure, bloom, tone curve and sRGB encoding, in that order. The result lies in [0, 1] and is not quantised.
Image display_transform(const Image& image, const Display& display);

}  // namespace restir
