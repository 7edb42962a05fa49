// The hybrid shift (Lin et al. 2022), with the footprint test of Lin, Kettunen and Wyman 2026. Its two extremes are
// plain reconnection and random replay.
#pragma once

#include "integrators/restir_pt/shift.h"

namespace restir {

struct HybridShift : PathShift {
    float footprint = 0;  ///< the least area that a ray may stand for, as a share of `sight_area`
    float greatest_pdf = far_away;
    float least_alpha = 0, least_anchor_alpha = 0;
    float least_distance = 0;  ///< as a share of the scene's size

    RESTIR_HD bool reconnects(const Junction& junction) const {
        const float narrowest = max(junction.from.pdf * junction.cos_to, junction.to.pdf * junction.cos_from);
        const float least =
            max(footprint * junction.sight_area * narrowest, square(least_distance * junction.scene_size));
        return junction.distance_squared >= least && junction.from.pdf <= greatest_pdf &&
               junction.from.alpha >= least_alpha && junction.to.alpha >= least_anchor_alpha;
    }
};

}  // namespace restir
