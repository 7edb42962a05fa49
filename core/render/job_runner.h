#pragma once

#include "core/render/job_setup.h"
#include "core/render/scene_shelf.h"

namespace restir {

/// Called between frames with what is being done, and how much of that is done. It may throw to stop.
using TaskProgress = std::function<void(const std::string& task, double share)>;

struct JobListener {
    TaskProgress progress;
    /// Called with each finished image and its statistics, once its files are written.
    std::function<void(int number, const Image& image, const Json& stats)> image;
    /// A line that the user must see, however quiet the job.
    std::function<void(const std::string& line)> tell;
};

/// The checkpoints of finished jobs, which hold no more than that they are done.
using Receipts = std::vector<std::filesystem::path>;

/// Renders one job and writes its files.
class JobRunner {
public:
    /// Makes every check that can be made without rendering, the quick ones first, and throws InputError. `scene`, if
    /// given, stands in for the job's own, and is copied.
    JobRunner(Job job, IntegratorFactory factory, SceneShelf& shelf, const Scene* scene = nullptr);

    /// Runs the history and renders each image, from the job's checkpoint if it has one. Returns the statistics: those
    /// of the image, or for a sequence the totals, with each image's under "images". If `progress` throws, it leaves a
    /// checkpoint and the image so far.
    Json run(const JobListener& listener);
    /// Makes `run` leave its checkpoint as a receipt, which the caller must remove.
    void leave_receipt(Receipts& receipts) { receipts_ = &receipts; }
    /// Makes the next `run` an independent one.
    void reseed(uint64_t seed);

    const Job& job() const { return job_; }
    const Scene& scene() const { return *scene_.scene; }

private:
    Job job_;
    JobScene scene_;
    std::unique_ptr<Renderer> renderer_;
    Receipts* receipts_ = nullptr;
};

/// The checks that need no scene. Throws InputError.
void check_job(const Job& job, IntegratorFactory factory);
/// The checks that need the scene, and no device. Throws InputError.
void check_job_scene(const Job& job, const Scene& scene);

}  // namespace restir
