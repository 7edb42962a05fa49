// Lights that the camera sees directly, or by way of delta lobes alone. Their images are small and very bright, so they
// set the linear error. Such paths are cheap, and the pixels that need them get many.
#pragma once

#include "core/lights/light_bounds.h"
#include "integrators/caustics/delta_walk.h"

namespace restir {

struct SpecularPixel {
    Rgb pilot;    ///< what one ray found
    float gloss;  ///< the share of light that its first vertex passed on
    uint32_t near_light;
    uint32_t rays;  ///< in place of the pilot; 0 if that must do
    uint32_t first_batch;

    /// As `first_batch`: its rays are the glint pass's, which leaves their light in `pilot`.
    static constexpr uint32_t no_batch = 0xffffffffU;
    RESTIR_HD bool has_batches() const { return rays > 0 && first_batch != no_batch; }
};

/// The key of one of a pixel's `rays` in a frame. Each number of rays has a sequence of its own.
RESTIR_HD SampleKey specular_key(SampleKey pixel, uint32_t rays, uint32_t number) {
    return {hash(pixel.scramble + rays, 0xc000U), pixel.index * rays + number};
}

/// A pixel's rays are traced in at most this many batches, side by side.
constexpr uint32_t specular_batches = 8;

RESTIR_HD uint32_t batches_of(uint32_t rays) { return rays < specular_batches ? rays : specular_batches; }

/// Marks the pixels that a small light may cover.
struct LightFootprintPass {
    SceneView scene;
    SpecularPixel* pixels;

    RESTIR_HD void operator()(uint32_t index) const {
        constexpr float largest_radius = 24;
        const LightRecord& light = scene.lights.records[index];
        if (light.type == LightType::point || !(light.brightness > 0)) return;
        const CameraView& camera = scene.camera;
        const LightBounds bounds = bound_light(scene, light);
        const Projection center = camera.project(bounds.box.center());
        if (!(center.depth > bounds.radius)) return;
        const Vec2 edge = camera.project(bounds.box.center() + (camera.axes.x + camera.axes.y) * bounds.radius).raster;
        const float blur = camera.lens_radius * fabsf(1 - center.depth / camera.focus_distance);
        const float radius =
            max(fabsf(edge.x - center.raster.x), fabsf(edge.y - center.raster.y)) * (1.15F + blur / bounds.radius);
        const float reach = radius + 1.42F * max(camera.filter.radius.x, camera.filter.radius.y);
        if (!(radius < largest_radius && fabsf(center.raster.x) < 1e6F && fabsf(center.raster.y) < 1e6F)) return;
        for (int y = max(int(center.raster.y - reach), 0); y <= min(int(center.raster.y + reach), camera.height - 1);
             ++y) {
            for (int x = max(int(center.raster.x - reach), 0); x <= min(int(center.raster.x + reach), camera.width - 1);
                 ++x) {
                if (square(float(x) + 0.5F - center.raster.x) + square(float(y) + 0.5F - center.raster.y) <
                    square(reach))
                    raise_flag(&pixels[y * camera.width + x].near_light);
            }
        }
    }
};

/// Gives each pixel its rays. Only its neighbours' pilots have a say, so its own stays a fair sample.
struct SpecularPlanPass {
    int32_t width, height;
    int32_t least_rays, mirror_rays, light_rays;
    SpecularPixel* pixels;
    Queue<uint32_t> batches;
    Queue<uint32_t> glossy;  ///< without items if glints are not looked for

    RESTIR_HD void operator()(uint32_t pixel) const {
        const auto x = int(pixel % uint32_t(width));
        const auto y = int(pixel / uint32_t(width));
        float gloss = 0;
        for (int row = max(y - 1, 0); row <= min(y + 1, height - 1); ++row) {
            for (int column = max(x - 1, 0); column <= min(x + 1, width - 1); ++column)
                gloss = row == y && column == x ? gloss : max(gloss, pixels[row * width + column].gloss);
        }
        SpecularPixel& own = pixels[pixel];
        const int wanted =
            max(max(int(min(gloss, 1.0F) * float(mirror_rays)), least_rays), own.near_light != 0 ? light_rays : 0);
        const bool seeks_glints = glossy.items != nullptr && gloss > 0 && own.near_light == 0;
        own.near_light = 0;
        for (own.rays = wanted > 1 ? 2 : 0; own.rays > 0 && int(own.rays) < wanted;) own.rays *= 2;
        if (seeks_glints) {
            own.rays = own.rays > 0 ? own.rays : 1;
            own.first_batch = SpecularPixel::no_batch;
            glossy.push(pixel);
        }
        if (own.rays == 0 || seeks_glints) return;
        own.first_batch = uint32_t(atomic_add(batches.length, batches_of(own.rays)));
        for (uint32_t i = 0; i < batches_of(own.rays); ++i) batches.items[own.first_batch + i] = pixel;
    }
};

/// Traces the pilots, or the batches.
struct SpecularPass {
    SceneView scene;
    FrameSeed seed;
    int32_t max_bounces;
    SpecularPixel* pixels;
    const uint32_t* batches;  ///< the pixel of each; null for the pilots
    Rgb* sums;

    struct State : DeltaWalk {
        uint32_t item, pixel, rays_left;
        Rgb sum;
    };

    RESTIR_HD State begin(uint32_t item) const {
        if (batches == nullptr) {
            const SampleKey key = seed.key(item);
            return {{begin_walk(scene, item, {hash(key.scramble, 0xc000U), key.index})}, item, item, 1, {}};
        }
        const uint32_t pixel = batches[item];
        const uint32_t rays = pixels[pixel].rays;
        const uint32_t count = rays / batches_of(rays);
        const SampleKey key = specular_key(seed.key(pixel), rays, (item - pixels[pixel].first_batch) * count);
        return {{begin_walk(scene, pixel, key)}, item, pixel, count, {}};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        if (state.step(scene, max_bounces, hit, AnyRoute{}, state.sum)) return true;
        if (--state.rays_left > 0) {
            state.walk = begin_walk(scene, state.pixel, {state.walk.key.scramble, state.walk.key.index + 1});
            state.compression = 1;
            return true;
        }
        if (batches != nullptr) {
            sums[state.item] = state.sum;
        } else {
            pixels[state.pixel].pilot = state.sum;
            pixels[state.pixel].gloss = state.gloss;
        }
        return false;
    }
};

struct SpecularGatherPass {
    Film film;
    double* copy;  ///< null, or the sums of a second film
    const SpecularPixel* pixels;
    const Rgb* sums;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const SpecularPixel& own = pixels[pixel];
        Rgb light = own.has_batches() ? Rgb{} : own.pilot;
        for (uint32_t i = 0; own.has_batches() && i < batches_of(own.rays); ++i)
            light += sums[own.first_batch + i] / float(own.rays);
        film.add(pixel, light);
        if (copy != nullptr && is_finite(light)) Film{copy}.add(pixel, light);
    }
};

}  // namespace restir
