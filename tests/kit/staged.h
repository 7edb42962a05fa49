#pragma once

#include "core/import/import.h"
#include "core/render/timeline.h"

namespace restir::kit {

/// A native scene on the CPU, for tests that call kernel code.
class Staged {
public:
    explicit Staged(const std::string& json) : Staged(scene_from_json(Json::parse(json), {"test"})) {}
    explicit Staged(Scene scene, std::shared_ptr<Device> host = open_device("cpu", 1))
        : stage(std::make_shared<Stage>(std::make_shared<const Scene>(std::move(scene)), std::move(host))),
          timeline_(stage, {8, 8}) {}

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
