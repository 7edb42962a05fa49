// Points on lights, and the light that they send to a place.
#pragma once

#include "core/lights/sky.h"
#include "core/shading/surface.h"

namespace restir {

/// A point on a light, by names that stay the same as the light moves or grows. Its measure is the light's own: the
/// share of a triangle, the area of a shape before it is placed, the solid angle of a sky, or the unit square.
struct LightPoint {
    int32_t light = none;
    Vec2 uv{};

    RESTIR_HD bool exists() const { return light >= 0; }
};

/// A light point as seen from one place. Unless `radiance` is black, the estimate is radiance / solid_angle_pdf.
struct LightConnection {
    Vec3 direction{};
    Rgb radiance{};             ///< before any occlusion or absorption
    float solid_angle = 0;      ///< per unit of the light's own measure
    float solid_angle_pdf = 0;  ///< of `sample_light_point`, once the light is chosen
    Vec3 end{};                 ///< where a shadow ray stops, if `finite`
    bool finite = false;
    bool hittable = false;  ///< a BSDF ray can find it too
};

RESTIR_HD Rgb sky_radiance(const SceneView& scene, const LightRecord& light, Vec2 uv) {
    const int32_t texture = scene.lights.skies[light.owner].texture;
    if (texture == none) return light.strength;
    return light.strength * max(sample_image(scene.textures.textures[texture], uv), splat(0));
}

RESTIR_HD LightConnection connect_sky(const SceneView& scene, const LightRecord& light, Vec2 uv, Vec3 normal) {
    const SkyView& sky = scene.lights.skies[light.owner];
    return {sky_direction(sky, uv), sky_radiance(scene, light, uv), 1, sky_density(sky, normal, uv), {}, false, true};
}

/// The area of the instance's part of its shape, before it is placed.
RESTIR_HD float shape_area(const InstanceView& instance) {
    float span = instance.v_max - instance.v_min;
    if (instance.shape == ShapeType::disk) span *= 0.5F * (instance.v_max + instance.v_min);
    if (instance.shape == ShapeType::sphere) span = cosf(pi * instance.v_min) - cosf(pi * instance.v_max);
    return 2 * pi * instance.u_max * span;
}

/// A whole sphere seen from outside is sampled within the cone that it fills, in its own space. Returns that cone's
/// 1 − cos θ, or 0 where the shape is sampled by area.
RESTIR_HD float shape_cone(const InstanceView& instance, Vec3 own_from) {
    const bool inside_shows = instance.flipped || (instance.two_sided_emission && instance.see_through);
    if (instance.shape != ShapeType::sphere || instance.is_partial() || inside_shows) return 0;
    return length_squared(own_from) > 1.001F ? cap_height(1 / length_squared(own_from)) : 0;
}

RESTIR_HD_CALL Vec2 sample_shape(const SceneView& scene, const InstanceView& instance, Vec3 from, Vec2 u) {
    const Placement& placement = scene.placement(instance);
    const Vec3 own_from = placement.to_object.vector(from - placement.to_world.origin);
    const float cone = shape_cone(instance, own_from);
    if (cone > 0) {
        // The sine law in the triangle of the viewer, the centre and the point gives the angle at the centre.
        const Polar disk = sample_disk(u);
        const float drop = square(disk.radius) * cone;
        const float sine = safe_sqrt(drop * (2 - drop));
        const float sin_far = min(sine * length(own_from), 1.0F);
        const float cos_far = safe_sqrt(1 - square(sin_far));
        const Vec2 across = disk.direction * (sin_far * (1 - drop) - cos_far * sine);
        return fold_direction(
            frame_around(normalize(own_from)).to_world({across.x, across.y, cos_far * (1 - drop) + sin_far * sine}));
    }
    if (instance.shape == ShapeType::cylinder) return {u.x * instance.u_max, mix(instance.v_min, instance.v_max, u.y)};
    const Vec2 around = on_circle(instance.u_max * u.x);
    if (instance.shape == ShapeType::disk)
        return around * sqrtf(mix(square(instance.v_min), square(instance.v_max), u.y));
    const float z = mix(cosf(pi * instance.v_min), cosf(pi * instance.v_max), u.y);
    const Vec2 across = around * safe_sqrt(1 - z * z);
    return fold_direction({across.x, across.y, z});
}

/// What a textured or see-through emitter's `strength` is multiplied by.
RESTIR_HD_CALL Rgb emission_pattern(const SceneView& scene, SurfacePoint point) {
    const Param pattern{splat(1), scene.instances[point.instance].emission.texture};
    return max(value_at(scene, pattern, point), splat(0)) * opacity_at(scene, point);
}

/// Completes a connection to a surface whose front has the normal `area_normal` times the area per unit of measure.
/// `epsilon(normal)` is as in Surface.
template <class Epsilon>
RESTIR_HD LightConnection connect_surface(const LightRecord& light, Vec3 position, Vec3 area_normal,
                                          const Epsilon& epsilon, Vec3 from) {
    const float distance_squared = length_squared(position - from);
    const float inverse_distance = 1 / sqrtf(distance_squared);
    const Vec3 direction = (position - from) * inverse_distance;
    const float shown = -dot(area_normal, direction);
    const float solid_angle = (light.two_sided ? fabsf(shown) : shown) * square(inverse_distance);
    if (!(solid_angle > 1e-25F && solid_angle < far_away)) return {};
    const Vec3 normal = normalize(area_normal);
    const float clearance = epsilon(normal) + distance_squared * inverse_distance * 0x1p-21F;
    const Vec3 end = position + normal * copysignf(clearance, shown);
    return {direction, light.strength, solid_angle, 1 / solid_angle, end, true, true};
}

RESTIR_HD_CALL LightConnection connect_shape(const SceneView& scene, const LightRecord& light, Vec2 uv, Vec3 from) {
    const InstanceView& instance = scene.instances[light.owner];
    const Placement& placement = scene.placement(instance);
    const ShapePoint point = shape_point(instance.shape, uv);
    const float volume = fabsf(placement.to_world.determinant());
    const Vec3 area_normal = placement.to_object.transposed(point.normal) * (instance.flipped ? -volume : volume);
    LightConnection connection = connect_surface(
        light, placement.to_world.point(point.position), area_normal,
        [&](Vec3 normal) { return placement_epsilon(placement.to_world, normal, splat(1)); }, from);
    if (connection.solid_angle == 0) return {};
    const float cone = shape_cone(instance, placement.to_object.vector(from - placement.to_world.origin));
    // The cone holds only the near side, so the far side must not count as lit from here.
    if (cone > 0 && dot(area_normal, connection.direction) > 0) return {};
    const float stretch = length(placement.to_object.vector(connection.direction));
    connection.solid_angle_pdf = cone > 0 ? 1 / (2 * pi * cone * (volume * stretch * stretch * stretch))
                                          : connection.solid_angle_pdf / shape_area(instance);
    return connection;
}

RESTIR_HD float spot_factor(const LightRecord& light, float cosine) {
    const float inner = light.second.x;
    const float outer = light.second.y;
    if (cosine >= inner) return 1;
    if (cosine <= outer) return 0;
    if (light.falloff == Falloff::linear_angle) return (acosf(outer) - acosf(cosine)) / (acosf(outer) - acosf(inner));
    const float t = (cosine - outer) / (inner - outer);
    return light.falloff == Falloff::smoothstep ? t * t * (3 - 2 * t) : t * t;
}

/// A light with a size is a uniform sphere of the same intensity, and `uv` picks a direction in the cone that it fills.
RESTIR_HD LightConnection connect_point(const LightRecord& light, Vec2 uv, Vec3 from) {
    const float distance_squared = length_squared(light.position - from);
    if (!(distance_squared > 1e-30F)) return {};
    const float distance = sqrtf(distance_squared);
    const Vec3 toward = (light.position - from) / distance;
    const Rgb intensity = light.strength * (spot_factor(light, -dot(toward, light.first)) *
                                            saturate(1 - square(square(distance / light.range))));
    const float size = light.second.z;
    if (size == 0) return {toward, intensity, 1 / distance_squared, distance_squared, light.position, true, false};
    const float cone = cap_height(min(size * size / distance_squared, 1.0F));
    const Vec3 local = sample_cap(uv, cone);
    const Vec3 direction = frame_around(toward).to_world(local);
    const float half_chord = safe_sqrt(size * size - distance_squared * (square(local.x) + square(local.y)));
    const Vec3 end = from + direction * max(distance * local.z - half_chord, 0.0F);
    return {direction, intensity / (pi * size * size), 2 * pi * cone, 1 / (2 * pi * cone), end, true, false};
}

RESTIR_HD LightPoint sample_light_point(const SceneView& scene, int32_t index, const Receiver& receiver, Vec2 u) {
    const LightRecord& light = scene.lights.records[index];
    switch (light.type) {
        [[likely]] case LightType::triangle:
            return {index, sample_triangle(u)};
        case LightType::shape: return {index, sample_shape(scene, scene.instances[light.owner], receiver.position, u)};
        case LightType::sky: return {index, sample_sky(scene.lights.skies[light.owner], receiver.normal, u)};
        default: return {index, u};
    }
}

/// The receiver's normal matters only to the density, which is that of `sample_light_point` for the same receiver.
RESTIR_HD LightConnection connect(const SceneView& scene, LightPoint point, const Receiver& receiver) {
    const Vec3 from = receiver.position;
    const LightRecord& light = scene.lights.records[point.light];
    LightConnection connection;
    switch (light.type) {
        [[likely]] case LightType::triangle: {
            const TriangleEdges edges{light.position, light.first, light.second};
            connection = connect_surface(
                light, edges.at(point.uv), light.area_normal(), [&](Vec3 /*normal*/) { return fabsf(light.range); },
                from);
            break;
        }
        case LightType::shape: connection = connect_shape(scene, light, point.uv, from); break;
        case LightType::point: return connect_point(light, point.uv, from);
        case LightType::distant: return {-light.first, light.strength, 1, 1, {}, false, false};
        case LightType::sky: return connect_sky(scene, light, point.uv, receiver.normal);
    }
    if (light.textured && connection.solid_angle > 0) [[unlikely]] {
        const auto primitive = uint32_t(point.light - scene.instances[light.owner].first_light);
        connection.radiance *= emission_pattern(scene, {light.owner, primitive, point.uv});
    }
    return connection;
}

}  // namespace restir
