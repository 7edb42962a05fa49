// Bounds of single lights, and of unions of them.
#pragma once

#include "core/lights/emitters.h"

namespace restir {

RESTIR_HD float angle_between(Vec3 a, Vec3 b) { return atan2f(length(cross(a, b)), dot(a, b)); }

RESTIR_HD LightBounds bound_light(const SceneView& scene, const LightRecord& light) {
    LightBounds bounds;
    bounds.range = far_away;
    if (light.type == LightType::point) {
        const float size = light.second.z;
        const bool beam = light.second.y > 0;
        bounds.box = {light.position - splat(size), light.position + splat(size)};
        bounds.radius = bounds.thickness = size;
        bounds.axis = light.first;
        bounds.spread = beam ? 0 : pi;
        bounds.cos_beam = beam ? light.second.y * 0.9999F : 0;
        bounds.range = light.range;
        bounds.intensity = light.brightness;
        bounds.flux = light.brightness * pi * max(2 - max(light.second.x, -1.0F) - max(light.second.y, -1.0F), 1e-6F);
        return bounds;
    }
    Vec3 area_normal{};
    float area = 0;
    if (light.type == LightType::triangle) {
        const Vec3 corners[3] = {light.position, light.position + light.first, light.position + light.second};
        for (const Vec3 corner : corners) bounds.box.add(corner);
        for (const Vec3 corner : corners) bounds.radius = max(bounds.radius, length(corner - bounds.box.center()));
        area_normal = light.area_normal();
        area = length(area_normal);
    } else {
        const InstanceView& instance = scene.instances[light.owner];
        const Affine& map = scene.placement(instance).to_world;
        const bool round = instance.shape == ShapeType::sphere;
        const bool flat = instance.shape == ShapeType::disk;
        bounds.box = transformed(map, unit_bounds(instance.shape));
        // The longest column, plus what skew can add to it, bounds the map's largest singular value.
        const float longest2 =
            max(max(length_squared(map.x), length_squared(map.y)), round ? length_squared(map.z) : 0);
        const float skew = fabsf(dot(map.x, map.y)) + (round ? fabsf(dot(map.x, map.z)) + fabsf(dot(map.y, map.z)) : 0);
        bounds.radius = sqrtf(longest2 + skew) + (round || flat ? 0 : 0.5F * length(map.z));
        const float sides = length(cross(map.x, map.z)) + length(cross(map.y, map.z));
        const float top = length(cross(map.x, map.y));
        area = shape_area(instance) * (flat ? top : round ? (top + sides) / 3 : sides / 2);
        if (flat) area_normal = scene.placement(instance).to_object.transposed({0, 0, instance.flipped ? -1.0F : 1.0F});
    }
    const bool all_round = light.two_sided || is_black(area_normal);
    bounds.axis = normalize_or(area_normal, {0, 0, 1});
    bounds.spread = all_round ? pi : 0;
    bounds.thickness = all_round ? bounds.radius : fabsf(dot(bounds.axis, light.position - bounds.box.center()));
    bounds.flux = pi * area * light.brightness * (light.two_sided ? 2.0F : 1.0F);
    bounds.intensity = bounds.flux / (all_round ? 4 * pi : pi);
    return bounds;
}

/// Widens the cone (axis, spread) to hold another.
RESTIR_HD void widen_cone(Vec3& axis, float& spread, Vec3 other_axis, float other_spread) {
    if (spread >= pi) return;
    const float apart = other_spread >= pi ? 0 : angle_between(axis, other_axis);
    if (apart + other_spread <= spread) return;
    if (apart + spread <= other_spread) {
        axis = other_axis;
        spread = other_spread;
        return;
    }
    const float wider = 0.5F * (spread + apart + other_spread);
    const Vec3 sideways = frame_along(axis, other_axis - axis).x;
    axis = normalize(axis * cosf(wider - spread) + sideways * sinf(wider - spread));
    spread = min(wider * 1.001F + 1e-6F, pi);
}

RESTIR_HD LightBounds join(const LightBounds (&parts)[LightNode::width]) {
    LightBounds all;
    for (const LightBounds& part : parts) {
        if (!(part.flux > 0)) continue;
        if (all.flux == 0) {
            all = part;
            continue;
        }
        all.box.add(part.box);
        widen_cone(all.axis, all.spread, part.axis, part.spread);
        all.cos_beam = min(all.cos_beam, part.cos_beam);
        all.range = max(all.range, part.range);
        all.intensity += part.intensity;
        all.flux += part.flux;
    }
    all.radius = all.thickness = 0;
    for (const LightBounds& part : parts) {
        if (!(part.flux > 0)) continue;
        const Vec3 offset = part.box.center() - all.box.center();
        all.radius = max(all.radius, length(offset) + part.radius);
        const float own = min(part.thickness + part.radius * length(cross(all.axis, part.axis)), part.radius);
        all.thickness = max(all.thickness, fabsf(dot(offset, all.axis)) + own);
    }
    if (all.flux > 0) all.radius = min(all.radius, 0.5F * length(all.box.size()));
    all.thickness = min(all.thickness, all.radius);
    // Surfaces that face many ways never show all of their area to one place.
    if (all.cos_beam == 0) all.intensity = min(all.intensity, all.flux / (pi * (2.5F - 1.5F * cosf(all.spread))));
    return all;
}

}  // namespace restir
