#include "integrators/resampling/reuse_settings.h"

#include <fmt/format.h>

namespace restir {

ReuseSettings::ReuseSettings(Settings& settings, Scope scope) : per_pixel_(scope != Scope::layers) {
    if (scope != Scope::own_samples) {
        declare_temporal(settings);
        declare_spatial(settings);
        if (per_pixel_) declare_sweeps(settings);
        declare_weights(settings);
        const bool sweepable = merge.shading == Shading::control_variate && spatial_passes > 0 && !spatiotemporal;
        settings.needs("spatial.sweeps", sweepable || sweeps == 0,
                       "'shading' = 'control_variate', and spatial passes that are not 'spatiotemporal'");
        if (!sweepable) sweeps = 0;
        settings.needs("spatial.screening", sweeps > 0, "'spatial.sweeps'");
        for (const char* name : {"temporal.cap", "temporal.search", "temporal.dual_motion", "temporal.jitter",
                                 "temporal.permutation", "temporal.boiling"}) {
            settings.needs(name, temporal, "'temporal.enabled' (the 'realtime' preset)");
        }
        const bool traces =
            merge.normalization == Normalization::traced && merge.target_occlusion == Occlusion::ignored;
        settings.needs("temporal.visibility_shortcut", temporal && traces,
                       "'temporal.enabled', 'normalization' = 'traced' and 'target_visibility' = false");
        settings.needs("spatial.skip_young", temporal, "'temporal.enabled' (the 'realtime' preset)");
        settings.needs("spatial.discount", merge.normalization == Normalization::pairwise && spatial_passes > 0,
                       "spatial passes under 'normalization' = 'pairwise'");
        const bool drawn = merge.normalization == Normalization::stochastic;
        settings.needs("spatial.defensive", merge.normalization == Normalization::pairwise || drawn,
                       "'normalization' = 'pairwise' or 'stochastic'");
        settings.needs("spatial.pool", drawn || neighbors.choice == NeighborChoice::compatible,
                       "'normalization' = 'stochastic' or 'spatial.choice' = 'compatible'");
        settings.needs("visibility_reuse.distance", shade.visibility_age > 0, "'visibility_reuse.age'");
        declare_schedules(settings);
        if (per_pixel_) declare_rate(settings);
        check_neighbor_choice(settings);
        if (prefers_pairs_ && allows_pairs()) neighbors.choice = NeighborChoice::reciprocal;
    }
    if (!per_pixel_) return;
    filter_radius = settings.integer("filter.radius", 0, 0, 16,
                                     "If positive, light is averaged over similar pixels this far away (biased).");
    audit = settings.flag(
        "audit", false,
        "Keep the counters, the reservoir weights in the statistics, and the `variance` view. It changes no pixel.");
}

void ReuseSettings::declare_weights(Settings& settings) {
    std::vector<std::string> schemes{"count", "targets", "traced", "pairwise", "balance"};
    std::string help =
        "How merged samples are weighted: by count (biased), by the winner's targets, by those with a shadow ray each, "
        "by pairwise MIS, or by the balance heuristic.";
    if (per_pixel_) {  // A pixel's layers share their neighbours, so those cannot be picked by their light.
        schemes.emplace_back("stochastic");
        help += " Stochastic pairwise MIS draws the neighbours from a pool by their light.";
    }
    merge.normalization = settings.choice("normalization", merge.normalization, schemes, help);
    const bool target_visibility =
        !per_pixel_ || settings.flag("target_visibility", true,
                                     "Targets include visibility, at a shadow ray for each shift. Without "
                                     "it, all but `traced` are biased if `initial_visibility` is on.");
    initial_visibility =
        !per_pixel_ ||
        settings.flag("initial_visibility", true, "Test the best candidate at once, and discard it if it is hidden.");
    if (target_visibility && !initial_visibility)
        settings.refuse("initial_visibility", "it can be off only if 'target_visibility' is off too");
    merge.target_occlusion = shade.target_occlusion = target_visibility ? Occlusion::counted : Occlusion::ignored;

    // The default is the best form that the other settings allow.
    const bool sees_all = target_visibility && !merge.repairs_winner();
    const bool controls = sees_all && merge.normalization == Normalization::pairwise;
    const int shading = settings.choice(
        "shading", 0, {"auto", "sample", "vector", "control_variate"},
        "What a pixel shows: its kept sample, all samples of its last merge, or its neighbours' estimates plus the "
        "difference to them, which can be negative. The last two need `target_visibility` and one of the last three "
        "normalizations, and the last needs `pairwise`. `auto` is the best that is allowed, but `control_variate` only "
        "with temporal reuse or `spatial.sweeps`.");
    merge.shading = shading > 0                            ? Shading(shading - 1)
                    : !sees_all                            ? Shading::sample
                    : (temporal || sweeps > 0) && controls ? Shading::control_variate
                                                           : Shading::vector;
    if (merge.shading != Shading::sample && !sees_all)
        settings.refuse("shading",
                        "it needs 'target_visibility', and 'normalization' = 'pairwise', 'balance' or 'stochastic'");
    if (merge.shading == Shading::control_variate && !controls)
        settings.refuse("shading", "'control_variate' needs 'normalization' = 'pairwise'");

    if (per_pixel_) {
        shade.visibility_age = settings.integer(
            "visibility_reuse.age", 0, 0, Trail::untested - 1,
            "If positive, shading casts no ray to a sample that was visible fewer than this many frames ago (biased).");
        shade.visibility_distance =
            settings.integer("visibility_reuse.distance", 16, 0, Trail::farthest - 1, "… and within this many pixels.");
    }
    if (shade.visibility_age > 0 && target_visibility)
        settings.refuse("visibility_reuse.age", "shading casts no ray while 'target_visibility' is on");

    neighbors.least_cosine =
        cosf(pi / 180 *
             settings.number("similarity.normal", 15, 0, 180,
                             "Reuse only between pixels whose normals are within this many degrees."));
    neighbors.depth_tolerance =
        settings.number("similarity.depth", 0.1, 0, 1, "… whose depths differ by at most this share.");
    neighbors.same_material = settings.flag("similarity.material", false, "… and that have the same material.");
}

void ReuseSettings::declare_schedules(Settings& settings) {
    const Schedule both = settings.choice(
        "schedule", Schedule::kernel, {"auto", "kernel", "queue"},
        "Shift inside the merge, or in passes of their own (pairs + resample), where costly shifts go through a queue "
        "and reciprocal neighbours share theirs. Both give the same image, to rounding. `auto` times them now and "
        "then, and keeps the faster.");
    const auto own = [&](const std::string& step) {
        const int choice = settings.choice(step + ".schedule", 0, {"same", "auto", "kernel", "queue"},
                                           "In place of `schedule`, for " + step + " reuse.");
        return merge.repairs_winner() ? Schedule::kernel : choice == 0 ? both : Schedule(choice - 1);
    };
    temporal_schedule = own("temporal");
    spatial_schedule = own("spatial");
    for (const char* name : {"schedule", "temporal.schedule", "spatial.schedule"})
        settings.needs(name, !merge.repairs_winner(), "'normalization' = 'pairwise', 'balance' or 'stochastic'");
    settings.needs("temporal.schedule", temporal, "'temporal.enabled' (the 'realtime' preset)");
}

void ReuseSettings::declare_rate(Settings& settings) {
    rate = settings.choice("rate", rate, {"pixel", "checkerboard", "cell"},
                           "Which pixels draw all candidates and take part in reuse: all, half of them in turn, or "
                           "one of each 2×2 cell in turn.");
    shade.gaps = settings.choice(
        "gaps", shade.gaps, {"resample", "share", "interpolate"},
        "How the other pixels get their light: by merging a few candidates of their own with their leader's "
        "reservoir, by shading the leader's sample (biased), or from the leaders around them (biased).");
    if (rate == Leaders::Rate::pixel && shade.gaps != Gaps::resample)
        settings.refuse("gaps", "there are none while 'rate' is 'pixel'");
}

void ReuseSettings::declare_temporal(Settings& settings) {
    temporal = settings.flag("temporal.enabled", false, "Reuse the previous frame's reservoirs.");
    merge.history_cap =
        settings.number("temporal.cap", 10, 1, 1000, "The most that history may count for, in fresh frames.");
    neighbors.search =
        settings.integer("temporal.search", 8, 0, 32, "Further pixels to try where the reprojected one is not alike.");
    neighbors.dual_motion = settings.flag(
        "temporal.dual_motion", false,
        "Where an occluder has just moved away, take history from the pixel that lay beside it as this one now does.");
    neighbors.jitter = settings.flag("temporal.jitter", false, "Move the reprojected point by up to half a pixel.");
    neighbors.permutation = settings.flag("temporal.permutation", false,
                                          "Read history from another pixel of the same 4×4 block, which makes a "
                                          "pixel's noise change from frame to frame.");
    merge.visibility_shortcut =
        per_pixel_ && settings.flag("temporal.visibility_shortcut", false,
                                    "Under `traced`, cast no previous-frame ray for history's own sample. It "
                                    "is biased unless `initial_visibility` is on.");
    boiling =
        !per_pixel_
            ? 0
            : settings.number(
                  "temporal.boiling", 0, 0, 1,
                  "If positive, empty the reservoirs above 10/this − 9 times the mean of their 8×8 block (biased).");
    spatiotemporal =
        settings.flag("spatiotemporal", false,
                      "Take the first spatial pass's neighbours from the previous frame, in the temporal pass.");
    if (spatiotemporal && !temporal) settings.refuse("spatiotemporal", "it needs 'temporal.enabled'");
}

void ReuseSettings::declare_spatial(Settings& settings) {
    spatial_passes = settings.integer("spatial.passes", 1, 0, 8, "Rounds of reuse between pixels.");
    if (spatiotemporal && spatial_passes == 0)
        settings.refuse("spatiotemporal", "it needs 'spatial.passes' of 1 or more");
    neighbors.count = settings.integer("spatial.neighbors", 2, 0, most_neighbors, "Pixels to try in each round.");
    const int choice = settings.choice("spatial.choice", 0, {"disk", "reciprocal", "compatible", "auto"},
                                       "How they are found: evenly over a disk, in pairs that reuse each other, or "
                                       "from a pool by how alike they are, in place of the `similarity` tests. `auto` "
                                       "is `reciprocal` where the other settings allow it, and otherwise `disk`.");
    prefers_pairs_ = choice == 3;
    neighbors.choice = prefers_pairs_ ? NeighborChoice::disk : NeighborChoice(choice);
    neighbors.pool = settings.integer("spatial.pool", 32, 1, 64, "Pixels that `compatible` and `stochastic` look at.");
    neighbors.radius = settings.number("spatial.radius", 3, 1, 1000, "How far away they may be, in pixels.");
    neighbors.boosted_count = max(neighbors.count, settings.integer("spatial.boost", 0, 0, most_neighbors,
                                                                    "Try at least this many where history is short."));
    neighbors.boost_below =
        settings.number("spatial.boost_below", 8, 0, 1000, "History is short while confidence is under this.");
    neighbors.skip_young =
        settings.flag("spatial.skip_young", false, "Pass over neighbours whose confidence is 2 or less.");
    merge.defensive =
        settings.flag("spatial.defensive", false,
                      "Under `pairwise`, a pixel's own sample keeps at least its share of the confidence.");
    merge.discount =
        settings.flag("spatial.discount", false,
                      "Under `pairwise`, a neighbour adds less confidence where the two targets disagree (biased).");
}

void ReuseSettings::declare_sweeps(Settings& settings) {
    sweeps = settings.integer("spatial.sweeps", 0, 0, 256,
                              "After the last round, improve the control variate this many times over the pairs of all "
                              "rounds at once. It takes no ray.");
    screening = settings.number(
        "spatial.screening", 0.5, 0.001, 1000,
        "… in which a pair has the weight 1, and a pixel's own estimate this times its confidence. Raise it where "
        "paths are easy to find.");
}

void ReuseSettings::check_neighbor_choice(const Settings& settings) const {
    const bool drawn = merge.normalization == Normalization::stochastic;
    if (drawn && neighbors.choice != NeighborChoice::disk)
        settings.refuse("normalization", "'stochastic' draws its own neighbours, and needs 'spatial.choice' = 'disk'");
    const bool plain = !drawn && neighbors.choice == NeighborChoice::disk;
    for (const char* name : {"spatiotemporal", "spatial.skip_young"})
        settings.needs(name, plain, "'spatial.choice' = 'disk', and a 'normalization' other than 'stochastic'");
    const bool reciprocal = neighbors.choice == NeighborChoice::reciprocal;
    settings.needs("spatial.boost", !drawn && !reciprocal, "neighbours that are neither 'reciprocal' nor 'stochastic'");
    if (reciprocal && rate != Leaders::Rate::pixel)
        settings.refuse("rate", "it needs a 'spatial.choice' other than 'reciprocal'");
    if (reciprocal && neighbors.radius > largest_pairing_radius)
        settings.refuse("spatial.radius",
                        fmt::format("reciprocal neighbours reach at most {} pixels", largest_pairing_radius));
}

bool ReuseSettings::allows_pairs() const {
    return merge.normalization == Normalization::pairwise && !spatiotemporal && !neighbors.skip_young &&
           neighbors.boosted_count == neighbors.count && rate == Leaders::Rate::pixel &&
           neighbors.radius <= largest_pairing_radius;
}

bool ReuseSettings::biased() const {
    const bool merges = temporal || (spatial_passes > 0 && neighbors.boosted_count > 0) || rate != Leaders::Rate::pixel;
    const bool blind = merge.target_occlusion == Occlusion::ignored;
    bool weights_are_wrong = true;
    if (merge.normalization == Normalization::traced) {
        weights_are_wrong = blind && temporal && merge.visibility_shortcut && !initial_visibility;
    } else if (merge.normalization != Normalization::count) {
        weights_are_wrong =
            (blind && initial_visibility) || (merge.normalization == Normalization::pairwise && merge.discount);
    }
    return (merges && weights_are_wrong) || (temporal && boiling > 0) || shade.visibility_age > 0 ||
           shade.gaps != Gaps::resample || filter_radius > 0;
}

}  // namespace restir
