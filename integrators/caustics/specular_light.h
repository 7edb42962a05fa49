// Lights that the camera sees directly, or by way of delta lobes alone. Their images are small and very bright, so they
// set the linear error. Such paths are cheap, and the pixels that need them get many.
#pragma once

#include "core/lights/light_bounds.h"
#include "integrators/path/walk.h"

namespace restir {

struct SpecularPixel {
    Rgb pilot;    ///< what one ray found
    float gloss;  ///< the share of light that its first vertex passed on
    uint32_t near_light;
    uint32_t rays;  ///< in place of the pilot; 0 if that must do
    uint32_t first_batch;
};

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
        own.near_light = 0;
        for (own.rays = wanted > 1 ? 2 : 0; own.rays > 0 && int(own.rays) < wanted;) own.rays *= 2;
        if (own.rays == 0) return;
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

    struct State {
        Walk walk;
        uint32_t item, pixel, rays_left;
        float compression;
        Rgb sum;

        RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
    };

    RESTIR_HD State begin(uint32_t item) const {
        const uint32_t pixel = batches != nullptr ? batches[item] : item;
        SampleKey key = seed.key(pixel);
        uint32_t count = 1;
        if (batches != nullptr) {
            const uint32_t rays = pixels[pixel].rays;
            count = rays / batches_of(rays);
            key = {key.scramble + rays, key.index * rays + (item - pixels[pixel].first_batch) * count};
        } else {
            pixels[pixel].gloss = 0;
        }
        return {begin_walk(scene, pixel, {hash(key.scramble, 0xc000U), key.index}), item, pixel, count, 1, {}};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        if (goes_on(state, hit)) return true;
        if (--state.rays_left > 0) {
            state.walk = begin_walk(scene, state.pixel, {state.walk.key.scramble, state.walk.key.index + 1});
            state.compression = 1;
            return true;
        }
        (batches != nullptr ? sums[state.item] : pixels[state.pixel].pilot) = state.sum;
        return false;
    }

private:
    RESTIR_HD bool goes_on(State& state, const Hit& hit) const {
        Walk& walk = state.walk;
        const auto add = [&](Rgb radiance) { state.sum += walk.throughput * radiance; };
        const auto add_light = [&](LightPoint light) {
            add(weighted_emission(scene, {}, light, {state.ray().origin}, 0));
        };
        Surface surface;
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add);
        if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
        if (walk.bounces >= max_bounces) return false;

        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, hit.point, surface, -state.ray().direction, walk.segment.media, lobes);
        const BounceNumbers numbers(walk.key, walk.bounces);
        const BsdfSample sample = sample_deltas(vertex.bsdf, numbers.lobe());
        if (!sample.exists()) return false;
        walk.throughput *= sample.weight;
        state.compression *= square(sample.eta);
        const float worth = max_component(abs(walk.throughput)) * state.compression / scene.camera.gain;
        if (batches == nullptr && walk.bounces == 0) pixels[state.pixel].gloss = worth;
        walk.segment = vertex.leave(scene, sample.direction);
        const float survival = ++walk.bounces > 1 ? min(8 * worth, 1.0F) : 1;
        walk.throughput *= 1 / survival;
        return numbers.roulette() < survival;
    }

    /// Samples the delta lobes alone. Glass reflects more often than Fresnel has it, since a light may lie either way.
    RESTIR_HD static BsdfSample sample_deltas(const Bsdf& bsdf, float u) {
        float total = 0;
        for (int i = 0; i < bsdf.count; ++i) total += bsdf.lobes[i].is_delta() ? bsdf.lobes[i].probability : 0;
        u *= total;
        for (int i = 0; i < bsdf.count; ++i) {
            const Lobe& lobe = bsdf.lobes[i];
            if (!lobe.is_delta()) continue;
            if (u >= lobe.probability) {
                u -= lobe.probability;
                continue;
            }
            float u_split = u / lobe.probability;
            float weight = total;
            if (lobe.type == LobeType::glass && !lobe.tilted) {
                const float fresnel = GlassSplit(lobe, bsdf.wo.z).reflection_probability;
                const float chance = fresnel > 0 && fresnel < 0.2F ? 0.2F : fresnel;
                weight *= u_split < chance ? fresnel / chance : (1 - fresnel) / (1 - chance);
                u_split = u_split < chance ? 0 : 1;
            }
            BsdfSample sample = bsdf.sample_direction(i, {}, u_split);
            sample.weight *= weight;
            return sample;
        }
        return {};
    }
};

struct SpecularGatherPass {
    Film film;
    const SpecularPixel* pixels;
    const Rgb* sums;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const SpecularPixel& own = pixels[pixel];
        Rgb sum{};
        for (uint32_t i = 0; i < batches_of(own.rays); ++i) sum += sums[own.first_batch + i];
        film.add(pixel, own.rays > 0 ? sum / float(own.rays) : own.pilot);
    }
};

}  // namespace restir
