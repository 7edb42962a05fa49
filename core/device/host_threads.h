#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <optional>

namespace restir {

/// A pool of exactly this many threads, or of one for each core if that is 0.
class HostThreads {
public:
    explicit HostThreads(int count) : arena_(count > 0 ? count : tbb::task_arena::automatic) {
        if (count > tbb::this_task_arena::max_concurrency())
            limit_.emplace(tbb::global_control::max_allowed_parallelism, count);
    }

    int count() const { return arena_.max_concurrency(); }
    template <class Work>
    void run(const Work& work) {
        arena_.execute(work);
    }

private:
    std::optional<tbb::global_control> limit_;
    tbb::task_arena arena_;
};

}  // namespace restir
