// ReSTIR PT, for any shift.
#pragma once

#include "integrators/resampling/duplicates.h"
#include "integrators/resampling/resampler.h"
#include "integrators/restir_pt/path_settings.h"
#include "integrators/restir_pt/shift_check.h"

namespace restir {

template <class Shift>
class PathResampling final : public Integrator {
public:
    PathResampling(Settings& settings, const Shift& shift, std::vector<std::string> shift_counters)
        : shift_(shift),
          shift_counters_(std::move(shift_counters)),
          resampler_(settings, true),
          paths_(settings, shift) {}

    Integrand integrand() const override { return Integrand::all; }
    bool biased() const override { return resampler_.settings.biased() || paths_.distrusts_duplicates; }

    void render(Device& device, const FrameState& frame) override {
        device_ = &device;
        if (paths_.direct) paths_.direct->render(device, frame);
        resampler_.begin_frame(device, frame);
        const PathDomain<Shift> domain = make_domain(device, frame);
        trace_trees(device, frame, domain.rules);
        if (paths_.checks_shifts) {
            PathDomain<Shift> uncounted = domain;
            uncounted.counters = {};
            launch(device, "check", frame.pixels(),
                   ShiftCheckPass<Shift>{uncounted, frame.seed, resampler_.slots(), resampler_.history(frame),
                                         frame.counters + audit_counters().size()});
        }
        resampler_.finish_frame(device, frame, domain);
        if (paths_.distrusts_duplicates) {
            launch(device, "duplicates", frame.pixels(),
                   DistrustPass<PathSample>{count_duplicates().data(), resampler_.settings.merge.history_cap,
                                            resampler_.slots().reservoirs});
        }
    }

    std::vector<std::string> counter_names() const override {
        std::vector<std::string> names = audit_counters();
        if (paths_.checks_shifts) {
            names.insert(names.end(), {"checked_paths", "wrong_in_place", "checked_round_trips", "wrong_round_trips",
                                       "wrong_inverses", "wrong_weights", "checked_jacobians", "wrong_jacobians"});
        }
        return names;
    }

    Json statistics() const override { return resampler_.statistics(); }

    std::vector<std::string> aov_names() const override {
        std::vector<std::string> names = resampler_.aov_names();
        std::ranges::replace(names, std::string("source"), std::string("shift_type"));
        names.insert(names.end(), {"reconnection_depth", "duplicates"});
        if (resampler_.settings.audit) names.emplace_back("failure");
        return names;
    }

    Image aov(const std::string& view) const override {
        if (view == "reconnection_depth") {
            return resampler_.view([](const Reservoir<PathSample>& reservoir) {
                return reservoir.empty()                ? -1.0F
                       : reservoir.sample.is_replayed() ? 0.0F
                                                        : float(reservoir.sample.first + 2);
            });
        }
        if (view != "duplicates" && view != "failure") return resampler_.aov(view == "shift_type" ? "source" : view);
        Image image(resampler_.screen.leaders().width, resampler_.screen.leaders().height, 1);
        image.values = view == "duplicates" ? count_duplicates().download() : commonest_failures();
        return image;
    }

private:
    /// The outcomes of shifts, the excluded paths, and the shift's own.
    std::vector<std::string> audit_counters() const {
        if (!resampler_.settings.audit) return {};
        std::vector<std::string> names{"shifts_done",     "failed_occluded",   "failed_escaped",
                                       "failed_black",    "failed_wrong_side", "failed_not_invertible",
                                       "failed_excluded", "failed_vanished",   "excluded_paths"};
        names.insert(names.end(), shift_counters_.begin(), shift_counters_.end());
        return names;
    }

    PathDomain<Shift> make_domain(Device& device, const FrameState& frame) {
        PathCounters counters{};
        if (resampler_.settings.audit) {
            outcomes_.ensure(device, size_t(frame.pixel_count()) * shift_outcomes);
            outcomes_.clear();
            counters = {frame.counters, outcomes_.data(), {frame.counters + shift_outcomes + 1}};
        }
        return {{frame.scene, frame.previous},
                {resampler_.screen.screen().hits, resampler_.screen.previous_screen().hits},
                {frame.from_previous, frame.to_previous},
                frame.world_changed(),
                paths_.rules(shift_, frame),
                counters};
    }

    void trace_trees(Device& device, const FrameState& frame, const PathRules<Shift>& rules) {
        ScreenBuffers& screen = resampler_.screen;
        const auto trace = [&]<class Lights>(const Lights& lights) {
            for (int tree = 0; tree < paths_.trees; ++tree) {
                launch(device, "initial", frame.pixels(),
                       TreePass<Shift, Lights>{frame.scene,
                                               frame.seed,
                                               frame.film,
                                               rules,
                                               {tree, paths_.trees, paths_.direct != nullptr, false},
                                               lights,
                                               rules.own_camera_rays ? nullptr : screen.screen().hits,
                                               resampler_.slots(),
                                               resampler_.settings.audit ? frame.counters + shift_outcomes : nullptr});
            }
        };
        if (rules.own_camera_rays) screen.trace_centers(device, frame);
        if (paths_.pools_lights(frame)) {
            if (!rules.own_camera_rays) screen.trace(device, frame.without_film());
            trace(paths_.pooled_lights(device, frame, screen.screen().hits));
        } else {
            trace(SampledLights{});
        }
        if (!rules.own_camera_rays) screen.describe(device, frame);
    }

    const Buffer<float>& count_duplicates() const {
        const Leaders& leaders = resampler_.screen.leaders();
        const Grid pixels{uint32_t(leaders.width), uint32_t(leaders.height)};
        identities_.ensure(*device_, size_t(pixels.width) * pixels.height);
        duplicates_.ensure(*device_, identities_.size());
        launch(*device_, "duplicates", pixels,
               IdentityPass<PathSample>{resampler_.slots().reservoirs, identities_.data()});
        launch(*device_, "duplicates", pixels,
               DuplicatePass{leaders.width, leaders.height, identities_.data(), duplicates_.data()});
        return duplicates_;
    }

    /// For each pixel, the commonest cause among the last frame's failed shifts into it; 0 if none failed.
    std::vector<float> commonest_failures() const {
        std::vector<uint64_t> counts = outcomes_.download();
        std::vector<float> causes;
        for (auto pixel = counts.begin(); pixel != counts.end(); pixel += shift_outcomes) {
            *pixel = 0;
            causes.push_back(float(std::max_element(pixel, pixel + shift_outcomes) - pixel));
        }
        return causes;
    }

    Shift shift_;
    std::vector<std::string> shift_counters_;
    Resampler<PathDomain<Shift>> resampler_;
    PathSettings paths_;
    Device* device_ = nullptr;
    Buffer<uint64_t> outcomes_;
    mutable Buffer<uint32_t> identities_;
    mutable Buffer<float> duplicates_;
};

}  // namespace restir
