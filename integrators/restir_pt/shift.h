// What a shift of paths decides. A new one derives from PathShift, and replaces the members that it needs to.
#pragma once

#include "core/render/transport.h"
#include "integrators/resampling/reservoir.h"
#include "integrators/restir_pt/sample.h"

namespace restir {

/// How a path leaves a vertex.
struct Turn {
    float pdf;    ///< by solid angle, over all lobes; 0 after a delta lobe
    float alpha;  ///< of the lobe that is densest in that direction, or 1 if it is diffuse; only if `needs_lobes`
};

/// Two successive vertices, neither of which the path leaves by a delta lobe.
struct Junction {
    Turn from, to;  ///< a light counts as diffuse, with density 0
    float distance_squared;
    float cos_from, cos_to;  ///< to the geometric normals; 1 at a light
    float sight_area;        ///< 4π · (distance from the camera)² / cosine, at the primary hit
    float scene_size;        ///< the diagonal of its bounds
};

/// A shift's own counters. They count only if the render is audited.
struct ShiftCounters {
    uint64_t* values;

    RESTIR_HD void add(int counter) const {
        if (values != nullptr) atomic_add(values + counter, 1);
    }
};

struct MovedPath {
    PathSample sample;
    float jacobian = 1;  ///< 0 if the move fails
};

struct PathShift {
    /// `move` may change a sample. The light beyond the anchor is then traced anew.
    static constexpr bool moves_samples = false;

    int32_t most_replayed = PathSample::most_bounces;  ///< paths that need more rays than this are not reused
    bool forces_lights = true;  ///< a light sample is kept, not replayed, even where `reconnects` is false
    bool needs_lobes = false;

    /// A path reconnects at the first junction for which this holds. A shift fails unless the new path agrees.
    RESTIR_HD bool reconnects(const Junction& /*junction*/) const { return true; }

    /// Changes a sample on its way between two places. The opposite move must undo it.
    RESTIR_HD MovedPath move(const SceneView& /*scene*/, const PathSample& sample, Place /*from*/, Place /*to*/,
                             ShiftCounters /*counters*/) const {
        return {sample};
    }
};

RESTIR_HD_CALL float densest_alpha(Bsdf bsdf, Vec3 direction) {
    float densest = 0;
    float alpha = 0;
    for (int i = 0; i < bsdf.count; ++i) {
        const Lobe& lobe = bsdf.lobes[i];
        const float pdf = lobe.is_delta() ? 0 : bsdf.evaluate(i, direction).solid_angle_pdf;
        if (pdf > densest) alpha = lobe.is_diffuse() ? 1 : min(sqrtf(lobe.facets.alpha.x * lobe.facets.alpha.y), 0.99F);
        densest = max(densest, pdf);
    }
    return alpha;
}

}  // namespace restir
