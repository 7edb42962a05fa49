// The schedule of reuse, once for every domain.
#pragma once

#include "integrators/resampling/merger.h"
#include "integrators/resampling/reservoir_table.h"
#include "integrators/resampling/sweeps.h"

namespace restir {

/// In each frame an integrator calls `begin_frame`, fills the screen and the slots that it returns, and calls
/// `finish_frame`.
template <class Domain>
class Resampler {
public:
    using Sample = typename Domain::Sample;

    Resampler(Settings& declared, bool reuses)
        : settings(declared, reuses ? ReuseSettings::Scope::pixels : ReuseSettings::Scope::own_samples),
          screen(settings),
          merger_(settings),
          sweeps_(settings) {}

    const ReuseSettings settings;
    ScreenBuffers screen;

    Slots<Sample> begin_frame(Device& device, const FrameState& frame) {
        screen.begin_frame(device, frame);
        merger_.next_frame();
        sweeps_.next_frame();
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
              settings.spatiotemporal ? ReuseKind::spatiotemporal : ReuseKind::temporal);
        rounds_done_ = settings.spatiotemporal ? 1 : 0;
        const BoilingPass<Sample> boiling{screen.leaders().width, screen.leaders().height, settings.boiling, slots()};
        if (settings.boiling > 0) launch(device, "temporal", boiling.grid(), boiling);
    }

    void reuse_neighbors(Device& device, const FrameState& frame, const Domain& domain) {
        for (int round = rounds_done_; round < settings.spatial_passes && settings.neighbors.boosted_count > 0; ++round)
            reuse(device, "spatial", frame, domain, ReuseKind::spatial, round);
        sweeps_.run(device, screen, current_.estimates, history_.estimates);
        if (screen.leaders().rate != Leaders::Rate::pixel && settings.shade.gaps == Gaps::resample)
            reuse(device, "gaps", frame, domain, ReuseKind::gaps);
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

    void persist(Archive& archive) {
        screen.persist(archive);
        if (settings.temporal) archive.pass(current_.reservoirs, current_.estimates);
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

    /// Every reservoir, as `reservoir_table` gives them.
    template <class Describe>
    PixelTable table(const Describe& describe) const {
        return reservoir_table(current_.reservoirs, screen.leaders().width, screen.leaders().height, describe);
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
                {"shift_bytes", merger_.bytes() + sweeps_.bytes()}};
    }

private:
    void reuse(Device& device, const char* name, const FrameState& frame, const Domain& domain, ReuseKind kind,
               int round = 0) {
        const uint32_t number = step_number(kind, round);
        const NeighborLists lists = screen.choose_neighbors(device, name, frame, kind, step_purpose(number),
                                                            slots().heads(), history_.slots().heads());
        const ReuseStep<Domain> step{domain, kind, settings.merge, screen.leaders(), lists, slots(), history_.slots()};

        // Only a spatial step reads what it replaces. History has been spent by then, and takes the result.
        const bool in_place = kind != ReuseKind::spatial;
        SweepRow* rows = nullptr;
        if (!in_place) {
            rows = sweeps_.add_round(device, frame, lists, slots().heads(), slots().estimates);
            history_.ensure(device, current_.reservoirs.size());
            if (settings.rate != Leaders::Rate::pixel) {
                device.copy(history_.reservoirs.data(), current_.reservoirs.data(), current_.reservoirs.bytes());
                device.copy(history_.estimates.data(), current_.estimates.data(), current_.estimates.bytes());
            }
        }
        merger_.run(device, name, frame, screen, step, screen.grid(kind), number,
                    (in_place ? current_ : history_).slots(), rows);
        if (!in_place) std::swap(current_, history_);
    }

    Merger<Domain> merger_;
    Sweeps sweeps_;
    SlotBuffers<Sample> current_, history_;
    int rounds_done_ = 0;
};

}  // namespace restir
