#pragma once

#include <cstdint>

namespace restir {

/// Where a step's shifts are made: inside its merge, or in passes of their own (pairs + resample).
enum class Schedule : uint8_t { automatic, kernel, queue };

/// Finds the faster schedule of one kind of step, by timing both for a few frames, at ever longer intervals.
class ScheduleChoice {
public:
    explicit ScheduleChoice(Schedule wanted) : wanted_(wanted), queued_(wanted == Schedule::queue) {}

    bool queued() const { return is_timed() ? trial_queues() : queued_; }
    /// The schedule that is kept between trials.
    const char* name() const { return queued_ ? "queue" : "kernel"; }
    /// Whether this frame's steps must report their seconds.
    bool is_timed() const { return wanted_ == Schedule::automatic && frame_ >= trial_start_; }
    void add(double seconds) { seconds_[trial_queues() ? 1 : 0] += seconds; }

    /// After each frame that ran such a step.
    void end_frame() {
        if (++frame_ < trial_start_ + trial_frames || wanted_ != Schedule::automatic) return;
        queued_ = seconds_[1] < seconds_[0];
        seconds_[0] = seconds_[1] = 0;
        trial_start_ = 4 * frame_;
    }

private:
    static constexpr int64_t trial_frames = 4;

    /// In the order A B B A, which cancels a steady drift, as while reservoirs fill.
    bool trial_queues() const { return frame_ - trial_start_ == 1 || frame_ - trial_start_ == 2; }

    Schedule wanted_;
    bool queued_;
    int64_t frame_ = 0, trial_start_ = 1;
    double seconds_[2] = {};
};

}  // namespace restir
