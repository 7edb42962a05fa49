#pragma once

#include <cstdint>

namespace restir {

enum class Denoiser : uint8_t { none, oidn, temporal };

/// What happens to an image once its frames are rendered. Any of it is biased.
struct Reconstruction {
    Denoiser denoiser = Denoiser::none;
    int upscale = 1;  ///< the integrator renders one pixel for each block of this many a side

    bool any() const { return denoiser != Denoiser::none || upscale > 1; }
};

}  // namespace restir
