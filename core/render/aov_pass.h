#pragma once

#include "core/render/transport.h"

namespace restir {

enum class GeometryAov : uint8_t { depth, normal, albedo, motion, instance, primitive, material };

RESTIR_HD int channel_count(GeometryAov aov) {
    return aov == GeometryAov::normal || aov == GeometryAov::albedo ? 3 : aov == GeometryAov::motion ? 2 : 1;
}

/// Describes the first surface through each pixel's centre that is at least half opaque.
struct AovPass {
    SceneView scene;
    SceneView previous;
    GeometryAov aov;
    float* values;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        Segment segment{scene.camera.ray_through(scene.camera.pixel_center(pixel), {}), scene.camera.media};
        Vec3 value = splat(aov >= GeometryAov::instance ? -1.0F : 0.0F);
        for (;;) {
            const Hit hit = rays.closest_apart(scene, segment.ray, all_surfaces);
            if (!hit.point.exists()) {
                if (aov == GeometryAov::motion && !scene.camera.orthographic) {
                    value = motion_to(pixel, previous.camera.position + segment.ray.direction * 1e15F);
                }
                break;
            }
            const InstanceView& instance = scene.instances[hit.point.instance];
            const Surface surface = surface_at(scene, hit.point);
            if (!is_culled(instance, surface, segment.ray.direction) &&
                !(instance.see_through && transparency_at(scene, hit.point, segment.media) > 0.5F)) {
                value = describe(pixel, hit.point, surface, segment);
                break;
            }
            segment.cross(scene, hit, surface);
        }
        for (int i = 0; i < channel_count(aov); ++i) values[size_t(pixel) * channel_count(aov) + i] = value[i];
    }

    /// From this pixel's centre to where the previous camera saw `position`, in pixels.
    RESTIR_HD Vec3 motion_to(uint32_t pixel, Vec3 position) const {
        const Projection before = previous.camera.project(position);
        const Vec2 motion = before.depth > 0 ? before.raster - scene.camera.pixel_center(pixel) : Vec2{};
        return {motion.x, motion.y, 0};
    }

    RESTIR_HD Vec3 describe(uint32_t pixel, const SurfacePoint& point, const Surface& surface,
                            const Segment& segment) const {
        switch (aov) {
            case GeometryAov::depth: return splat(scene.camera.project(surface.position).depth);
            case GeometryAov::motion: return motion_to(pixel, surface_at(previous, point).position);
            case GeometryAov::instance: return splat(float(point.instance));
            case GeometryAov::primitive: return splat(float(point.primitive));
            case GeometryAov::material: return splat(float(scene.instances[point.instance].material));
            default: break;
        }
        LobeStorage lobes;
        const Bsdf bsdf = make_bsdf(scene, point, surface, -segment.ray.direction, segment.media, lobes);
        if (aov == GeometryAov::albedo) return albedo(bsdf);
        return bsdf.count > 0 && bsdf.lobes[0].tilted ? bsdf.frame.to_world(bsdf.lobes[0].normal) : bsdf.frame.z;
    }

    /// The share of light that the BSDF scatters towards the camera, by a fixed quadrature of each lobe.
    RESTIR_HD static Rgb albedo(const Bsdf& bsdf, int nodes = 21) {
        Rgb sum{};
        if (bsdf.is_lambert()) return bsdf.lobes[0].color;
        for (int i = 0; i < bsdf.count * nodes; ++i) {
            const int lobe = i / nodes;
            const auto node = float(i % nodes) + 0.5F;
            const BsdfSample sample = bsdf.sample_direction(lobe, {node / float(nodes), fraction(node * 0.618034F)},
                                                            fraction(node * 0.414214F));
            Rgb weight = sample.weight;
            if (!bsdf.lobes[lobe].is_delta() && !is_black(sample.direction)) {
                const BsdfValue value = bsdf.evaluate(lobe, sample.direction);
                weight = value.value / max(value.solid_angle_pdf, 1e-20F);
            }
            sum += weight * (bsdf.lobes[lobe].probability * square(sample.eta));
        }
        return saturate(sum / float(nodes));
    }
};

}  // namespace restir
