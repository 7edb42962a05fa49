// `restir render`: one job or a batch, with its progress, its signals and its summary.
#include <fmt/ranges.h>

#include <atomic>
#include <csignal>

#include "cli/flags.h"
#include "core/error.h"
#include "core/progress_bar.h"
#include "core/render/batch.h"
#include "core/render/describe.h"
#include "core/render/job_outputs.h"
#include "integrators/registry.h"

namespace restir::cli {
namespace {

std::atomic<bool> asked_to_stop = false;

/// While it lives, Ctrl-C and SIGTERM end the render at its next frame. A second Ctrl-C ends it at once.
struct GentleStop {
    GentleStop() {
        for (const int number : {SIGINT, SIGTERM}) std::signal(number, ask);
    }
    GentleStop(const GentleStop&) = delete;
    GentleStop& operator=(const GentleStop&) = delete;
    ~GentleStop() {
        for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
    }

    static void ask(int /*number*/) {
        asked_to_stop = true;
        std::signal(SIGINT, SIG_DFL);
    }
    static void check() {
        if (asked_to_stop) throw Interrupted("interrupted");
    }
};

void tell(const std::string& line) { fmt::print(stderr, "{}\n", line); }

void render_one(JobRunner& runner) {
    GentleStop::check();
    const GentleStop signals;
    const Job& job = runner.job();
    for (const std::string& remark : scene_remarks(runner.scene())) tell(remark);
    ProgressBar bar;
    const auto progress = [&](const std::string& task, double share) {
        GentleStop::check();
        if (!job.quiet) bar.update(task, share);
    };
    const auto tell_below_bar = [&](const std::string& line) {
        bar.clear();
        tell(line);
    };
    const auto finished = [&](int number, const Image& image, const Json& stats) {
        if (stats.at("non_finite") != 0)
            tell_below_bar(fmt::format("warning: {} samples were not finite", json_text(stats.at("non_finite"))));
        if (job.quiet) return;
        std::vector<std::string> files;
        for (const auto& output : job.outputs) files.push_back(image_path(job, output, number).string());
        tell_below_bar(fmt::format("{}: {}x{}, {}{}, {} spp in {:.2f} s", fmt::join(files, ", "), image.width,
                                   image.height, job.integrator, stats.value("biased", false) ? " (biased)" : "",
                                   stats.value("frames", int64_t(0)), stats.value("render_seconds", 0.0)));
    };
    runner.run({progress, finished, tell_below_bar});
}

Job job_to_render(const std::string& input, const Flags& flags) {
    Job job = job_of(input, flags);
    if (job.outputs.empty()) job.outputs = {job.source().filename().replace_extension(".exr")};
    return job;
}

/// These checks take a moment, while the user is still there. Every job with a fault gets a line.
std::vector<Job> checked_jobs(const std::vector<std::string>& inputs, const Flags& flags) {
    std::vector<Job> jobs;
    std::vector<std::string> faults;
    for (const std::string& input : inputs) {
        try {
            const Job& job = jobs.emplace_back(job_to_render(input, flags));
            check_job(job, make_integrator);
            if (!job.inline_scene && !std::filesystem::exists(job.scene_file))
                throw InputError("{}: no such file", job.scene_file.string());
        } catch (const InputError& error) {
            const std::string_view cause = error.what();
            const bool names_input = cause.starts_with(input) || cause.starts_with("command line");
            const std::string fault = names_input ? std::string(cause) : fmt::format("{}: {}", input, cause);
            if (std::ranges::count(faults, fault) == 0) faults.push_back(fault);
        }
    }
    if (!faults.empty()) throw InputError("{}", fmt::join(faults, "\nrestir: "));
    return jobs;
}

/// Throws unless every job is done.
void sum_up(const Batch& batch) {
    using Kind = Batch::Outcome::Kind;
    const auto count = [&](Kind kind) { return std::ranges::count(batch.outcomes(), kind, &Batch::Outcome::kind); };
    std::string summary = fmt::format("{} of {} jobs done", count(Kind::done), batch.jobs().size());
    if (count(Kind::waiting) > 0) summary += fmt::format(", {} interrupted", count(Kind::waiting));
    for (size_t i = 0; i < batch.jobs().size(); ++i) {
        if (const std::string& cause = batch.outcomes()[i].cause; !cause.empty())
            summary += fmt::format("\n  failed: {}: {}", batch.jobs()[i].source().string(), cause);
    }
    if (count(Kind::failed) + count(Kind::waiting) > 0) throw std::runtime_error(summary);
    if (count(Kind::bad_input) > 0) throw InputError("{}", summary);
    if (!std::ranges::all_of(batch.jobs(), &Job::quiet)) tell(summary);
}

}  // namespace

void render(const std::vector<std::string>& inputs, const Flags& flags) {
    if (inputs.size() == 1) {
        SceneShelf shelf;
        JobRunner runner(job_to_render(inputs[0], flags), make_integrator, shelf);
        return render_one(runner);
    }
    Batch batch(checked_jobs(inputs, flags), make_integrator, tell);
    try {
        batch.run(render_one);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the summary tells of it.
    }
    sum_up(batch);
}

}  // namespace restir::cli
