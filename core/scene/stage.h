// A scene on a device, and its views at single instants.
#pragma once

#include "core/lights/light_tables.h"

namespace restir {

/// Keeps a device's copy of a scene up to date with its edits.
class Stage {
public:
    Stage(std::shared_ptr<const Scene> host_scene, std::shared_ptr<Device> target);

    /// Rebuilds whatever edits have outdated, and returns the plan for this time, which holds the assets.
    std::shared_ptr<const LightPlan> refresh(double time);
    /// The plan's tables, if they never change; else null.
    std::shared_ptr<LightTables> still_lights() const { return still_lights_; }

    const std::shared_ptr<Device> device;
    const std::shared_ptr<const Scene> scene;
    double load_seconds = 0;

private:
    std::shared_ptr<const LightPlan> plan_;
    std::shared_ptr<LightTables> still_lights_;
};

/// The scene at one instant, with a top-level hierarchy and light tables of its own wherever those change.
class Snapshot {
public:
    /// `camera` lacks only its media.
    void update(Stage& stage, double time, const CameraView& camera, const Transform& camera_to_world,
                int32_t camera_medium);

    const SceneView& view() const { return view_; }
    /// Null before the first update.
    const LightPlan* plan() const { return lights_ ? lights_->plan.get() : nullptr; }

private:
    void move_instances(const Scene& scene, double time);

    std::shared_ptr<const SceneAssets> assets_;
    std::unique_ptr<TopLevel> top_level_;
    Buffer<Placement> placements_;
    Buffer<MediumStack> probes_;
    std::shared_ptr<LightTables> lights_;
    SceneView view_{};
};

}  // namespace restir
