#pragma once

#include "core/shading/surface.h"

namespace restir {

/// Finds the nested media around the camera: those that a ray from it leaves without having entered them. An open
/// surface can fool one ray, so several are traced, and must agree.
struct MediumProbePass {
    static constexpr uint32_t probes = 4;

    SceneView scene;
    MediumStack* found;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        found[index] = probe(scene, scene.camera.position, index, rays);
    }

    /// What one of the rays finds around any place.
    template <class Rays>
    RESTIR_HD static MediumStack probe(const SceneView& scene, Vec3 place, uint32_t index, Rays& rays) {
        constexpr int max_crossings = 1024;
        const Vec3 corner{(index & 1) != 0 ? 1.0F : -1.0F, (index & 2) != 0 ? 1.0F : -1.0F,
                          index % 3 == 0 ? 1.0F : -1.0F};
        Ray ray{place, 0, normalize(corner + Vec3{0.113F, 0.291F, -0.177F}), far_away};
        MediumStack entered;
        MediumStack around;
        int shift = 0;
        for (int i = 0; i < max_crossings && shift < 64; ++i) {
            const Hit hit = rays.closest(scene, ray);
            if (!hit.point.exists()) break;
            const Surface surface = surface_at(scene, hit.point);
            ray.origin = surface.origin_toward(ray.direction);
            const int32_t medium = scene.instances[hit.point.instance].inside;
            if (medium == none || !scene.media[medium].nested) continue;
            if (dot(surface.normal, ray.direction) < 0) {
                entered = entered.with(medium);
            } else if (entered.without(medium).entries != entered.entries) {
                entered = entered.without(medium);
            } else {
                around.entries |= MediumStack{}.with(medium).entries << shift;
                shift += 16;
            }
        }
        return around;
    }
};

}  // namespace restir
