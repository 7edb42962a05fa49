#pragma once

#include "integrators/guiding/guide.h"
#include "integrators/guiding/radiance_cache.h"

namespace restir {

/// What a path tree reads of all that has been learnt.
struct Steering {
    PathGuide guide;
    RadianceCache cache;
    bool steers_roulette;
    int32_t end_bounce;      ///< if positive, a path ends in the cache from this bounce on
    const uint16_t* counts;  ///< each pixel's trees; null if they all have as many
};

}  // namespace restir
