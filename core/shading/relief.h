// Bump and normal maps.
#pragma once

#include "core/shading/surface.h"

namespace restir {

/// The direction of u on the surface: the mesh's own tangent if it has one, else dp/du. `w` is the sign that makes
/// w · (n × tangent) the direction in which v falls.
RESTIR_HD_CALL Vec4 tangent_at(const SceneView& scene, SurfacePoint point, Vec3 normal) {
    const InstanceView& instance = scene.instances[point.instance];
    if (instance.tangents == nullptr) {
        const Tangents tangents = tangents_at(scene, point);
        return {tangents.dp_du, dot(cross(normal, tangents.dp_du), tangents.dp_dv) > 0 ? -1.0F : 1.0F};
    }
    const Vec4 own = interpolate(instance.tangents, instance.triangles[point.primitive], point.uv);
    const Affine& to_world = scene.placement(instance).to_world;
    return {to_world.vector(own.xyz), copysignf(1.0F, own.w * to_world.determinant())};
}

/// The front's shading normal under `relief`.
RESTIR_HD_CALL Vec3 relief_normal(const SceneView& scene, const Relief& relief, SurfacePoint point, Vec3 normal) {
    if (relief.type == Relief::Type::normal_map) {
        const Vec4 tangent = tangent_at(scene, point, normal);
        const Vec3 n = value_at(scene, relief.map, point) * 2 - splat(1);
        const Vec3 local{n.x * relief.scale.x, n.y * relief.scale.y * (relief.gltf_frame ? tangent.w : 1), n.z};
        return normalize_or(frame_along(normal, tangent.xyz).to_world(local), normal);
    }
    // Central differences over less than a texel of any common image give the slope of its bilinear surface.
    constexpr float step = 0x1p-14F;
    const auto slope = [&](Vec2 nudge) {
        return (value_at(scene, relief.map, point, nudge).x - value_at(scene, relief.map, point, nudge * -1).x) /
               (2 * step);
    };
    const Tangents tangents = tangents_at(scene, point);
    const Vec3 along_u = tangents.dp_du + normal * (slope({step, 0}) - dot(normal, tangents.dp_du));
    const Vec3 along_v = tangents.dp_dv + normal * (slope({0, step}) - dot(normal, tangents.dp_dv));
    return facing(normalize_or(cross(along_u, along_v), normal), normal);
}

}  // namespace restir
