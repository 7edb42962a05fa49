// From a surface point's name to its position, normals and texture values.
#pragma once

#include "core/scene/shapes.h"

namespace restir {

struct Surface {
    Vec3 position;
    float epsilon;  ///< how far a ray must start from the surface to clear it
    Vec3 normal;    ///< geometric, on the front
    Vec3 shading_normal;

    /// The origin of a ray that leaves along `direction`.
    RESTIR_HD Vec3 origin_toward(Vec3 direction) const {
        return position + normal * copysignf(epsilon, dot(normal, direction));
    }
};

template <class T>
RESTIR_HD T interpolate(T a, T b, T c, Vec2 uv) {
    return a + (b - a) * uv.x + (c - a) * uv.y;
}

template <class T>
RESTIR_HD T interpolate(const T* values, Triangle corners, Vec2 uv) {
    return interpolate(values[corners.a], values[corners.b], values[corners.c], uv);
}

RESTIR_HD Vec4 interpolate(const Vec4* values, Triangle corners, Vec2 uv) {
    const Vec4 a = values[corners.a];
    const Vec4 b = values[corners.b];
    const Vec4 c = values[corners.c];
    return {interpolate(a.xyz, b.xyz, c.xyz, uv), interpolate(a.w, b.w, c.w, uv)};
}

/// A triangle in world space.
struct TriangleEdges {
    Vec3 corner, first, second;

    RESTIR_HD Vec3 at(Vec2 uv) const { return corner + first * uv.x + second * uv.y; }

    /// Bounds, along its unit `normal`, the rounding of a point on it and of a ray test against it. The second term is
    /// the error of the normal itself, which is large for slivers. Both vanish for a huge floor that is level.
    RESTIR_HD float epsilon(Vec3 normal, float double_area) const {
        const Vec3 a = abs(first);
        const Vec3 b = abs(second);
        const Vec3 reach = max(a, b);
        const Vec3 products{a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x};
        const float tilt = min(dot(products, reach) / double_area, 2048 * max_component(reach));
        return dot(abs(normal), abs(corner) + reach) * 0x1p-20F + tilt * 0x1p-23F + max_component(reach) * 0x1p-32F;
    }
};

/// The barycentric coordinates of a point in a triangle's plane.
RESTIR_HD Vec2 plane_coordinates(Vec3 offset, Vec3 first, Vec3 second) {
    const Vec3 across = cross(first, second);
    const Vec3 dual = across / length_squared(across);
    return {dot(cross(offset, second), dual), dot(cross(first, offset), dual)};
}

RESTIR_HD TriangleEdges triangle_edges(const SceneView& scene, const InstanceView& instance, Triangle corners) {
    const Vec3 a = instance.positions[corners.a];
    const TriangleEdges edges{a, instance.positions[corners.b] - a, instance.positions[corners.c] - a};
    if (instance.flat) [[likely]]
        return edges;
    const Affine& to_world = scene.placement(instance).to_world;
    return {to_world.point(edges.corner), to_world.vector(edges.first), to_world.vector(edges.second)};
}

/// The same bound for going through `to_world`, from a point whose coordinates are within `reach`.
RESTIR_HD float placement_epsilon(const Affine& to_world, Vec3 normal, Vec3 reach) {
    const Vec3 sizes =
        abs(to_world.origin) + abs(to_world.x) * reach.x + abs(to_world.y) * reach.y + abs(to_world.z) * reach.z;
    return dot(abs(normal), sizes) * 0x1p-20F + max_component(sizes) * 0x1p-32F;
}

RESTIR_HD_CALL Surface shape_surface(const SceneView& scene, const InstanceView& instance, Vec2 coordinates) {
    const Placement& placement = scene.placement(instance);
    const ShapePoint point = shape_point(instance.shape, coordinates);
    const Vec3 normal = normalize(placement.to_object.transposed(point.normal)) * (instance.flipped ? -1.0F : 1.0F);
    return {placement.to_world.point(point.position), placement_epsilon(placement.to_world, normal, splat(1)), normal,
            normal};
}

RESTIR_HD Surface surface_at(const SceneView& scene, const SurfacePoint& point) {
    const InstanceView& instance = scene.instances[point.instance];
    if (instance.shape != ShapeType::mesh) [[unlikely]]
        return shape_surface(scene, instance, point.uv);
    const Triangle corners = instance.triangles[point.primitive];
    const TriangleEdges edges = triangle_edges(scene, instance, corners);
    const Vec3 across = cross(edges.first, edges.second);
    const float double_area = max(length(across), 1e-30F);
    Vec3 normal = double_area > 1e-18F ? across / double_area : normalize_or(across * 1e18F, {0, 0, 1});
    Vec3 smooth = instance.normals != nullptr ? interpolate(instance.normals, corners, point.uv) : splat(0);
    float epsilon = edges.epsilon(normal, double_area);
    if (instance.rotated) {
        const Placement& placement = scene.placement(instance);
        smooth = placement.to_object.transposed(smooth);
        if (placement.to_world.determinant() < 0) normal = -normal;
    }
    if (!instance.flat) [[unlikely]] {
        const Vec3 reach = max(abs(instance.positions[corners.a]),
                               max(abs(instance.positions[corners.b]), abs(instance.positions[corners.c])));
        epsilon += placement_epsilon(scene.placement(instance).to_world, normal, reach);
    }
    smooth = normalize_or(smooth, normal) * (instance.flipped ? -1.0F : 1.0F);
    return {edges.at(point.uv), epsilon, facing(normal, smooth), smooth};
}

/// A surface's area over what it is before it is placed.
RESTIR_HD float area_scale(const SceneView& scene, const SurfacePoint& point, Vec3 normal) {
    const Affine& to_world = scene.placement(scene.instances[point.instance]).to_world;
    return fabsf(to_world.determinant()) / length(to_world.transposed(normal));
}

RESTIR_HD Vec2 texture_coordinates(const InstanceView& instance, const SurfacePoint& point) {
    if (instance.uvs != nullptr) return interpolate(instance.uvs, instance.triangles[point.primitive], point.uv);
    if (instance.shape == ShapeType::mesh) return {point.uv.x + point.uv.y, point.uv.y};
    return instance.uv_map(shape_uv(instance.shape, shape_point(instance.shape, point.uv).position));
}

/// A texture's value at a surface point, with its texture coordinates moved by `nudge`.
RESTIR_HD_CALL Rgb texture_at(const SceneView& scene, int32_t texture, SurfacePoint point, Vec2 nudge) {
    const InstanceView& instance = scene.instances[point.instance];
    const Vec2 uv = texture_coordinates(instance, point) + nudge;
    if (scene.textures.is_plain(texture)) return sample_image(scene.textures.textures[texture], uv);
    TexturePoint at{uv, uv};
    if (instance.second_uvs != nullptr) {
        at.second_uv = interpolate(instance.second_uvs, instance.triangles[point.primitive], point.uv) + nudge;
    }
    if (instance.colors != nullptr) {
        at.color = interpolate(instance.colors, instance.triangles[point.primitive], point.uv);
    }
    return scene.textures.evaluate(texture, at);
}

RESTIR_HD Rgb value_at(const SceneView& scene, const Param& param, const SurfacePoint& point, Vec2 nudge = {}) {
    return param.texture == none ? param.value : param.value * texture_at(scene, param.texture, point, nudge);
}

/// The world-space derivatives of position by the first UV set. Zero where those coordinates are degenerate.
RESTIR_HD_CALL Tangents tangents_at(const SceneView& scene, SurfacePoint point) {
    const InstanceView& instance = scene.instances[point.instance];
    Vec3 first;
    Vec3 second;
    Vec2 first_uv{1, 0};
    Vec2 second_uv{1, 1};
    if (instance.shape == ShapeType::mesh) {
        const Triangle corners = instance.triangles[point.primitive];
        const TriangleEdges edges = triangle_edges(scene, instance, corners);
        first = edges.first;
        second = edges.second;
        if (instance.uvs != nullptr) {
            first_uv = instance.uvs[corners.b] - instance.uvs[corners.a];
            second_uv = instance.uvs[corners.c] - instance.uvs[corners.a];
        }
    } else {
        const Tangents own = shape_tangents(instance.shape, shape_point(instance.shape, point.uv).position);
        first = scene.placement(instance).to_world.vector(own.dp_du);
        second = scene.placement(instance).to_world.vector(own.dp_dv);
        first_uv = instance.uv_map.u_axis;
        second_uv = instance.uv_map.v_axis;
    }
    const float determinant = first_uv.x * second_uv.y - first_uv.y * second_uv.x;
    if (fabsf(determinant) < 1e-18F) return {};
    return {(first * second_uv.y - second * first_uv.y) / determinant,
            (second * first_uv.x - first * second_uv.x) / determinant};
}

/// The share of light that meets the surface here, as far as its material goes.
RESTIR_HD float opacity_at(const SceneView& scene, const SurfacePoint& point) {
    const Material& material = scene.materials[scene.instances[point.instance].material];
    const float opacity = saturate(value_at(scene, material.opacity, point).x);
    return material.opacity_cutoff < 0 ? opacity : opacity >= material.opacity_cutoff ? 1 : 0;
}

}  // namespace restir
