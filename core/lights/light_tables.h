// A scene's lights on a device: what holds for as long as the list of lights does, and what changes with time.
#pragma once

#include "core/lights/sky_table.h"
#include "core/lights/tree_builder.h"
#include "core/scene/assets.h"

namespace restir {

/// The order of the lights, the shape of their tree and the tables of the skies.
class LightPlan {
public:
    /// Takes over from `earlier` whatever still serves.
    LightPlan(const Scene& scene, std::shared_ptr<const SceneAssets> scene_assets, double shape_time,
              const LightPlan* earlier);

    bool has_same_lights(const LightPlan& other) const { return identities_ == other.identities_; }

    /// For each of this plan's named lights, its index in `other`, or −1.
    std::vector<int32_t> indices_in(const LightPlan& other) const;

    const std::shared_ptr<const SceneAssets> assets;
    const uint64_t revision;
    /// The whole second whose positions shape the tree. It is refitted to the times nearest to that, so its shape never
    /// depends on which instant was rendered first.
    const double epoch;
    /// Lights with no surface: indices into Scene::lights, in the order of a LightSet.
    std::vector<int32_t> named;
    std::vector<int32_t> lasers;  ///< likewise; they are not among `named`
    uint32_t surface_count = 0, finite_count = 0, distant_count = 0;
    bool changes = false;  ///< with time, or with the camera
    struct Shape {
        LightTopology topology;
        Buffer<uint32_t> slots;
        std::vector<Vec3> named_positions;
    };
    std::shared_ptr<const Shape> shape;
    std::map<std::pair<int32_t, SkyLayout>, std::shared_ptr<const SkyTable>> sky_tables;

private:
    using Identities = std::vector<std::pair<std::string, Light::Type>>;

    void shape_tree(const Scene& scene, const LightPlan* earlier);

    std::shared_ptr<const Identities> identities_;  ///< shared with the earlier plan, if equal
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
    void update_infinite(const Scene& scene, double time, const Transform& camera);

    Buffer<LightRecord> records_;
    Buffer<LightNode> nodes_;
    Buffer<LightBounds> node_bounds_;
    Buffer<SkyView> skies_;
    Buffer<Laser> lasers_;
    Buffer<float> infinite_cdf_;
    std::vector<LightRecord> named_;
    bool filled_ = false;
};

}  // namespace restir
