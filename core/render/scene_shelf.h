#pragma once

#include "core/render/job.h"

namespace restir {

/// A job's scene, with its lights and its camera.
struct JobScene {
    std::shared_ptr<const Scene> scene;
    std::optional<uint64_t> digest;  ///< of its files; none if it may differ from them
    double load_seconds = 0;
};

/// Lets the jobs of a batch share scenes. It keeps those that fit in a quarter of the memory, and the latest.
class SceneShelf {
public:
    JobScene scene(const Job& job);
    /// The last stage again, if the job would make the same one.
    std::shared_ptr<Stage> stage(const Job& job, const JobScene& scene);

private:
    void make_room();

    std::map<std::string, JobScene> loaded_;
    std::string stage_key_;
    std::shared_ptr<Stage> stage_;
};

}  // namespace restir
