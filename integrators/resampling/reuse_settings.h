#pragma once

#include "core/render/settings.h"
#include "integrators/resampling/merge.h"
#include "integrators/resampling/shade.h"

namespace restir {

/// The settings that every resampling integrator shares.
struct ReuseSettings {
    /// Without `reuses`, only those that concern a pixel's own samples are declared.
    ReuseSettings(Settings& settings, bool reuses);

    bool biased() const;

    bool temporal = false, spatiotemporal = false, queued = false;
    int spatial_passes = 0;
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
    void check_neighbor_choice(const Settings& settings) const;
};

}  // namespace restir
