// Bounds on the lengths of the paths that a camera can record.
#pragma once

#include "integrators/time_of_flight/flight.h"
#include "integrators/time_of_flight/gate.h"

namespace restir::tof {

/// For each pixel of the camera: no path through its centre is shorter than `low`, and `high` is its camera segment
/// plus the longest beam. Where there is no path, `low` is `far_away`.
struct ReachPass : World {
    bool counts_emission;
    Interval* lengths;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        const Ray ray = scene.camera.ray_through(scene.camera.pixel_center(pixel), {});
        const Hit hit = rays.closest_apart(scene, ray, all_surfaces);
        lengths[pixel] = {far_away, 0};
        if (!hit.point.exists()) return;
        const Vec3 position = surface_at(scene, hit.point).position;
        float nearest = counts_emission && scene.instances[hit.point.instance].unlit ? 0 : far_away;
        float beam = 0;
        for (uint32_t i = 0; i < scene.lights.laser_count; ++i) {
            const Source& spot = beams[i].spot;
            if (is_black(scene.lights.lasers[i].power) || (beams[i].fixed && !spot.exists())) continue;
            nearest = min(nearest, beams[i].fixed ? spot.length + length(spot.surface.position - position)
                                                  : length(scene.lights.lasers[i].position - position));
            const float to_farthest =
                length(abs(scene.bounds.center() - scene.lights.lasers[i].position) + scene.bounds.size() * 0.5F);
            beam = max(beam, beams[i].fixed ? spot.length : to_farthest * index_in(scene, beams[i].media));
        }
        for (int i = 0; i < LightNode::width && scene.lights.finite_count > 0; ++i) {
            const LightNode& root = scene.lights.nodes[0];
            if (!(root.flux[i] > 0)) continue;
            const float distance = length(Vec3{root.x[i], root.y[i], root.z[i]} - position);
            nearest = min(nearest, max(distance - root.radius[i], 0.0F));
            beam = max(beam, distance + root.radius[i]);
        }
        const float seen = camera_length(scene, position, ray.direction);
        lengths[pixel] = {min(seen + nearest, far_away), seen + beam};
    }
};

}  // namespace restir::tof
