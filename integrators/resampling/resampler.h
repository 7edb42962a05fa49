// The schedule of reuse, once for every domain.
#pragma once

#include "core/device/launch.h"
#include "core/error.h"
#include "integrators/resampling/screen_buffers.h"

namespace restir {

/// In each frame an integrator calls `begin_frame`, fills the reservoirs that it returns, and calls `finish_frame`.
template <class Domain>
class Resampler {
public:
    using Sample = typename Domain::Sample;

    Resampler(Settings& declared, bool reuses) : settings(declared, reuses), screen(settings) {}

    const ReuseSettings settings;
    ScreenBuffers screen;

    Reservoir<Sample>* begin_frame(Device& device, const FrameState& frame) {
        screen.trace(device, frame);
        if (settings.temporal) std::swap(reservoirs_, history_);
        reservoirs_.ensure(device, frame.pixel_count());
        return reservoirs_.data();
    }

    void finish_frame(Device& device, const FrameState& frame, const Domain& domain) {
        const Leaders& leaders = screen.leaders();
        int round = 0;
        if (settings.temporal && frame.has_previous && history_.size() > 0) {
            reuse(device, "temporal", frame, domain,
                  settings.spatiotemporal ? ReuseKind::spatiotemporal : ReuseKind::temporal, 0);
            round = settings.spatiotemporal ? 1 : 0;
            const BoilingPass<Sample> boiling{leaders.width, leaders.height, settings.boiling, reservoirs_.data()};
            if (settings.boiling > 0) launch(device, "temporal", boiling.grid(), boiling);
        }
        for (; round < settings.spatial_passes && settings.neighbors.boosted_count > 0; ++round) {
            reuse(device, "spatial", frame, domain, ReuseKind::spatial, 2 + round);
        }
        if (leaders.rate != Leaders::Rate::pixel && settings.shade.gaps == Gaps::resample)
            reuse(device, "gaps", frame, domain, ReuseKind::gaps, 1);

        if (settings.shade.target_occlusion == Occlusion::ignored || settings.shade.gaps == Gaps::share) {
            shade<true>(device, "visibility", frame, domain);
        } else {
            shade<false>(device, "shade", frame, domain);
        }
        screen.filter(device, frame);
    }

    std::vector<std::string> aov_names() const {
        std::vector<std::string> names{"confidence", "weight", "source", "reuse"};
        if (settings.audit) names.emplace_back("variance");
        return names;
    }

    Image aov(const std::string& name) const {
        if (name == "variance") return screen.variance();
        Image image(screen.leaders().width, screen.leaders().height, 1);
        std::ranges::transform(reservoirs_.download(), image.values.begin(), [&](const Reservoir<Sample>& reservoir) {
            if (name == "confidence") return reservoir.confidence;
            if (name == "weight") return reservoir.weight * reservoir.target();
            return reservoir.empty() ? -1.0F : float(name == "source" ? reservoir.trail.source : reservoir.trail.reuse);
        });
        return image;
    }

    /// The mean and the peak of the last frame's W · p̂, if audited. The peak shows first when an estimator comes loose.
    Json statistics() const {
        if (!settings.audit || reservoirs_.size() == 0) return Json::object();
        const std::vector<float> weights = aov("weight").values;
        return {{"mean_weight", std::accumulate(weights.begin(), weights.end(), 0.0) / double(weights.size())},
                {"peak_weight", std::ranges::max(weights)}};
    }

private:
    static Confidences confidences(const Buffer<Reservoir<Sample>>& reservoirs) {
        return {reservoirs.size() > 0 ? &reservoirs.data()->confidence : nullptr,
                sizeof(Reservoir<Sample>) / sizeof(float)};
    }

    /// `number` tells the steps of one frame apart, so that each has random numbers of its own.
    void reuse(Device& device, const char* name, const FrameState& frame, const Domain& domain, ReuseKind kind,
               uint32_t number) {
        constexpr uint32_t first_purpose = 0x100;
        const uint32_t purpose = first_purpose + 2 * number;
        const NeighborLists lists = screen.choose_neighbors(device, name, frame, kind, purpose,
                                                            confidences(reservoirs_), confidences(history_));
        const ReuseStep<Domain> step{domain,         kind, settings.merge, screen.leaders(), lists, reservoirs_.data(),
                                     history_.data()};

        // Only a spatial step reads what it replaces. History has been spent by then, and takes the result.
        const bool in_place = kind != ReuseKind::spatial;
        if (!in_place) {
            history_.ensure(device, reservoirs_.size());
            if (settings.rate != Leaders::Rate::pixel)
                device.copy(history_.data(), reservoirs_.data(), reservoirs_.size() * sizeof(Reservoir<Sample>));
        }
        const auto merge = [&]<Merge Kind>() {
            launch(device, name, screen.grid(kind),
                   MergePass<Domain, Kind>{step, frame.seed, purpose + 1, screen.screen().guides,
                                           screen.previous_screen().guides, pairs_.data(),
                                           (in_place ? reservoirs_ : history_).data()});
        };
        if (settings.merge.normalization != Normalization::pairwise) {
            merge.template operator()<Merge::winner>();
        } else if (settings.queued) {
            queue_shifts(device, name, step);
            merge.template operator()<Merge::pairwise_queued>();
        } else {
            merge.template operator()<Merge::pairwise>();
        }
        if (!in_place) std::swap(reservoirs_, history_);
    }

    void queue_shifts(Device& device, const char* name, const ReuseStep<Domain>& step) {
        const size_t pairs = size_t(step.lists.items) * size_t(step.lists.most);
        if (pairs >= size_t(1) << 30)
            throw InputError("setting 'schedule': {} pairs of pixels are too many for a queue", pairs);
        pairs_.reserve(device, pairs);
        const Queue<ShiftTask> tasks = tasks_.start(device, uint32_t(2 * pairs));
        launch(device, name, screen.grid(step.kind), PairPass<Domain>{step, tasks});
        launch(device, name, tasks.grid(), ShiftPass<Domain>{step, tasks.items, pairs_.data()});
    }

    template <bool Evaluates>
    void shade(Device& device, const char* name, const FrameState& frame, const Domain& domain) {
        launch(device, name, frame.pixels(),
               ShadePass<Domain, Evaluates>{domain, settings.shade, screen.leaders(), screen.screen().guides,
                                            reservoirs_.data(), screen.output(frame), screen.unfiltered()});
    }

    Buffer<Reservoir<Sample>> reservoirs_, history_;
    Buffer<ShiftPair<Sample>> pairs_;
    QueueBuffer<ShiftTask> tasks_;
};

}  // namespace restir
