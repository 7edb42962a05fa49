// ReSTIR PT, for any shift.
#pragma once

#include "integrators/resampling/duplicates.h"
#include "integrators/resampling/resampler.h"
#include "integrators/restir_pt/mutation.h"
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

    Integrand integrand() const override { return paths_.specular.integrand(); }
    bool biased() const override {
        return resampler_.settings.biased() || paths_.distrusts_duplicates || paths_.specular.biased() ||
               paths_.learning.biased();
    }

    void render(Device& device, const FrameState& given) override {
        device_ = &device;
        FrameState frame = given;
        frame.seed = paths_.learning.seed_for(given.seed);
        if (paths_.direct) paths_.direct->render(device, frame);
        resampler_.begin_frame(device, frame);
        const Handover handover = paths_.specular.begin_frame(device, frame);
        // Reservoirs of one partition of the paths cannot serve another.
        const Partition partition = partition_of(paths_.rules(shift_, frame, handover));
        frame.has_previous &= std::exchange(partition_, partition) == partition;
        const PathDomain<Shift> domain = make_domain(device, frame, handover);
        trace_trees(device, frame, domain.rules, handover);
        paths_.specular.finish_frame(device, frame, paths_.trees);
        PathDomain<Shift> uncounted = domain;
        uncounted.counters = {};
        if (paths_.checks_shifts) {
            launch(device, "check", frame.pixels(),
                   ShiftCheckPass<Shift>{uncounted, frame.seed, resampler_.slots(), resampler_.history(frame),
                                         frame.counters + audit_counters().size()});
        }
        resampler_.reuse_history(device, frame, domain);
        if (paths_.mutations > 0) {
            mutated_.ensure(device, frame.pixel_count());
            launch(device, "mutation", frame.pixels(),
                   MutationPass<Shift>{uncounted, frame.seed, paths_.mutations, paths_.mutation_angle,
                                       resampler_.slots().reservoirs, mutated_.data()});
        }
        resampler_.reuse_neighbors(device, frame, domain);
        resampler_.shade(device, frame, domain);
        paths_.learning.finish_frame(device, frame, resampler_.screen.screen(), resampler_.slots().reservoirs);
        if (paths_.distrusts_duplicates) {
            launch(device, "duplicates", frame.pixels(),
                   DistrustPass<PathSample>{count_duplicates().data(), resampler_.settings.merge.history_cap,
                                            resampler_.slots().reservoirs});
        }
    }

    void persist(Archive& archive) override {
        paths_.persist(archive);
        resampler_.persist(archive);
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

    PixelTable reservoirs() const override {
        return resampler_.table([](const PathSample& path, PixelTable& table) {
            const SurfacePoint anchor = path.has_anchor() ? path.anchor() : SurfacePoint{none, 0, {}};
            table.put("kind", int(path.kind()));
            table.put("key", path.key.scramble, path.key.index);
            table.put("bounces", int(path.first), int(path.last));
            table.put("anchor", anchor.instance, anchor.primitive);
            table.put("anchor_uv", anchor.uv.x, anchor.uv.y);
            table.put("light", path.has_light_point() ? path.light : none);
        });
    }

    std::vector<std::string> aov_names() const override {
        std::vector<std::string> names = resampler_.aov_names();
        std::ranges::replace(names, std::string("source"), std::string("shift_type"));
        names.insert(names.end(), {"reconnection_depth", "duplicates", "specular_rays"});
        std::ranges::copy(paths_.learning.view_names(), std::back_inserter(names));
        if (paths_.mutations > 0) names.emplace_back("mutations");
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
        if (view == "specular_rays") return paths_.specular.rays_view();
        if (std::ranges::count(paths_.learning.view_names(), view) > 0) return paths_.learning.view(view);
        if (view != "duplicates" && view != "failure" && view != "mutations")
            return resampler_.aov(view == "shift_type" ? "source" : view);
        Image image(resampler_.screen.leaders().width, resampler_.screen.leaders().height, 1);
        image.values = view == "duplicates"  ? count_duplicates().download()
                       : view == "mutations" ? mutated_.download()
                                             : commonest_failures();
        return image;
    }

private:
    /// The rules that `auto` settings derive from the scene, and that an edit can change.
    using Partition = std::tuple<int32_t, int32_t, bool, bool, CausticMethod, bool>;
    static Partition partition_of(const PathRules<Shift>& rules) {
        return {rules.candidates.count,    rules.least_bounces,   rules.reuses_specular,
                rules.reuses_caustic_hits, rules.caustics.method, rules.caustics.photons};
    }

    /// The outcomes of shifts, the excluded paths, and the shift's own.
    std::vector<std::string> audit_counters() const {
        if (!resampler_.settings.audit) return {};
        std::vector<std::string> names{
            "shifts_done",           "failed_occluded", "failed_escaped",  "failed_black",   "failed_wrong_side",
            "failed_not_invertible", "failed_excluded", "failed_vanished", "failed_no_root", "excluded_paths"};
        names.insert(names.end(), shift_counters_.begin(), shift_counters_.end());
        return names;
    }

    PathDomain<Shift> make_domain(Device& device, const FrameState& frame, const Handover& handover) {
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
                paths_.rules(shift_, frame, handover),
                counters};
    }

    void trace_trees(Device& device, const FrameState& frame, const PathRules<Shift>& rules, const Handover& handover) {
        ScreenBuffers& screen = resampler_.screen;
        const bool general = paths_.pools_lights(frame) || paths_.learning.is_used();
        if (rules.own_camera_rays) {
            screen.trace_centers(device, frame);
        } else if (general) {
            screen.trace(device, frame.without_film());
        }
        PrimaryHit* hits = rules.own_camera_rays ? nullptr : screen.screen().hits;
        const Steering steering = paths_.learning.begin_frame(device, frame, rules.walk, screen.screen(), paths_.trees);
        const CausticSink sink{frame.film, hits, resampler_.slots(),
                               rules.lobes == ReusedLobes::all ? rules.most_bounces : 0};
        uint64_t* excluded = resampler_.settings.audit ? frame.counters + shift_outcomes : nullptr;
        const auto trace = [&]<class Lights>(const Lights& lights) {
            for (const Learning::Round& round : paths_.learning.rounds(frame, paths_.trees)) {
                for (int tree = round.first; tree < round.end; ++tree) {
                    const TreeSettings settings{tree, paths_.trees, paths_.direct != nullptr, round.pixels};
                    launch(device, "initial", round.grid,
                           TreePass<Shift, Lights>{frame.scene, frame.seed, frame.film, rules, settings, lights,
                                                   handover, steering, hits, resampler_.slots(), excluded});
                    paths_.specular.solve(device, frame, rules.walk, rules.candidates, sink);
                }
            }
        };
        if (general) {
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
    Partition partition_;
    Buffer<float> mutated_;
    Buffer<uint64_t> outcomes_;
    mutable Buffer<uint32_t> identities_;
    mutable Buffer<float> duplicates_;
};

}  // namespace restir
