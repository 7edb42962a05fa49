#include "core/render/batch.h"

#include "core/error.h"
#include "core/render/job_outputs.h"

namespace restir {

Batch::Batch(std::vector<Job> jobs, IntegratorFactory factory, std::function<void(const std::string&)> tell)
    : jobs_(std::move(jobs)), factory_(factory), tell_(std::move(tell)), outcomes_(jobs_.size()) {
    std::vector<std::filesystem::path> outputs, inputs;
    for (const Job& job : jobs_) {
        std::ranges::move(output_files(job), std::back_inserter(outputs));
        inputs.insert(inputs.end(), {job.file, job.scene_file});
    }
    check_outputs(outputs, inputs);
    for (size_t i = 0; i < jobs_.size(); ++i) {
        attempt(i, [&] {
            const JobScene loaded = shelf_.scene(jobs_[i]);
            inputs.insert(inputs.end(), loaded.scene->files.begin(), loaded.scene->files.end());
            check_job_scene(jobs_[i], *loaded.scene);
        });
    }
    check_outputs(outputs, inputs);
}

void Batch::run(const std::function<void(JobRunner&)>& render) {
    Receipts receipts;
    for (size_t i = 0; i < jobs_.size(); ++i) {
        if (outcomes_[i].kind != Outcome::Kind::waiting) continue;
        attempt(i, [&] {
            JobRunner runner(jobs_[i], factory_, shelf_);
            runner.leave_receipt(receipts);
            render(runner);
            outcomes_[i].kind = Outcome::Kind::done;
        });
    }
    std::error_code ignored;
    for (const std::filesystem::path& receipt : receipts) std::filesystem::remove(receipt, ignored);
}

void Batch::attempt(size_t job, const std::function<void()>& work) {
    try {
        work();
    } catch (const Interrupted&) {
        throw;
    } catch (const std::exception& error) {
        const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
        outcomes_[job] = {is_input ? Outcome::Kind::bad_input : Outcome::Kind::failed, cause_of(error)};
        tell_(fmt::format("{} is left out: {}", jobs_[job].source().string(), outcomes_[job].cause));
    }
}

}  // namespace restir
