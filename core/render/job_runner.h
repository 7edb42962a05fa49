#pragma once

#include "core/render/job_setup.h"

namespace restir {

/// Called between frames with what is being done, and how much of that is done. It may throw to stop.
using TaskProgress = std::function<void(const std::string& task, double share)>;
/// Called with each finished image and its statistics, once its files are written.
using ImageHandler = std::function<void(int number, const Image& image, const Json& stats)>;

/// Renders one job and writes its files.
class JobRunner {
public:
    /// Makes every check that can be made without rendering, the quick ones first, and throws InputError. `scene`, if
    /// given, stands in for the job's own, and is copied.
    JobRunner(Job job, IntegratorFactory factory, const Scene* scene = nullptr);

    /// Runs the history and renders each image. Returns the statistics: those of the image, or for a sequence the
    /// totals, with each image's under "images".
    Json run(const TaskProgress& progress, const ImageHandler& handler);
    /// Makes the next `run` an independent one.
    void reseed(uint64_t seed);

    const Job& job() const { return job_; }
    const Scene& scene() const { return *scene_; }
    /// The job's file and all that the scene has read.
    std::vector<std::filesystem::path> inputs() const;

private:
    void write_image(int number, const Image& image, const Json& resolved);

    Job job_;
    std::shared_ptr<Scene> scene_;
    double import_seconds_ = 0;
    std::unique_ptr<Renderer> renderer_;
};

/// Checks several jobs before the first is rendered: each by itself, and that none writes what another reads or writes.
/// It loads their scenes, one at a time.
void check_batch(const std::vector<Job>& jobs, IntegratorFactory factory);

}  // namespace restir
