// The rules that tracing a path and shifting it must share.
#pragma once

#include "integrators/caustics/handover.h"
#include "integrators/direct/pooled_lights.h"
#include "integrators/restir_pt/shift.h"

namespace restir {

/// By the lobe that is densest in the direction in which a path leaves its primary hit.
enum class ReusedLobes : uint8_t { all, diffuse, glossy };

/// What a path must remember of the vertex that it has just left.
struct Departure {
    Turn turn;
    float cosine;
    float sight_area;

    RESTIR_HD bool is_smooth() const { return turn.pdf > 0; }
};

template <class Shift>
struct PathRules {
    Shift shift;
    WalkSettings walk;
    LightCandidates candidates;
    bool own_camera_rays;  ///< the point in the pixel and on the lens belongs to the sample
    ReusedLobes lobes;
    int32_t least_bounces, most_bounces;  ///< of the paths that are reused
    bool reuses_specular;                 ///< paths with nothing but delta lobes
    bool reuses_caustic_hits;             ///< other paths that find their light straight after a delta lobe
    float scene_size;
    CausticClass caustics;

    RESTIR_HD Turn turn(const Vertex& vertex, Vec3 direction, float pdf) const {
        const bool looks = (shift.needs_lobes || lobes != ReusedLobes::all) && pdf > 0;
        return {pdf, looks ? densest_alpha(vertex.bsdf, direction) : 0};
    }

    RESTIR_HD bool reuses_first(Turn first) const {
        return lobes == ReusedLobes::all || (first.alpha == 1) == (lobes == ReusedLobes::diffuse);
    }

    RESTIR_HD static float sight_area(const CameraView& camera, const Surface& primary, Vec3 toward_viewer) {
        return 4 * pi * length_squared(primary.position - camera.position) /
               max(fabsf(dot(primary.normal, toward_viewer)), 1e-3F);
    }

    /// Whether a path reconnects at a vertex that it reaches at this distance and cosine, and leaves by `turn`.
    RESTIR_HD bool anchors(const Departure& before, float distance_squared, float cosine, Turn turn) const {
        return before.is_smooth() && turn.pdf > 0 &&
               shift.reconnects(
                   {before.turn, turn, distance_squared, before.cosine, cosine, before.sight_area, scene_size});
    }

    RESTIR_HD bool reconnects_to_light(const Departure& last, float distance_squared) const {
        return last.is_smooth() &&
               shift.reconnects({last.turn, {0, 1}, distance_squared, last.cosine, 1, last.sight_area, scene_size});
    }

    /// The density of a ray from this bounce, as MIS compares it with that of one light draw.
    RESTIR_HD float rival_pdf(const SceneView& scene, int32_t light, float pdf, int bounce) const {
        return pdf / candidates.draws_at(scene.lights, light, bounce);
    }

    /// Whether a path is reused whose last ray, of this density, finds a light.
    RESTIR_HD bool reuses_hit(const PathHistory& history, float pdf) const {
        return history.specular ? reuses_specular : pdf > 0 || reuses_caustic_hits;
    }
};

}  // namespace restir
