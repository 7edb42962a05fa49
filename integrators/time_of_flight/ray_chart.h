// The chart that follows any surface: X(ξ) is what a ray from y meets, in the direction whose stereographic coordinates
// about y's normal are ξ. These keep angles, and have no seam and no pole on y's side.
#pragma once

#include "integrators/time_of_flight/newton.h"

namespace restir::tof {

template <class Rays>
struct RayChart {
    const SceneView& scene;
    Vec3 origin;
    Frame axes;
    Ends ends;
    Rays& rays;

    RESTIR_HD Vec2 coordinates(Vec3 position) const {
        const Vec3 local = axes.to_local(normalize(position - origin));
        return Vec2{local.x, local.y} * (1 / max(1 + local.z, 1e-6F));
    }

    RESTIR_HD_CALL Probe at(Vec2 xi) const {
        const Hit hit = rays.closest_apart(scene, {origin, 0, normalize(direction(xi)), far_away}, all_surfaces);
        return hit.point.exists() ? on(hit.point, xi) : Probe{};
    }

    /// Where the ray of ξ is known to meet this point.
    RESTIR_HD_CALL Probe on(const SurfacePoint& point, Vec2 xi) const {
        const InstanceView& instance = scene.instances[point.instance];
        const Surface surface = surface_at(scene, point);
        const Vec3 way = direction(xi);
        const float steepness = dot(surface.normal, way);
        const float reach = dot(surface.normal, surface.position - origin) / steepness;
        if (instance.see_through || !(reach > 0 && reach < far_away)) return {};

        // X = origin + reach · way stays in the tangent plane, so each derivative is a projection along the ray.
        const auto slope = [&](Vec3 change) { return dot(surface.normal, change) / steepness; };
        const auto projected = [&](Vec3 change) { return (change - way * slope(change)) * reach; };
        const Vec3 way_u = axes.to_world({2, 0, -2 * xi.x});
        const Vec3 way_v = axes.to_world({0, 2, -2 * xi.y});
        const Vec3 bend = projected(axes.z * -2);
        Patch patch{origin + way * reach, projected(way_u), projected(way_v)};
        patch.duu = bend - patch.du * (2 * slope(way_u));
        patch.duv = patch.du * -slope(way_v) - patch.dv * slope(way_u);
        patch.dvv = bend - patch.dv * (2 * slope(way_v));
        if (instance.shape == ShapeType::sphere || instance.shape == ShapeType::cylinder) {
            // These leave their tangent plane, by the second derivative of |p|² = 1 in their own space.
            const Affine& to_own = scene.placement(instance).to_object;
            const Vec3 keep{1, 1, instance.shape == ShapeType::sphere ? 1.0F : 0.0F};
            const Vec3 own_u = to_own.vector(patch.du) * keep;
            const Vec3 own_v = to_own.vector(patch.dv) * keep;
            const Vec3 drop = way / -dot(shape_point(instance.shape, point.uv).normal, to_own.vector(way));
            patch.duu += drop * dot(own_u, own_u);
            patch.duv += drop * dot(own_u, own_v);
            patch.dvv += drop * dot(own_v, own_v);
        }
        Probe probe = probe_of(patch, ends);
        probe.point = point;
        return probe;
    }

private:
    RESTIR_HD Vec3 direction(Vec2 xi) const { return axes.to_world({2 * xi.x, 2 * xi.y, 1 - dot(xi, xi)}); }
};

}  // namespace restir::tof
