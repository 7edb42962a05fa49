// Bare traversal: the rays of a path tracer, without its shading. Each path is 8 closest-hit rays with
// cosine-distributed bounces, and at each hit a shadow ray to a uniform point on an emissive triangle, if that point is
// above the horizon.
#pragma once

#include "core/render/frame.h"
#include "core/shading/surface.h"

namespace restir {

struct BarePath {
    static constexpr int length = 8;

    Ray next, to_light;
    uint32_t random;
    int32_t rays_done;
    uint32_t unoccluded;

    RESTIR_HD const Ray& ray() const { return next; }
    RESTIR_HD const Ray& shadow() const { return to_light; }

    RESTIR_HD float uniform() {
        random = random * 747796405U + 2891336453U;
        return unit_float((random ^ random >> 15) * 277803737U);
    }

    /// Goes on from a hit at `t`.  Returns false when the path is complete.

    RESTIR_HD bool bounce(const SceneView& scene, float t, Vec3 across) {
        const Vec3 normal = facing(normalize(across), -next.direction);
        const Vec3 origin = next.origin + next.direction * t + normal * (1e-5F * max_component(scene.bounds.size()));
        const LightRecord& light = scene.lights.records[uint32_t(uniform() * float(scene.lights.finite_count))];
        const float u = uniform();
        const Vec3 span =
            TriangleEdges{light.position, light.first, light.second}.at(sample_triangle({u, uniform()})) - origin;
        to_light = {origin, 0, span, dot(span, normal) > 0 ? 0.999F : 0};
        const float v = uniform();
        next = {origin, 0, frame_around(normal).to_world(sample_cosine_hemisphere({v, uniform()})), far_away};
        return ++rays_done < length;
    }
};

RESTIR_HD BarePath begin_bare_path(const SceneView& scene, uint32_t pixel, uint32_t frame) {
    return {scene.camera.ray_through(scene.camera.pixel_center(pixel), {}), {}, hash(pixel, frame), 0, 0};
}

/// The workload on one of our devices.
struct BarePass {
    using State = BarePath;

    SceneView scene;
    uint32_t frame;
    uint32_t* unoccluded;

    RESTIR_HD State begin(uint32_t pixel) const { return begin_bare_path(scene, pixel, frame); }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& /*rays*/) const {
        path.to_light.t_max = 0;
        if (!hit.point.exists() || scene.instances[hit.point.instance].shape != ShapeType::mesh) return false;
        const InstanceView& instance = scene.instances[hit.point.instance];
        const TriangleEdges edges = triangle_edges(scene, instance, instance.triangles[hit.point.primitive]);
        return path.bounce(scene, hit.t, cross(edges.first, edges.second));
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& /*rays*/) const {
        ++path.unoccluded;
    }

    /// A result that is kept, so that no compiler can drop the shadow rays.
    RESTIR_HD void finish(const State& path) const {
        if (path.unoccluded > 0) raise_flag(unoccluded);
    }
};

}  // namespace restir
