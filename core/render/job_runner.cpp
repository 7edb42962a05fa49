#include "core/render/job_runner.h"

#include <OpenImageIO/timer.h>

#include <algorithm>

#include "core/atomic_file.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/image/image_file.h"
#include "core/render/checkpoint.h"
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

/// One pass through a job, which a checkpoint can take up at any frame.
class Run {
public:
    Run(const Job& job, const JobScene& scene, Renderer& renderer, const JobListener& listener, Receipts* receipts)
        : receipts_(receipts),
          job_(job),
          scene_(scene),
          renderer_(renderer),
          listener_(listener),
          resolved_(resolved_job(job, *scene.scene, renderer.integrator())) {
        if (job.outputs.empty() || job.checkpoint_seconds == 0 || !scene.digest) return;
        Json identity = resolved_;
        if (identity["scene"].is_string()) identity.erase("scene");  // The files count, wherever they now lie.
        identity["output"] = job.outputs.front().filename().string();
        checkpoint_.emplace(job.outputs.front(), identity, *scene.digest);
    }

    Json finish() {
        const int count = job_.frames.value_or(1);
        if (checkpoint_ && fs::exists(checkpoint_->file())) resume();
        if (const int left = job_.history - renderer_.stats().value("history_frames", 0); left > 0 && !is_done()) {
            renderer_.warm(left, job_.start, job_.fps,
                           [&](double share) { between_frames("history", 1 - (1 - share) * left / job_.history); });
        }
        while (!is_done()) {
            renderer_.render(job_.time_of(number()), budget_left(), [&](double share) {
                if (share < 1) between_frames("rendering", (number() + share) / count);
            });
            finish_image();
            renderer_.clear();
            if (!is_done()) between_frames("rendering", double(number()) / count);
        }
        Json stats = job_.frames ? sequence_stats(finished_) : finished_.front();
        stats["job"] = resolved_;
        if (!job_.stats.empty() && !numbers_its_stats(job_)) write_atomically(job_.stats, json_text(stats, 2) + '\n');
        std::error_code ignored;
        if (checkpoint_ && receipts_ != nullptr && save()) {
            receipts_->push_back(checkpoint_->file());
        } else if (checkpoint_) {
            fs::remove(checkpoint_->file(), ignored);
        }
        return stats;
    }

private:
    int number() const { return int(finished_.size()); }
    bool is_done() const { return number() == job_.frames.value_or(1); }

    std::vector<fs::path> files_of(int image) const {
        std::vector<fs::path> files;
        for (const fs::path& output : job_.outputs) files.push_back(image_path(job_, output, image));
        return files;
    }

    Budget budget_left() const {
        const Budget whole = job_budget(job_, *scene_.scene);
        const Json done = renderer_.stats();
        if (whole.frames > 0) return {.frames = whole.frames - done.value("frames", int64_t(0))};
        return {.seconds = whole.seconds - done.value("render_seconds", 0.0)};
    }

    void write(const std::vector<fs::path>& files, Picture picture) {
        if (files.empty()) return;
        picture.display = job_.display;
        picture.job = json_text(resolved_);
        for (const std::string& name : job_.aovs) picture.layers.push_back({name, renderer_.aov(name)});
        for (const fs::path& file : files) write_picture(file, picture);
    }

    void finish_image() {
        Json stats = renderer_.stats();
        stats["load_seconds"] = stats.value("load_seconds", 0.0) + scene_.load_seconds;
        stats["scene_time"] = job_.time_of(number());
        stats["notes"] = scene_.scene->notes;
        const Image image = renderer_.image();
        const std::vector<fs::path> files = files_of(number());
        write(files, {.image = image});
        if (checkpoint_ && (job_.frames || receipts_ != nullptr)) written_ = digest_files(files, written_);
        std::error_code ignored;
        for (const fs::path& file : files) {
            if (has_partial_) fs::remove(partial_path(file), ignored);
        }
        has_partial_ = false;

        finished_.push_back(stats);
        if (numbers_its_stats(job_)) {
            stats["job"] = resolved_;
            write_atomically(numbered(job_.stats, number() - 1), json_text(stats, 2) + '\n');
        }
        listener_.image(number() - 1, image, stats);
    }

    void between_frames(const char* task, double share) {
        // However slow the disk, checkpoints take no more than this share of the time.
        constexpr double most_share = 0.02;
        try {
            listener_.progress(task, share);
        } catch (...) {
            stop();
            throw;
        }
        if (!checkpoint_ || since_saving_() < std::max(job_.checkpoint_seconds, saving_seconds_ / most_share)) return;
        const double before = since_saving_();
        save();
        saving_seconds_ = since_saving_() - before;
        since_saving_.reset();
        since_saving_.start();
    }

    /// A checkpoint that cannot be written is no reason to give up the render.
    bool save() {
        try {
            const Json position{{"finished", finished_}, {"written", written_}, {"has_partial", has_partial_}};
            checkpoint_->write({position, is_done() ? std::string() : renderer_.save()});
            return true;
        } catch (const std::runtime_error& error) {
            listener_.tell(fmt::format("warning: no checkpoint: {}", error.what()));
            return false;
        }
    }

    void stop() {
        const auto frames = renderer_.stats().value("frames", int64_t(0));
        has_partial_ |= frames > 0;
        if (checkpoint_ && save())
            listener_.tell(fmt::format("{}: the same command goes on from here", checkpoint_->file().string()));
        if (frames == 0 || job_.outputs.empty()) return;
        renderer_.finish();
        std::vector<fs::path> files = files_of(number());
        std::ranges::transform(files, files.begin(), partial_path);
        write(files, {.image = renderer_.image(), .partial_frames = frames});
        listener_.tell(fmt::format("{}: partial, {} spp", files.front().string(), frames));
    }

    void resume() {
        const std::string name = checkpoint_->file().string();
        try {
            const auto [position, state] = checkpoint_->read();
            uint64_t written = 0;
            for (size_t image = 0; image < position.at("finished").size(); ++image)
                written = digest_files(files_of(int(image)), written);
            if (written != position.at("written")) throw Checkpoint::Unusable("the images before it have changed");
            finished_ = position.at("finished");
            if (!is_done()) renderer_.restore(state);
            written_ = written;
            has_partial_ = position.at("has_partial");
            listener_.tell(fmt::format("note: {}: {}", name, is_done() ? "this job is done already" : "resuming"));
        } catch (const Checkpoint::Unusable& cause) {
            listener_.tell(fmt::format("note: {}: {}; starting anew", name, cause.what()));
        }
    }

    Receipts* receipts_;
    const Job& job_;
    const JobScene& scene_;
    Renderer& renderer_;
    const JobListener& listener_;
    const Json resolved_;
    std::optional<Checkpoint> checkpoint_;
    OIIO::Timer since_saving_;
    double saving_seconds_ = 0;

    Json finished_ = Json::array();  ///< the statistics of each image
    uint64_t written_ = 0;           ///< the digest of their files
    bool has_partial_ = false;       ///< of the next one
};

}  // namespace

void check_job(const Job& job, IntegratorFactory factory) {
    const std::vector<std::string> known = aov_names(*job_integrator(job, factory, job.realtime()));
    if (!writes_exr(job) && !job.aovs.empty()) {
        throw InputError("aov '{}': AOVs are written as layers of an .exr file, and no output is one", job.aovs[0]);
    }
    for (const std::string& name : job.aovs) {
        if (!std::ranges::contains(known, name)) throw InputError("{}", unknown_name("AOV", name, known));
    }
    check_outputs(output_files(job), std::array{job.file, job.scene_file});
    check_device(job.device);
}

void check_job_scene(const Job& job, const Scene& scene) {
    check_outputs(output_files(job), scene.files);
    job_options(job, scene);
    for (int image = -job.history; image < job.frames.value_or(1); ++image) {
        scene.camera_to_world(scene.camera, job.time_of(image));  // Throws if the camera has no direction then.
    }
}

JobRunner::JobRunner(Job job, IntegratorFactory factory, SceneShelf& shelf, const Scene* scene) : job_(std::move(job)) {
    check_job(job_, factory);
    if (scene != nullptr) {
        const auto copy = std::make_shared<Scene>(*scene);
        edit_scene(*copy, job_);
        scene_ = {copy};
    } else {
        scene_ = shelf.scene(job_);
    }
    check_job_scene(job_, *scene_.scene);
    const auto stage =
        scene != nullptr ? make_stage(scene_.scene, job_.device, job_.threads) : shelf.stage(job_, scene_);
    renderer_ = std::make_unique<Renderer>(stage, job_integrator(job_, factory, job_.realtime()),
                                           job_options(job_, *scene_.scene));
    std::vector<double> times;
    for (int image = 0; image < job_.frames.value_or(1); ++image) times.push_back(job_.time_of(image));
    renderer_->check(times);
}

Json JobRunner::run(const JobListener& listener) { return Run(job_, scene_, *renderer_, listener, receipts_).finish(); }

void JobRunner::reseed(uint64_t seed) {
    job_.seed = seed;
    renderer_->reset(seed);
}

}  // namespace restir
