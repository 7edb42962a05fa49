// Launches the passes of one reuse step, under either schedule.
#pragma once

#include <chrono>

#include "core/device/launch.h"
#include "core/error.h"
#include "integrators/resampling/screen_buffers.h"

namespace restir {

/// The memory of a set of slots.
template <class Sample>
struct SlotBuffers {
    Buffer<Reservoir<Sample>> reservoirs;
    Buffer<Rgb> estimates;

    Slots<Sample> slots() const { return {reservoirs.data(), estimates.data()}; }
    void ensure(Device& device, size_t size) {
        reservoirs.ensure(device, size);
        estimates.ensure(device, size);
    }
};

/// Tells the steps of one frame apart, so that each has random numbers of its own. A step takes this one for its
/// neighbours, and the next for its merge.
constexpr uint32_t step_purpose(uint32_t number) { return 0x100 + 2 * number; }

template <class Domain>
class Merger {
public:
    using Sample = typename Domain::Sample;

    explicit Merger(const ReuseSettings& settings)
        : temporal_(settings.temporal_schedule), spatial_(settings.spatial_schedule) {}

    /// Merges the items of `grid` into `merged`. `rows` is as in MergePass.
    void run(Device& device, const char* name, const FrameState& frame, const ScreenBuffers& screen,
             const ReuseStep<Domain>& step, Grid grid, uint32_t number, Slots<Sample> merged,
             SweepRow* rows = nullptr) {
        using Clock = std::chrono::steady_clock;
        const bool temporal = step.crosses_frames();
        ScheduleChoice& choice = temporal ? temporal_ : spatial_;
        (temporal ? ran_temporal_ : ran_spatial_) = true;
        ShiftTable<Domain> table{step};
        if (choice.queued()) reserve_table(device, table);
        if (choice.is_timed()) device.synchronize();
        const Clock::time_point start = Clock::now();

        const auto merge = [&]<Merge Kind>() {
            launch(device, name, grid,
                   MergePass<Domain, Kind>{table, frame.seed, step_purpose(number) + 1, screen.screen().guides,
                                           screen.previous_screen().guides, merged, rows});
        };
        if (step.settings.repairs_winner()) {
            merge.template operator()<Merge::winner>();
        } else if (choice.queued()) {
            fill_table(device, name, table, grid);
            merge.template operator()<Merge::queued>();
        } else if (step.settings.normalization == Normalization::balance) {
            merge.template operator()<Merge::balance>();
        } else {
            merge.template operator()<Merge::pairwise>();
        }
        if (!choice.is_timed()) return;
        device.synchronize();
        choice.add(std::chrono::duration<double>(Clock::now() - start).count());
    }

    /// Between frames.
    void next_frame() {
        if (std::exchange(ran_temporal_, false)) temporal_.end_frame();
        if (std::exchange(ran_spatial_, false)) spatial_.end_frame();
    }

    Json schedules() const { return {{"temporal", temporal_.name()}, {"spatial", spatial_.name()}}; }
    size_t bytes() const {
        return values_.bytes() + moved_.bytes() + shadows_.bytes() + tasks_[0].bytes() + tasks_[1].bytes() +
               tasks_[2].bytes();
    }

    /// What the queued schedule takes for each item of a step with this many neighbours.
    static size_t bytes_per_item(Normalization normalization, int neighbors, bool reciprocal) {
        return shifts_per_item(normalization, neighbors, reciprocal) * (sizeof(ShiftValue) + sizeof(ShiftTask)) +
               size_t(neighbors) * sizeof(Sample);
    }

private:
    struct Counts {
        size_t shifts, inward;

        explicit Counts(const ReuseStep<Domain>& step)
            : shifts(step.lists.items *
                     shifts_per_item(step.settings.normalization, step.lists.most, step.lists.reciprocal)),
              inward(size_t(step.lists.items) * size_t(step.lists.most)) {}
    };

    /// Empty queues, as PairPass takes them.
    std::array<Queue<ShiftTask>, 3> start_queues(Device& device, const ReuseStep<Domain>& step) {
        const Counts counts(step);
        const size_t backward = step.crosses_frames() ? counts.shifts - counts.inward : 0;
        bool unwalked = false;
        if constexpr (HasShiftWalks<Domain>) unwalked = step.domain.has_unwalked();
        return {tasks_[0].start(device, uint32_t(counts.shifts - backward)),
                tasks_[1].start(device, uint32_t(backward)),
                tasks_[2].start(device, uint32_t(unwalked ? counts.shifts : 0))};
    }

    /// Takes all memory, so that a timing leaves that out.
    void reserve_table(Device& device, ShiftTable<Domain>& table) {
        const ReuseStep<Domain>& step = table.step;
        const Counts counts(step);
        if (counts.shifts >= size_t(1) << 31)
            throw InputError("setting 'schedule': {} shifts are too many for a queue", counts.shifts);
        values_.reserve(device, counts.shifts);
        table.values = values_.data();
        if constexpr (HasQuickShifts<Domain>) shadows_.reserve(device, counts.shifts);
        table.shadows = shadows_.data();
        bool keeps_samples = false;
        if constexpr (requires { step.domain.keeps_samples(true); })
            keeps_samples = step.domain.keeps_samples(step.crosses_frames());
        if (!keeps_samples) {
            moved_.reserve(device, counts.inward);
            table.moved = moved_.data();
        }
        queues_ = start_queues(device, step);
    }

    void fill_table(Device& device, const char* name, const ShiftTable<Domain>& table, Grid grid) {
        const ReuseStep<Domain>& step = table.step;
        const int stages = step.settings.normalization == Normalization::balance && step.lists.most > 1 ? 2 : 1;
        for (int stage = 0; stage < stages; ++stage) {
            if (stage > 0) queues_ = start_queues(device, step);
            launch(device, name, grid, PairPass<Domain>{table, {queues_[0], queues_[1], queues_[2]}, stage == 1});
            if constexpr (HasQuickShifts<Domain>) {
                launch(device, name, {uint32_t(Counts(step).shifts)},
                       ShadowPass<Domain>{step.domain.scenes[0], table.shadows, table});
            }
            for (int queue = 0; queue < 3; ++queue) {
                const Queue<ShiftTask>& tasks = queues_[queue];
                if constexpr (HasShiftWalks<Domain>) {
                    if (queue < 2) {
                        launch(device, name, tasks.grid(),
                               ShiftWalkPass<Domain>{step.domain.scenes[queue], table, tasks.items});
                        continue;
                    }
                }
                launch(device, queue == 2 ? "manifold_shift" : name, tasks.grid(),
                       ShiftPass<Domain>{table, tasks.items});
            }
        }
    }

    ScheduleChoice temporal_, spatial_;
    bool ran_temporal_ = false, ran_spatial_ = false;
    Buffer<ShiftValue> values_;
    Buffer<Sample> moved_;
    Buffer<StoredRay> shadows_;
    QueueBuffer<ShiftTask> tasks_[3];
    std::array<Queue<ShiftTask>, 3> queues_{};
};

}  // namespace restir
