// Bare traversal: the rays of a path tracer, without its shading. Each path is 8 closest-hit rays with
// cosine-distributed bounces, and at each hit a shadow ray to a uniform point on an emissive triangle, if that point is
// above the horizon.
#pragma once

#include "core/render/frame.h"
#include "core/shading/surface.h"

namespace restir {

struct BarePath {
    static constexpr int length = 8;

    Ray next;
    uint32_t random;
    int32_t rays_done;
    uint32_t unoccluded;

    RESTIR_HD const Ray& ray() const { return next; }

    RESTIR_HD float uniform() {
        random = random * 747796405U + 2891336453U;
        return unit_float((random ^ random >> 15) * 277803737U);
    }

    /// Goes on from a hit at `t`. `occluded(Ray)` casts the shadow ray. Returns false when the path is complete.
    template <class Occluded>
    RESTIR_HD bool bounce(const SceneView& scene, float t, Vec3 across, const Occluded& occluded) {
        const Vec3 normal = facing(normalize(across), -next.direction);
        const Vec3 origin = next.origin + next.direction * t + normal * (1e-5F * max_component(scene.bounds.size()));
        const LightRecord& light = scene.lights.records[uint32_t(uniform() * float(scene.lights.finite_count))];
        const float u = uniform();
        const Vec3 span =
            TriangleEdges{light.position, light.first, light.second}.at(sample_triangle({u, uniform()})) - origin;
        if (dot(span, normal) > 0) unoccluded += occluded(Ray{origin, 0, span, 0.999F}) ? 0 : 1;
        const float v = uniform();
        next = {origin, 0, frame_around(normal).to_world(sample_cosine_hemisphere({v, uniform()})), far_away};
        return ++rays_done < length;
    }
};

RESTIR_HD BarePath begin_bare_path(const SceneView& scene, uint32_t pixel, uint32_t frame) {
    return {scene.camera.ray_through(scene.camera.pixel_center(pixel), {}), hash(pixel, frame), 0, 0};
}

/// The workload on one of our devices.
struct BarePass {
    using State = BarePath;

    SceneView scene;
    uint32_t frame;
    uint32_t* unoccluded;

    RESTIR_HD State begin(uint32_t pixel) const { return begin_bare_path(scene, pixel, frame); }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& rays) const {
        if (hit.point.exists() && scene.instances[hit.point.instance].shape == ShapeType::mesh) {
            const InstanceView& instance = scene.instances[hit.point.instance];
            const TriangleEdges edges = triangle_edges(scene, instance, instance.triangles[hit.point.primitive]);
            const auto occluded = [&](const Ray& ray) { return rays.occluded(scene, ray); };
            if (path.bounce(scene, hit.t, cross(edges.first, edges.second), occluded)) return true;
        }
        // A result that is kept, so that no compiler can drop the shadow rays.
        if (path.unoccluded > 0) raise_flag(unoccluded);
        return false;
    }
};

}  // namespace restir
