// The schedule of reuse, once for every domain.
#pragma once

#include "core/device/launch.h"
#include "core/error.h"
#include "integrators/resampling/screen_buffers.h"

namespace restir {

/// In each frame an integrator calls `begin_frame`, fills the screen and the slots that it returns, and calls
/// `finish_frame`.
template <class Domain>
class Resampler {
public:
    using Sample = typename Domain::Sample;

    Resampler(Settings& declared, bool reuses) : settings(declared, reuses), screen(settings) {}

    const ReuseSettings settings;
    ScreenBuffers screen;

    Slots<Sample> begin_frame(Device& device, const FrameState& frame) {
        screen.begin_frame(device, frame);
        if (settings.temporal) std::swap(current_, history_);
        current_.ensure(device, frame.pixel_count());
        return slots();
    }

    Slots<Sample> slots() const { return current_.slots(); }
    /// The previous frame's, between `begin_frame` and `reuse_history`; null if there are none.
    Slots<Sample> history(const FrameState& frame) const {
        return settings.temporal && frame.has_previous ? history_.slots() : Slots<Sample>{};
    }

    void finish_frame(Device& device, const FrameState& frame, const Domain& domain) {
        reuse_history(device, frame, domain);
        reuse_neighbors(device, frame, domain);
        shade(device, frame, domain);
    }

    // The three parts of `finish_frame`, for an integrator with passes between them.

    void reuse_history(Device& device, const FrameState& frame, const Domain& domain) {
        rounds_done_ = 0;
        if (history(frame).reservoirs == nullptr) return;
        reuse(device, "temporal", frame, domain,
              settings.spatiotemporal ? ReuseKind::spatiotemporal : ReuseKind::temporal, 0);
        rounds_done_ = settings.spatiotemporal ? 1 : 0;
        const BoilingPass<Sample> boiling{screen.leaders().width, screen.leaders().height, settings.boiling, slots()};
        if (settings.boiling > 0) launch(device, "temporal", boiling.grid(), boiling);
    }

    void reuse_neighbors(Device& device, const FrameState& frame, const Domain& domain) {
        for (int round = rounds_done_; round < settings.spatial_passes && settings.neighbors.boosted_count > 0; ++round)
            reuse(device, "spatial", frame, domain, ReuseKind::spatial, 2 + round);
        if (screen.leaders().rate != Leaders::Rate::pixel && settings.shade.gaps == Gaps::resample)
            reuse(device, "gaps", frame, domain, ReuseKind::gaps, 1);
    }

    void shade(Device& device, const FrameState& frame, const Domain& domain) {
        const auto run = [&]<bool Evaluates>(const char* name) {
            launch(device, name, frame.pixels(),
                   ShadePass<Domain, Evaluates>{domain, settings.shade, screen.leaders(), screen.screen().guides,
                                                slots(), screen.output(frame), screen.unfiltered()});
        };
        if (settings.shade.target_occlusion == Occlusion::ignored || settings.shade.gaps == Gaps::share) {
            run.template operator()<true>("visibility");
        } else {
            run.template operator()<false>("shade");
        }
        screen.filter(device, frame);
    }

    std::vector<std::string> aov_names() const {
        std::vector<std::string> names{"confidence", "weight", "source", "reuse"};
        if (settings.audit) names.emplace_back("variance");
        return names;
    }

    /// An image of `value(reservoir)`.
    template <class Value>
    Image view(const Value& value) const {
        Image image(screen.leaders().width, screen.leaders().height, 1);
        std::ranges::transform(current_.reservoirs.download(), image.values.begin(), value);
        return image;
    }

    Image aov(const std::string& name) const {
        if (name == "variance") return screen.variance();
        return view([&](const ReservoirHead& reservoir) {
            if (name == "confidence") return reservoir.confidence.value();
            if (name == "weight") return reservoir.weight * reservoir.target();
            return reservoir.empty() ? -1.0F : float(name == "source" ? reservoir.trail.source : reservoir.trail.reuse);
        });
    }

    /// If audited: the mean and the peak of the last frame's W · p̂, and the memory in use. The peak shows first when an
    /// estimator comes loose.
    Json statistics() const {
        if (!settings.audit || current_.reservoirs.size() == 0) return Json::object();
        const std::vector<float> weights = aov("weight").values;
        return {{"mean_weight", std::accumulate(weights.begin(), weights.end(), 0.0) / double(weights.size())},
                {"peak_weight", std::ranges::max(weights)},
                {"reservoir_bytes", current_.reservoirs.bytes() + history_.reservoirs.bytes()},
                {"estimate_bytes", current_.estimates.bytes() + history_.estimates.bytes()},
                {"screen_bytes", screen.bytes()},
                {"shift_bytes", values_.bytes() + moved_.bytes() + tasks_[0].bytes() + tasks_[1].bytes()}};
    }

private:
    struct Memory {
        Buffer<Reservoir<Sample>> reservoirs;
        Buffer<Rgb> estimates;

        Slots<Sample> slots() const { return {reservoirs.data(), estimates.data()}; }
        void ensure(Device& device, size_t size) {
            reservoirs.ensure(device, size);
            estimates.ensure(device, size);
        }
    };

    /// `number` tells the steps of one frame apart, so that each has random numbers of its own.
    void reuse(Device& device, const char* name, const FrameState& frame, const Domain& domain, ReuseKind kind,
               uint32_t number) {
        constexpr uint32_t first_purpose = 0x100;
        const uint32_t purpose = first_purpose + 2 * number;
        const NeighborLists lists =
            screen.choose_neighbors(device, name, frame, kind, purpose, slots().heads(), history_.slots().heads());
        ShiftTable<Domain> table{{domain, kind, settings.merge, screen.leaders(), lists, slots(), history_.slots()}};

        // Only a spatial step reads what it replaces. History has been spent by then, and takes the result.
        const bool in_place = kind != ReuseKind::spatial;
        if (!in_place) {
            history_.ensure(device, current_.reservoirs.size());
            if (settings.rate != Leaders::Rate::pixel) {
                device.copy(history_.reservoirs.data(), current_.reservoirs.data(), current_.reservoirs.bytes());
                device.copy(history_.estimates.data(), current_.estimates.data(), current_.estimates.bytes());
            }
        }
        const auto merge = [&]<Merge Kind>() {
            launch(device, name, screen.grid(kind),
                   MergePass<Domain, Kind>{table, frame.seed, purpose + 1, screen.screen().guides,
                                           screen.previous_screen().guides, (in_place ? current_ : history_).slots()});
        };
        if (settings.merge.repairs_winner()) {
            merge.template operator()<Merge::winner>();
        } else if (settings.queued) {
            fill_table(device, name, table);
            merge.template operator()<Merge::queued>();
        } else if (settings.merge.normalization == Normalization::balance) {
            merge.template operator()<Merge::balance>();
        } else {
            merge.template operator()<Merge::pairwise>();
        }
        if (!in_place) std::swap(current_, history_);
    }

    void fill_table(Device& device, const char* name, ShiftTable<Domain>& table) {
        const ReuseStep<Domain>& step = table.step;
        const size_t shifts = step.lists.items * table.values_per_item();
        if (shifts >= size_t(1) << 31)
            throw InputError("setting 'schedule': {} shifts are too many for a queue", shifts);
        values_.reserve(device, shifts);
        table.values = values_.data();
        const bool across_frames = step.kind == ReuseKind::temporal || step.kind == ReuseKind::spatiotemporal;
        bool keeps_samples = false;
        if constexpr (requires { step.domain.keeps_samples(true); })
            keeps_samples = step.domain.keeps_samples(across_frames);
        if (!keeps_samples) {
            moved_.reserve(device, size_t(step.lists.items) * size_t(step.lists.most));
            table.moved = moved_.data();
        }

        const int stages = settings.merge.normalization == Normalization::balance && step.lists.most > 1 ? 2 : 1;
        for (int stage = 0; stage < stages; ++stage) {
            const size_t inward = size_t(step.lists.items) * size_t(step.lists.most);
            const PairPass<Domain> pairs{table,
                                         {tasks_[0].start(device, uint32_t(across_frames ? inward : shifts)),
                                          tasks_[1].start(device, uint32_t(across_frames ? shifts - inward : 0))},
                                         stage == 1};
            launch(device, name, screen.grid(step.kind), pairs);
            for (int to = 0; to < 2; ++to) {
                const Queue<ShiftTask>& tasks = pairs.tasks[to];
                if constexpr (HasShiftWalks<Domain>) {
                    launch(device, name, tasks.grid(),
                           ShiftWalkPass<Domain>{step.domain.scenes[to], table, tasks.items});
                } else {
                    launch(device, name, tasks.grid(), ShiftPass<Domain>{table, tasks.items});
                }
            }
        }
    }

    Memory current_, history_;
    int rounds_done_ = 0;
    Buffer<ShiftValue> values_;
    Buffer<Sample> moved_;
    QueueBuffer<ShiftTask> tasks_[2];
};

}  // namespace restir
