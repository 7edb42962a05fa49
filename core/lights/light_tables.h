// A scene's lights on a device: what holds for as long as the list of lights does, and what changes with time.
#pragma once

#include "core/lights/sky_table.h"
#include "core/lights/tree_builder.h"
#include "core/scene/assets.h"

namespace restir {

/// The order of the lights, the shape of their tree and the tables of the skies.
class LightPlan {
public:
    /// Takes over the sky tables of `earlier`, if it is of the same assets.
    LightPlan(const Scene& scene, std::shared_ptr<const SceneAssets> scene_assets, const LightPlan* earlier);

    /// For each of this plan's named lights, its index in `other`, or −1.
    std::vector<int32_t> indices_in(const LightPlan& other) const;

    const std::shared_ptr<const SceneAssets> assets;
    const uint64_t revision;
    /// Lights with no surface: indices into Scene::lights, in the order of a LightSet.
    std::vector<int32_t> named;
    uint32_t surface_count = 0, finite_count = 0, distant_count = 0;
    bool changes = false;  ///< with time, or with the camera
    LightTopology topology;
    Buffer<uint32_t> slots;
    std::map<std::pair<int32_t, SkyLayout>, std::shared_ptr<const SkyTable>> sky_tables;

private:
    std::vector<std::pair<std::string, Light::Type>> identities_;
};

/// The lights of a plan at one instant.
class LightTables {
public:
    explicit LightTables(std::shared_ptr<const LightPlan> light_plan);

    /// `view` has the placements of `time`. `camera` is what Scene::camera_to_world gives.
    void update(const Scene& scene, const SceneView& view, double time, const Transform& camera);

    const std::shared_ptr<const LightPlan> plan;
    LightSet set{};

private:
    Buffer<LightRecord> records_;
    Buffer<LightNode> nodes_;
    Buffer<LightBounds> node_bounds_;
    Buffer<SkyView> skies_;
    Buffer<float> infinite_cdf_;
    std::vector<LightRecord> named_;
    bool filled_ = false;
};

}  // namespace restir
