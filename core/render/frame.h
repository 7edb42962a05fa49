// What an integrator is given to render one frame.
#pragma once

#include "core/device/pass.h"
#include "core/image/film.h"
#include "core/scene/view.h"

namespace restir {

struct Scene;
class SceneAssets;

/// The source of a frame's random numbers.
struct FrameSeed {
    uint32_t low, high;  ///< the seed, well mixed
    uint32_t number;

    /// Each pixel has a sequence of its own, and takes one point of it each frame.
    RESTIR_HD SampleKey key(uint32_t pixel) const { return {hash(hash(pixel ^ low) + high), number}; }
};

/// For a reconstruction: the part of the film that the camera sees directly, or by way of delta lobes alone.
struct SeenLight {
    double* sums;
    bool filled = false;  ///< by an integrator that renders that light apart
};

struct FrameState {
    SceneView scene;
    /// The scene of this renderer's last frame. Only if `has_previous` may anything from that frame be used.
    SceneView previous;
    bool has_previous;
    LightMap to_previous, from_previous;
    FrameSeed seed;
    int32_t max_bounces;
    Film film;
    bool starts_image;   ///< the film is empty
    uint64_t* counters;  ///< one for each of the integrator's `counter_names`
    double time;
    /// For tables that an integrator builds on the host. They hold while `assets->revision` stays the same.
    const Scene* host_scene;
    const SceneAssets* assets;
    SeenLight* seen_light;  ///< on the host; null if nobody asks for it

    /// Whether more than the camera differs from the previous frame.
    bool world_changed() const {
        return scene.lights.records != previous.lights.records || scene.lights.lasers != previous.lights.lasers ||
               scene.moving_placements != previous.moving_placements;
    }

    /// For a pass that is to add no light.
    FrameState without_film() const {
        FrameState copy = *this;
        copy.film = {};
        return copy;
    }

    Grid pixels() const { return {uint32_t(scene.camera.width), uint32_t(scene.camera.height)}; }
    uint32_t pixel_count() const { return uint32_t(scene.camera.width) * uint32_t(scene.camera.height); }
};

}  // namespace restir
