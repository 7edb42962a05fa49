// Device passes that bring the light tables to a new instant.
#pragma once

#include "core/lights/light_bounds.h"

namespace restir {

/// Writes the record of each emitting primitive.
struct SurfaceLightPass {
    SceneView scene;
    const int32_t* owners;
    LightRecord* records;

    RESTIR_HD void operator()(uint32_t index) const {
        const int32_t owner = owners[index];
        const InstanceView& instance = scene.instances[owner];
        const uint32_t primitive = index - uint32_t(instance.first_light);
        LightRecord light{};
        light.owner = owner;
        light.two_sided = instance.two_sided_emission;
        light.textured = instance.emission.texture != none || instance.see_through;
        light.strength = max(instance.emission.value * scene.placement(instance).emission_scale, splat(0));
        light.brightness = luminance(light.strength);
        if (instance.shape == ShapeType::mesh) {
            const TriangleEdges edges = triangle_edges(scene, instance, instance.triangles[primitive]);
            const Vec3 front = surface_at(scene, {owner, primitive, {1.0F / 3, 1.0F / 3}}).normal;
            light.type = LightType::triangle;
            light.position = edges.corner;
            light.first = edges.first;
            light.second = edges.second;
            const Vec3 across = cross(edges.first, edges.second);
            light.range = copysignf(2 * edges.epsilon(front, max(length(across), 1e-30F)), dot(front, across));
        } else {
            light.type = LightType::shape;
            light.position = scene.placement(instance).to_world.origin;
        }
        if (light.textured) light.brightness = textured_brightness(light, primitive);
        records[index] = light;
    }

    /// The probes may all miss a small bright spot, so the result keeps a floor.
    RESTIR_HD float textured_brightness(const LightRecord& light, uint32_t primitive) const {
        constexpr int probes = 16;
        float sum = 0;
        for (int i = 0; i < probes; ++i) {
            const Vec2 u{(float(i) + 0.5F) / probes, fraction((float(i) + 0.5F) * 0.618034F)};
            const Vec2 uv = light.type == LightType::triangle
                                ? sample_triangle(u)
                                : sample_shape(scene, scene.instances[light.owner], light.position, u);
            sum += luminance(light.strength * emission_pattern(scene, {light.owner, primitive, uv}));
        }
        return max(sum / probes, 1e-3F * light.brightness);
    }
};

/// Refits one level of the light tree, after the level below it.
struct LightRefitPass {
    SceneView scene;
    LightNode* nodes;
    LightBounds* node_bounds;
    uint32_t first_node;

    RESTIR_HD void operator()(uint32_t index) const {
        LightNode& node = nodes[first_node + index];
        LightBounds parts[LightNode::width];
        for (int i = 0; i < LightNode::width; ++i) {
            const uint32_t child = node.child[i];
            if ((child & LightNode::leaf_bit) == 0) {
                parts[i] = node_bounds[child];
            } else if (child != LightNode::nothing) {
                parts[i] = bound_light(scene, scene.lights.records[child & ~LightNode::leaf_bit]);
            }
            const LightBounds& part = parts[i];
            const Vec3 center = part.box.center();
            node.x[i] = center.x;
            node.y[i] = center.y;
            node.z[i] = center.z;
            node.radius[i] = part.radius;
            node.axis_x[i] = part.axis.x;
            node.axis_y[i] = part.axis.y;
            node.axis_z[i] = part.axis.z;
            // Lights all round are common, and need no trigonometry. A GPU's fast sine is coarse near 0.
            node.cos_spread[i] = part.spread >= pi ? -1 : cosf(part.spread);
            node.sin_spread[i] = part.spread >= pi ? 0 : part.spread < 0.01F ? part.spread : sinf(part.spread);
            node.thickness[i] = part.thickness;
            node.cos_beam[i] = part.cos_beam;
            node.range[i] = part.range;
            node.intensity[i] = part.intensity;
            node.flux[i] = part.flux;
        }
        node_bounds[first_node + index] = join(parts);
    }
};

}  // namespace restir
