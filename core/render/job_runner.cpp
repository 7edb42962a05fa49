#include "core/render/job_runner.h"

#include <algorithm>
#include <chrono>

#include "core/atomic_file.h"
#include "core/error.h"
#include "core/image/image_file.h"
#include "core/render/describe.h"
#include "core/render/integrator.h"
#include "core/render/job_outputs.h"

namespace restir {
namespace {

namespace fs = std::filesystem;

bool writes_exr(const Job& job) {
    bool found = false;
    for (const fs::path& output : job.outputs) found |= output_format(output) == ImageFormat::exr;
    return found;
}

/// Adds numbers, and objects of numbers key by key.
void add_up(Json& total, const Json& part) {
    if (total.is_null()) {
        total = part;
    } else if (part.is_object()) {
        for (const auto& [key, value] : part.items()) add_up(total[key], value);
    } else if (total.is_number_integer() && part.is_number_integer()) {
        total = total.get<int64_t>() + part.get<int64_t>();
    } else if (part.is_number()) {
        total = total.get<double>() + part.get<double>();
    }
}

Json sequence_stats(const Json& images) {
    Json total = images.front();
    for (size_t i = 1; i < images.size(); ++i) {
        for (const char* key : {"frames", "render_seconds", "rays", "non_finite", "passes", "counters"}) {
            add_up(total[key], images[i].at(key));
        }
        total["peak_bytes"] = std::max(total["peak_bytes"], images[i].at("peak_bytes"));
    }
    total.erase("scene_time");
    total["images"] = images;
    return total;
}

}  // namespace

JobRunner::JobRunner(Job job, IntegratorFactory factory, const Scene* scene) : job_(std::move(job)) {
    auto integrator = job_integrator(job_, factory, job_.realtime());
    if (!writes_exr(job_) && !job_.aovs.empty()) {
        throw InputError("aov '{}': AOVs are written as layers of an .exr file, and no output is one", job_.aovs[0]);
    }
    const std::vector<fs::path> outputs = output_files(job_);
    check_outputs(outputs, std::array{job_.file, job_.scene_file});
    check_device(job_.device);

    const auto began = std::chrono::steady_clock::now();
    scene_ = std::make_shared<Scene>(scene ? *scene : load_job_scene(job_));
    if (scene) edit_scene(*scene_, job_);
    import_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    check_outputs(outputs, inputs());
    const RenderOptions options = job_options(job_, *scene_);
    for (int image = -job_.history; image < job_.frames.value_or(1); ++image) {
        scene_->camera_to_world(scene_->camera, job_.time_of(image));  // Throws if the camera has no direction then.
    }

    renderer_ =
        std::make_unique<Renderer>(make_stage(scene_, job_.device, job_.threads), std::move(integrator), options);
    const std::vector<std::string> known = renderer_->aov_names();
    for (const std::string& name : job_.aovs) {
        if (std::ranges::find(known, name) == known.end()) throw InputError("{}", unknown_name("AOV", name, known));
    }
    std::vector<double> times;
    for (int image = 0; image < job_.frames.value_or(1); ++image) times.push_back(job_.time_of(image));
    renderer_->check(times);
}

Json JobRunner::run(const TaskProgress& progress, const ImageHandler& handler) {
    const int count = job_.frames.value_or(1);
    const Json resolved = resolved_job(job_, *scene_, renderer_->integrator());
    const std::string history = "history", rendering = "rendering";
    if (job_.history > 0) {
        renderer_->warm(job_.history, job_.start, job_.fps, [&](double share) { progress(history, share); });
    }
    Json images = Json::array();
    for (int number = 0; number < count; ++number) {
        if (number > 0) renderer_->clear();
        renderer_->render(job_.time_of(number), job_budget(job_, *scene_),
                          [&](double share) { progress(rendering, (number + share) / count); });
        Json stats = renderer_->stats();
        stats["load_seconds"] = stats.value("load_seconds", 0.0) + import_seconds_;
        stats["scene_time"] = job_.time_of(number);
        stats["notes"] = scene_->notes;
        images.push_back(stats);

        const Image image = renderer_->image();
        write_image(number, image, resolved);
        if (numbers_its_stats(job_)) {
            stats["job"] = resolved;
            write_atomically(numbered(job_.stats, number), json_text(stats, 2) + '\n');
        }
        handler(number, image, stats);
    }
    Json stats = job_.frames ? sequence_stats(images) : images.front();
    stats["job"] = resolved;
    if (!job_.stats.empty() && !numbers_its_stats(job_)) write_atomically(job_.stats, json_text(stats, 2) + '\n');
    return stats;
}

void JobRunner::write_image(int number, const Image& image, const Json& resolved) {
    if (job_.outputs.empty()) return;
    Picture picture{.image = image, .display = job_.display, .job = json_text(resolved)};
    for (const std::string& name : job_.aovs) picture.layers.push_back({name, renderer_->aov(name)});
    for (const fs::path& output : job_.outputs) write_picture(image_path(job_, output, number), picture);
}

void JobRunner::reseed(uint64_t seed) {
    job_.seed = seed;
    renderer_->reset(seed);
}

std::vector<fs::path> JobRunner::inputs() const {
    std::vector<fs::path> files = scene_->files;
    files.push_back(job_.file);
    return files;
}

void check_batch(const std::vector<Job>& jobs, IntegratorFactory factory) {
    if (jobs.size() < 2) return;  // A lone job's runner makes the same checks.
    std::vector<fs::path> outputs, inputs;
    for (const Job& job : jobs) std::ranges::move(output_files(job), std::back_inserter(outputs));
    check_outputs(outputs, inputs);
    for (const Job& job : jobs) std::ranges::move(JobRunner(job, factory).inputs(), std::back_inserter(inputs));
    check_outputs(outputs, inputs);
}

}  // namespace restir
