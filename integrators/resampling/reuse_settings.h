#pragma once

#include "core/render/settings.h"
#include "integrators/resampling/merge.h"
#include "integrators/resampling/schedule.h"
#include "integrators/resampling/shade.h"

namespace restir {

/// The settings that every resampling integrator shares.
struct ReuseSettings {
    /// Which of them are declared.
    enum class Scope : uint8_t {
        own_samples,  ///< those that concern a pixel's own samples
        layers,       ///< those of reuse, where every slot takes part and every target includes visibility
        pixels,       ///< all
    };

    ReuseSettings(Settings& settings, Scope scope);

    bool biased() const;

    bool temporal = false, spatiotemporal = false;
    Schedule temporal_schedule = Schedule::kernel, spatial_schedule = Schedule::kernel;
    int spatial_passes = 0;
    int sweeps = 0;
    float screening = 0;
    bool initial_visibility = true;
    float boiling = 0;
    int filter_radius = 0;
    bool audit = false;
    Leaders::Rate rate = Leaders::Rate::pixel;
    NeighborSettings neighbors{};
    MergeSettings merge{Normalization::pairwise, Occlusion::counted, Shading::vector};
    ShadeSettings shade{Occlusion::counted, Gaps::resample};

private:
    void declare_weights(Settings& settings);
    void declare_temporal(Settings& settings);
    void declare_spatial(Settings& settings);
    void declare_sweeps(Settings& settings);
    void declare_schedules(Settings& settings);
    void declare_rate(Settings& settings);
    void check_neighbor_choice(const Settings& settings) const;
    bool allows_pairs() const;

    bool per_pixel_;
    bool prefers_pairs_ = false;
};

}  // namespace restir
