// Russian roulette, for every walk.
#pragma once

#include "core/math/vec.h"

namespace restir {

class Settings;

struct Roulette {
    int32_t start = 2;  ///< the first bounce that may be denied
    float threshold = 0.2F;

    /// Declares both as settings.
    static Roulette declare(Settings& settings);

    /// The probability of going on, for a path that carries `worth` of the light that it finds.
    RESTIR_HD float survival(int bounces, float worth) const {
        return min(bounces >= start ? worth / threshold : worth * far_away, 1.0F);
    }
};

}  // namespace restir
