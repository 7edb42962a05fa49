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
    Rgb albedo;  ///< a rough one, and positive; written with the first candidates
    int32_t material;
};

/// A primary hit as the previous frame's camera saw it, where it then was.
struct Reprojection {
    Projection image;
    Vec3 normal;
};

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

RESTIR_HD Vertex primary_vertex(const SceneView& scene, const PrimaryHit& hit, LobeStorage& lobes) {
    return make_vertex(scene, hit.point, surface_at(scene, hit.point), hit.toward_viewer, hit.media, lobes);
}

/// Finds the primary hits, and adds the light that the camera sees on the way to them.
struct PrimaryPass {
    SceneView scene;
    SceneView previous;
    FrameSeed seed;
    Film film;
    Screen screen;
    Reprojection* reprojections;  ///< null if there is no use for them

    struct State {
        Walk walk;
        uint32_t pixel;

        RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
    };

    RESTIR_HD State begin(uint32_t pixel) const { return {begin_walk(scene, pixel, seed.key(pixel)), pixel}; }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        Walk& walk = state.walk;
        const auto add = [&](Rgb radiance) { film.add(state.pixel, walk.throughput * radiance); };
        const auto add_light = [&](LightPoint light) {
            add(weighted_emission(scene, {}, light, {state.ray().origin}, 0));
        };
        Surface surface{};
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add);
        if (arrival == Walk::Arrival::passed_through) return true;

        const Vec3 toward_viewer = -state.ray().direction;
        screen.hits[state.pixel] = {hit.point, surface.position, toward_viewer, walk.segment.media, walk.throughput};
        if (arrival == Walk::Arrival::left_scene) {
            screen.guides[state.pixel] = {{}, 0, splat(1), none};
            return false;
        }
        const InstanceView& instance = scene.instances[hit.point.instance];
        const float side = copysignf(1.0F, dot(surface.normal, toward_viewer));
        screen.guides[state.pixel] = {surface.shading_normal * side, scene.camera.project(surface.position).depth,
                                      splat(1), instance.material};
        if (reprojections != nullptr) {
            if (instance.moves) surface = surface_at(previous, hit.point);
            reprojections[state.pixel] = {previous.camera.project(surface.position), surface.shading_normal * side};
        }
        return false;
    }
};

}  // namespace restir
