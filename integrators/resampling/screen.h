// What the camera sees: the contexts of every domain whose slots are pixels.
#pragma once

#include "integrators/path/walk.h"
#include "integrators/resampling/reservoir.h"

namespace restir {

/// Where a pixel's camera path first scatters.
struct alignas(16) PrimaryHit {
    SurfacePoint point;
    Vec3 position;
    Vec3 toward_viewer;
    MediumStack media;
    Rgb throughput;
};

/// What tells whether two pixels are alike.
struct alignas(16) Guide {
    Vec3 normal;
    float depth;
    Rgb albedo;  ///< a rough one, and positive; written with the first candidates, by GuideLobes
    int32_t material : 24;
    uint32_t gloss_steps : 8;

    /// From 0 to 1: how much of the BSDF lies in narrow lobes that are not deltas.
    RESTIR_HD float gloss() const { return float(gloss_steps) / 255; }

    /// A guess at the ratio of this pixel's integral to the other's.
    RESTIR_HD Rgb scale_from(const Guide& other) const { return min(albedo / other.albedo, splat(2)); }
};

/// A primary hit as the previous frame's camera saw it, where it then was.
struct Reprojection {
    Projection image;
    Vec3 normal;
    /// If something else was seen there: the place that lay beside that occluder as this pixel now does (dual motion
    /// vectors, Zeng et al. 2021).
    Vec2 beside_occluder;
};

RESTIR_HD bool is_inside(Vec2 raster, int width, int height) {
    return raster.x >= 0 && raster.y >= 0 && raster.x < float(width) && raster.y < float(height);
}

struct Screen {
    PrimaryHit* hits;
    Guide* guides;
};

/// Which pixels own a reservoir that takes part in reuse. The others are gaps.
struct Leaders {
    enum class Rate : uint8_t { pixel, checkerboard, cell };

    Rate rate;
    int32_t width, height;
    uint32_t parity;  ///< of the frame; the pattern moves with it

    RESTIR_HD Leaders previous() const { return {rate, width, height, parity - 1}; }

    /// The leader of the pair of pixels, or of the 2 × 2 cell, that holds (x, y).
    RESTIR_HD uint32_t leader_of(int x, int y) const {
        if (rate == Rate::checkerboard) x = min((x & ~1) + int((uint32_t(y) + parity) & 1), width - 1);
        if (rate == Rate::cell) {
            x = min((x & ~1) + int(parity & 1), width - 1);
            y = min((y & ~1) + int((parity ^ parity >> 1) & 1), height - 1);
        }
        return uint32_t(y * width + x);
    }

    RESTIR_HD uint32_t leader_of(uint32_t pixel) const {
        return rate == Rate::pixel ? pixel : leader_of(int(pixel % uint32_t(width)), int(pixel / uint32_t(width)));
    }

    /// One item for each leader, so that a pass over them leaves no lane idle.
    Grid grid() const { return {columns(), uint32_t(rate == Rate::cell ? (height + 1) / 2 : height)}; }

    RESTIR_HD uint32_t pixel(uint32_t item) const {
        if (rate == Rate::pixel) return item;
        return leader_of(int(item % columns()) * 2, int(item / columns()) * (rate == Rate::cell ? 2 : 1));
    }

private:
    RESTIR_HD uint32_t columns() const { return uint32_t(rate == Rate::pixel ? width : (width + 1) / 2); }
};

/// Sums what a guide keeps of a BSDF.
struct GuideLobes {
    Rgb albedo{};
    float gloss = 0;

    RESTIR_HD void add(const Lobe& lobe, float cos_viewer) {
        albedo += !lobe.is_diffuse() && lobe.only_reflects() ? facet_color(lobe, cos_viewer) : lobe.color;
        if (!lobe.is_diffuse() && !lobe.is_delta())
            gloss += lobe.probability * saturate(1 - lobe.facets.alpha.x - lobe.facets.alpha.y);
    }

    RESTIR_HD void write(Guide& guide) const {
        constexpr float least_albedo = 0.02F;
        guide.albedo = max(albedo, splat(least_albedo));
        guide.gloss_steps = uint32_t(saturate(gloss) * 255);
    }
};

RESTIR_HD Vertex primary_vertex(const SceneView& scene, const PrimaryHit& hit, LobeStorage& lobes) {
    return make_vertex(scene, hit.point, surface_at(scene, hit.point), hit.toward_viewer, hit.media, lobes);
}

/// The context of a domain whose samples are seen from a primary hit.
struct PixelContext {
    Vertex vertex;
    bool previous;

    /// The arrays are of this frame and the previous one.
    RESTIR_HD static PixelContext at(const SceneView (&scenes)[2], const PrimaryHit* const (&hits)[2], Place place,
                                     LobeStorage& lobes) {
        const int frame = place.is_previous() ? 1 : 0;
        return {primary_vertex(scenes[frame], hits[frame][place.slot()], lobes), place.is_previous()};
    }
};

/// A guess, at most 1, at how much of the previous frame's light still reaches a point. Without it, the noise of a
/// light that has gone out would linger in a control variate.
RESTIR_HD float light_fading(const LightSet& now, const LightSet& before, Vec3 position) {
    if (now.records == before.records) return 1;
    const auto finite = [&](const LightSet& lights) {
        return lights.finite_count > 0 ? ChildWeights(lights.nodes[0], LightSampler::tree, {position}).total() : 0;
    };
    const auto kept = [](float later, float earlier) { return later < earlier ? later / earlier : 1; };
    return min(kept(finite(now), finite(before)), kept(now.infinite_irradiance, before.infinite_irradiance));
}

/// Derives a pixel's guide and its reprojection from its primary hit.
struct GuideWriter {
    SceneView previous;
    Screen screen;
    Reprojection* reprojections;      ///< null if there is no use for them
    const PrimaryHit* previous_hits;  ///< null without dual motion vectors

    RESTIR_HD void write(const SceneView& scene, uint32_t pixel, const SurfacePoint& point, Surface surface,
                         Vec3 toward_viewer) const {
        if (!point.exists()) {
            screen.guides[pixel] = {{}, 0, splat(1), none};
            if (reprojections != nullptr) reprojections[pixel] = {};
            return;
        }
        const InstanceView& instance = scene.instances[point.instance];
        // As the BSDF turns it: where it faces away from the viewer, a surface is lit quite differently.
        const float side = copysignf(1.0F, dot(surface.shading_normal, toward_viewer));
        screen.guides[pixel] = {surface.shading_normal * side, scene.camera.project(surface.position).depth, splat(1),
                                instance.material};
        if (reprojections == nullptr) return;
        if (instance.moves) surface = surface_at(previous, point);
        const Projection image = previous.camera.project(surface.position);
        reprojections[pixel] = {image, surface.shading_normal * side, beside_occluder(scene, pixel, image.raster)};
    }

private:
    RESTIR_HD Vec2 beside_occluder(const SceneView& scene, uint32_t pixel, Vec2 raster) const {
        const CameraView& camera = scene.camera;
        if (previous_hits == nullptr || !is_inside(raster, camera.width, camera.height)) return raster;
        const PrimaryHit& seen = previous_hits[int(raster.y) * camera.width + int(raster.x)];
        if (!seen.point.exists()) return raster;
        const Vec3 now =
            scene.instances[seen.point.instance].moves ? surface_at(scene, seen.point).position : seen.position;
        return raster + camera.pixel_center(pixel) - camera.project(now).raster;
    }
};

/// Finds the primary hits, and adds the light that the camera sees on the way to them.
struct PrimaryPass {
    SceneView scene;
    FrameSeed seed;
    Film film;  ///< without sums, if that light is not wanted
    GuideWriter guides;

    struct State {
        Walk walk;
        uint32_t pixel;

        RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
    };

    RESTIR_HD State begin(uint32_t pixel) const { return {begin_walk(scene, pixel, seed.key(pixel)), pixel}; }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        Walk& walk = state.walk;
        const auto add = [&](Rgb radiance) {
            if (film.sums != nullptr) film.add(state.pixel, walk.throughput * radiance);
        };
        const auto add_light = [&](LightPoint light) {
            add(weighted_emission(scene, {}, light, {state.ray().origin}, 0));
        };
        Surface surface{};
        if (walk.arrive(scene, hit, surface, add_light, add) == Walk::Arrival::passed_through) return true;
        const Vec3 toward_viewer = -state.ray().direction;
        guides.screen.hits[state.pixel] = {hit.point, surface.position, toward_viewer, walk.segment.media,
                                           walk.throughput};
        guides.write(scene, state.pixel, hit.point, surface, toward_viewer);
        return false;
    }
};

/// Completes the screen, albedo included, from primary hits that are already there.
struct GuidePass {
    SceneView scene;
    GuideWriter guides;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const PrimaryHit& hit = guides.screen.hits[pixel];
        if (!hit.point.exists()) return guides.write(scene, pixel, hit.point, {}, {});
        LobeStorage lobes;
        const Vertex vertex = primary_vertex(scene, hit, lobes);
        guides.write(scene, pixel, hit.point, vertex.surface, hit.toward_viewer);
        GuideLobes sum;
        for (int i = 0; i < vertex.bsdf.count; ++i) sum.add(lobes.lobes[i], vertex.bsdf.wo.z);
        sum.write(guides.screen.guides[pixel]);
    }
};

}  // namespace restir
