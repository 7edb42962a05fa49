// What the filters know of each pixel, free of the integrator's noise.
#pragma once

#include "core/lights/light_sampler.h"
#include "core/render/aov_pass.h"
#include "core/render/frame.h"

namespace restir::reconstruction {

struct Guide {
    Rgb albedo;       ///< under the camera rays of the image's own samples
    Rgb even_albedo;  ///< under all of the guide's, so its edges are smooth
    Vec3 normal;      ///< zero where no surface was seen
    /// Emitters seen directly or through mirrors and smooth glass, and skies seen directly.
    Rgb seen;
    Vec3 position, previous_position;
    Vec2 motion;      ///< in pixels, to where the previous image saw `position`
    float footprint;  ///< the width of a pixel at `position`; 0 where no surface was seen
    bool specular;    ///< what it shows does not move with its surface

    /// What light is divided by before it is filtered, so that textures stay sharp.
    RESTIR_HD Rgb tint() const { return albedo + splat(0.02F); }
    /// What it is multiplied by afterwards.
    RESTIR_HD Rgb even_tint() const { return even_albedo + splat(0.02F); }

    /// From 0 to 1: how well `other` continues the surface at `here`, from `distance` pixels away.
    RESTIR_HD float likeness(Vec3 here, const Guide& other, float distance) const {
        if (footprint == 0 || other.footprint == 0) return footprint == other.footprint ? 1 : 0;
        const float height = dot(other.position - here, normal) / (footprint * (1 + 0.25F * distance));
        return square(square(square(square(max(dot(normal, other.normal), 0.0F))))) / square(1 + square(height));
    }
};

/// Retraces the camera rays of the image's first frames, with their own numbers, so that the guides match its samples.
struct GuidePass {
    SceneView scene, previous;
    FrameSeed seed;       ///< of the image's first frame
    int32_t max_bounces;  ///< if negative, no light is seen
    int32_t own_samples;  ///< those that the image has too
    int32_t samples;      ///< at least as many
    Guide* guides;
    bool mirrors_skies = false;  ///< skies count as `seen` through mirrors and glass too

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        Guide guide{};
        for (int i = 0; i < samples; ++i) {
            const SampleKey key = FrameSeed{seed.low, seed.high, seed.number + uint32_t(i)}.key(pixel);
            guide.seen += follow(pixel, key, i < own_samples, guide, rays) / float(samples);
        }
        if (max_bounces < 0) guide.seen = {};
        guide.albedo = guide.albedo / float(own_samples);
        guide.even_albedo = guide.even_albedo / float(samples);
        guide.normal = normalize_or(guide.normal, {});
        guides[pixel] = guide;
    }

    /// Returns the light that one camera ray sees, and adds its first surface to `guide`.
    template <class Rays>
    RESTIR_HD Rgb follow(uint32_t pixel, SampleKey key, bool is_own, Guide& guide, Rays& rays) const {
        const CameraNumbers camera_numbers(key);
        const CameraRay camera = scene.camera.sample(pixel, camera_numbers.filter(), camera_numbers.lens());
        Segment segment{camera.ray, scene.camera.media};
        Rgb throughput = splat(camera.weight), seen{};
        const auto add = [&](LightPoint light) {
            seen += throughput * connect(scene, light, {segment.ray.origin}).radiance;
        };
        for (int bounce = 0;;) {
            const Hit hit = rays.closest_apart(scene, segment.ray, all_surfaces);
            if (!hit.point.exists()) {
                const InfiniteLights skies = sky_lights(scene.lights);
                for (int32_t i = 0; (bounce == 0 || mirrors_skies) && i < skies.count; ++i)
                    add(sky_at(scene, skies.first + i, segment.ray.direction));
                return seen;
            }
            throughput *= segment.transmittance(scene, hit.t);
            const InstanceView& instance = scene.instances[hit.point.instance];
            const Surface surface = surface_at(scene, hit.point);
            const bool culled = bounce == 0 && is_culled(instance, surface, segment.ray.direction);
            if (!culled && instance.first_light != none) add(light_at(scene, hit.point));
            if (!culled && instance.unlit && bounce == 0) seen += throughput * unlit_color(scene, hit.point);
            if (culled || passes_through(scene, hit.point, segment, key, bounce)) {
                segment.cross(scene, hit, surface);
                continue;
            }
            LobeStorage lobes;
            const Vertex vertex = make_vertex(scene, hit.point, surface, -segment.ray.direction, segment.media, lobes);
            if (bounce == 0) describe(vertex, is_own, guide);
            if (bounce >= max_bounces) return seen;
            const BounceNumbers numbers(key, bounce++);
            const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
            if (!sample.exists() || !sample.is_delta()) return seen;
            throughput *= sample.weight;
            segment = vertex.leave(scene, sample.direction);
        }
    }

    RESTIR_HD void describe(const Vertex& vertex, bool is_own, Guide& guide) const {
        const Rgb albedo = AovPass::albedo(vertex.bsdf, 3);
        guide.even_albedo += albedo;
        if (!is_own) return;
        guide.albedo += albedo;
        guide.normal += vertex.bsdf.frame.z;
        if (guide.footprint > 0) return;
        guide.position = vertex.surface.position;
        guide.previous_position = surface_at(previous, vertex.point).position;
        const Projection now = scene.camera.project(guide.position);
        const Projection before = previous.camera.project(guide.previous_position);
        guide.motion = before.depth > 0 ? before.raster - now.raster : Vec2{far_away, far_away};
        guide.footprint = fabsf(scene.camera.pixel_size.x * (scene.camera.orthographic ? 1 : now.depth));
        guide.specular = !vertex.bsdf.has_smooth_part;
    }
};

/// A rectangle of pixels.
struct Raster {
    int32_t width, height;

    Grid grid() const { return {uint32_t(width), uint32_t(height)}; }
    size_t size() const { return size_t(width) * size_t(height); }

    /// Calls `visit(index, dx, dy)` for the pixels up to `radius` steps from `pixel`, with dx and dy in steps.
    template <class Visit>
    RESTIR_HD void around(uint32_t pixel, int radius, int step, const Visit& visit) const {
        const int x = int(pixel % uint32_t(width)), y = int(pixel / uint32_t(width));
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                if (contains(x + dx * step, y + dy * step)) visit(index(x + dx * step, y + dy * step), dx, dy);
            }
        }
    }

    /// Calls `visit(index, weight)` for the pixels whose centres are within one pixel of `point`, with bilinear
    /// weights.
    template <class Visit>
    RESTIR_HD void bilinear(Vec2 point, const Visit& visit) const {
        if (!(point.x > -1 && point.y > -1 && point.x < float(width + 1) && point.y < float(height + 1))) return;
        const int left = int(floorf(point.x - 0.5F)), top = int(floorf(point.y - 0.5F));
        for (int y = top; y <= top + 1; ++y) {
            for (int x = left; x <= left + 1; ++x) {
                const float weight = (1 - fabsf(point.x - 0.5F - float(x))) * (1 - fabsf(point.y - 0.5F - float(y)));
                if (contains(x, y)) visit(index(x, y), weight);
            }
        }
    }

    RESTIR_HD bool contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
    RESTIR_HD uint32_t index(int x, int y) const { return uint32_t(y) * uint32_t(width) + uint32_t(x); }
};

}  // namespace restir::reconstruction
