// The analytic shapes, in their own space.
#pragma once

#include "core/scene/view.h"

namespace restir {

struct ShapePoint {
    Vec3 position, normal;
};

/// The two numbers by which a hit names a point of the shape. They are not its texture coordinates.
RESTIR_HD Vec2 shape_coordinates(ShapeType shape, Vec3 p) {
    if (shape == ShapeType::sphere) return fold_direction(p);
    if (shape == ShapeType::disk) return {p.x, p.y};
    return {turns(p.y, p.x), p.z};
}

RESTIR_HD ShapePoint shape_point(ShapeType shape, Vec2 coordinates) {
    if (shape == ShapeType::disk) return {{coordinates.x, coordinates.y, 0}, {0, 0, 1}};
    if (shape == ShapeType::sphere) {
        const Vec3 p = unfold_direction(coordinates);
        return {p, p};
    }
    const Vec2 around = on_circle(coordinates.x);
    return {{around.x, around.y, coordinates.y}, {around.x, around.y, 0}};
}

/// The (u, v) that ShapeType documents.
RESTIR_HD Vec2 shape_uv(ShapeType shape, Vec3 p) {
    const float radius = sqrtf(square(p.x) + square(p.y));
    const float v = shape == ShapeType::sphere ? atan2f(radius, p.z) * inv_pi : shape == ShapeType::disk ? radius : p.z;
    return {turns(p.y, p.x), v};
}

struct Tangents {
    Vec3 dp_du, dp_dv;
};

RESTIR_HD Tangents shape_tangents(ShapeType shape, Vec3 p) {
    const Vec3 around = Vec3{-p.y, p.x, 0} * (2 * pi);
    const Vec3 outward = normalize_or({p.x, p.y, 0}, {1, 0, 0});
    if (shape == ShapeType::sphere) return {around, (outward * p.z - Vec3{0, 0, dot(outward, p)}) * pi};
    return {around, shape == ShapeType::disk ? outward : Vec3{0, 0, 1}};
}

/// Whether a point of the whole shape belongs to the instance's part of it.
RESTIR_HD bool shape_contains(const InstanceView& instance, Vec3 p) {
    if (!instance.is_partial()) return true;
    const Vec2 uv = shape_uv(instance.shape, p);
    return uv.x <= instance.u_max && uv.y >= instance.v_min && uv.y <= instance.v_max;
}

/// The nearest crossing within the ray's interval, or a hit that does not exist.
RESTIR_HD_CALL Hit intersect_shape(const SceneView& scene, int32_t id, Ray ray) {
    const InstanceView& instance = scene.instances[id];
    const Placement& placement = scene.placement(instance);
    const Vec3 origin = placement.to_object.vector(ray.origin - placement.to_world.origin);
    const Vec3 direction = placement.to_object.vector(ray.direction);
    const auto accepts = [&](float t, Vec3 p) { return t > ray.t_min && t < ray.t_max && shape_contains(instance, p); };
    if (instance.shape == ShapeType::disk) {
        const float t = -origin.z / direction.z;
        const Vec3 p = origin + direction * t;
        if (square(p.x) + square(p.y) <= 1 && accepts(t, p)) return {{id, 0, {p.x, p.y}}, t};
        return {};
    }
    // Measure from the ray's nearest approach, which keeps a small, distant shape exact (Haines et al. 2019).
    const bool round = instance.shape == ShapeType::sphere;
    const Vec3 keep{1, 1, round ? 1.0F : 0.0F};
    const float speed_squared = length_squared(direction * keep);
    const float t_nearest = -dot(origin * keep, direction) / speed_squared;
    const Vec3 nearest = origin + direction * t_nearest;
    const float half_chord_squared = (1 - length_squared(nearest * keep)) / speed_squared;
    if (!(half_chord_squared > 0)) return {};
    float step = -sqrtf(half_chord_squared);
    for (int side = 0; side < 2; ++side, step = -step) {
        const Vec3 p = nearest + direction * step;
        if ((round || (p.z >= 0 && p.z <= 1)) && accepts(t_nearest + step, p)) {
            return {{id, 0, shape_coordinates(instance.shape, p)}, t_nearest + step};
        }
    }
    return {};
}

}  // namespace restir
