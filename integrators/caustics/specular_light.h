// Lights that the camera sees directly, or by way of delta lobes alone. Their images are small and very bright, so they
// set the linear error. Such paths are cheap, and the pixels that need them get many.
#pragma once

#include "core/lights/light_bounds.h"
#include "integrators/caustics/glints.h"

namespace restir {

struct SpecularPixel {
    Rgb pilot;    ///< what one ray found
    float gloss;  ///< the share of light that its first vertex passed on
    uint32_t near_light;
    uint32_t rays;   ///< in place of the pilot, spread evenly; 0 if that must do
    int32_t glints;  ///< its place among the pixels whose glints are looked for, or `none`
    uint32_t first_batch, batches;
    uint32_t all_rays;  ///< with the aimed ones
};

/// The key of one of a pixel's `rays` in a frame. Each number of rays has a sequence of its own.
RESTIR_HD SampleKey specular_key(SampleKey pixel, uint32_t rays, uint32_t number) {
    return {hash(pixel.scramble + rays, 0xc000U), pixel.index * rays + number};
}

/// The rays of a pixel that are spread evenly, or aimed at one glint, are traced in at most this many batches, side by
/// side.
constexpr uint32_t specular_batches = 32;

struct SpecularBatch {
    uint32_t pixel;
    int16_t glint;  ///< or `none`
    uint16_t first_ray;
};

/// How many rays each part of a pixel gets.
struct SpecularRays {
    SpecularPixel* pixels;
    const Glints* glints;
    uint32_t glint_rays;  ///< for each, and 4 times as many for one that covers much of its pixel

    RESTIR_HD const Glints* glints_of(const SpecularPixel& pixel) const {
        return pixel.glints != none ? glints + pixel.glints : nullptr;
    }

    RESTIR_HD uint32_t count(const SpecularPixel& pixel, int glint) const {
        return glint == none ? pixel.rays : glint_rays * (glints_of(pixel)->items[glint].area() > 0.3F ? 4 : 1);
    }
};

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
        if (seeks_glints && own.rays == 0) own.rays = 1;
        own.glints = seeks_glints ? int32_t(glossy.push(pixel)) : none;
    }
};

/// Counts the batches of each pixel and, once there is room for them, lists them.
struct SpecularBatchPass {
    SpecularRays rays;
    uint64_t* total;
    SpecularBatch* batches;  ///< null while they are counted

    RESTIR_HD void operator()(uint32_t pixel) const {
        SpecularPixel& own = rays.pixels[pixel];
        uint32_t listed = 0, all_rays = 0;
        for (int glint = none; glint < (own.glints != none ? rays.glints_of(own)->count : 0); ++glint) {
            const uint32_t count = rays.count(own, glint);
            all_rays += count;
            for (uint32_t i = 0; i < count && i < specular_batches; ++i, ++listed) {
                if (batches != nullptr) batches[own.first_batch + listed] = {pixel, int16_t(glint), uint16_t(i)};
            }
        }
        if (batches != nullptr) return;
        own.first_batch = listed > 0 ? uint32_t(atomic_add(total, listed)) : 0;
        own.batches = listed;
        own.all_rays = all_rays;
    }
};

struct SpecularPilotPass {
    SceneView scene;
    FrameSeed seed;
    int32_t max_bounces;
    SpecularPixel* pixels;

    struct State : DeltaWalk {
        uint32_t pixel;
        Rgb sum;
    };

    RESTIR_HD State begin(uint32_t pixel) const {
        return {{begin_walk(scene, pixel, specular_key(seed.key(pixel), 0, seed.number))}, pixel, {}};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        if (state.step(scene, max_bounces, hit, AnyRoute{}, state.sum)) return true;
        pixels[state.pixel].pilot = state.sum;
        pixels[state.pixel].gloss = state.gloss;
        return false;
    }
};

/// Traces the batches.
struct SpecularPass {
    SceneView scene;
    FrameSeed seed;
    int32_t max_bounces;
    SpecularRays rays;
    const SpecularBatch* batches;
    Rgb* sums;

    struct State : DeltaWalk {
        GlintRoute route;
        uint32_t item, number, count;
        Rgb sum;
    };

    RESTIR_HD State begin(uint32_t item) const { return begin_ray(item, batches[item].first_ray, {}); }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        if (state.step(scene, max_bounces, hit, state.route, state.sum)) return true;
        if (state.number + specular_batches < state.count) {
            state = begin_ray(state.item, state.number + specular_batches, state.sum);
            return true;
        }
        sums[state.item] = state.sum / float(state.count);
        return false;
    }

private:
    RESTIR_HD State begin_ray(uint32_t item, uint32_t number, Rgb sum) const {
        const CameraView& camera = scene.camera;
        const SpecularBatch batch = batches[item];
        const SpecularPixel& own = rays.pixels[batch.pixel];
        const uint32_t count = rays.count(own, batch.glint);
        const SampleKey key = specular_key(seed.key(batch.pixel), count, number);
        const Vec2 u = CameraNumbers(key).filter();
        State state{{begin_walk(scene, batch.pixel, key)},
                    {rays.glints_of(own), nullptr, camera.filter.offset(u)},
                    item,
                    number,
                    count,
                    sum};
        if (batch.glint == none) return state;
        const Glint* const aim = state.route.aim = state.route.glints->items + batch.glint;
        const Vec2 offset = aim->at(u);
        state.walk.segment.ray = camera.ray_through(camera.pixel_center(batch.pixel) + offset, {});
        state.walk.throughput = splat(camera.gain * camera.filter.value(offset) * aim->area());
        if (is_black(state.walk.throughput)) state.walk.segment.ray.t_max = 0;
        return state;
    }
};

struct SpecularGatherPass {
    Film film;
    double* copy;  ///< null, or the sums of a second film
    const SpecularPixel* pixels;
    const Rgb* sums;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const SpecularPixel& own = pixels[pixel];
        Rgb light = own.batches > 0 ? Rgb{} : own.pilot;
        for (uint32_t i = 0; i < own.batches; ++i) light += sums[own.first_batch + i];
        film.add(pixel, light);
        if (copy != nullptr && is_finite(light)) Film{copy}.add(pixel, light);
    }
};

}  // namespace restir
