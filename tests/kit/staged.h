#pragma once

#include "core/import/import.h"
#include "core/render/timeline.h"

namespace restir::kit {

/// A native scene on the CPU, for tests that call kernel code.
class Staged {
public:
    explicit Staged(const std::string& json) : Staged(scene_from_json(Json::parse(json), {"test"})) {}
    explicit Staged(Scene scene)
        : stage(make_stage(std::make_shared<const Scene>(std::move(scene)), "cpu", 1)), timeline_(stage, {8, 8}) {}

    const SceneView& at(double time) {
        timeline_.move_to(time);
        return timeline_.now();
    }

    /// A world position, as kernels see it.
    Vec3 local(Vec3 world) const { return to_vec3(to_vector(world) - stage->refresh(0)->assets->origin); }

    const std::shared_ptr<Stage> stage;

private:
    Timeline timeline_;
};

}  // namespace restir::kit
