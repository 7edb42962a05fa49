// Several jobs in one command.
#pragma once

#include "core/render/job_runner.h"

namespace restir {

/// Thrown by a listener's `progress`, it ends the whole batch.
struct Interrupted : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Batch {
public:
    struct Outcome {
        enum class Kind : uint8_t { waiting, done, bad_input, failed };
        Kind kind = Kind::waiting;
        std::string cause;
    };

    /// Takes jobs that have passed `check_job`, and loads their scenes. Throws InputError if one would write what
    /// another reads or writes. A job whose scene is bad is told of at once, and left out.
    Batch(std::vector<Job> jobs, IntegratorFactory factory, std::function<void(const std::string&)> tell);

    /// Calls `render` for each job, and goes on past those that fail. If it is stopped, the next one skips those that
    /// are done.
    void run(const std::function<void(JobRunner&)>& render);

    const std::vector<Job>& jobs() const { return jobs_; }
    const std::vector<Outcome>& outcomes() const { return outcomes_; }

private:
    void attempt(size_t job, const std::function<void()>& work);

    std::vector<Job> jobs_;
    IntegratorFactory factory_;
    std::function<void(const std::string&)> tell_;
    SceneShelf shelf_;
    std::vector<Outcome> outcomes_;
};

}  // namespace restir
