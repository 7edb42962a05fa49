// The three shifts of Lin et al. 2022.
#include "integrators/restir_pt/hybrid_shift.h"
#include "integrators/restir_pt/shift_registry.h"

namespace restir {
namespace {

HybridShift declare_hybrid(Settings& settings) {
    HybridShift shift;
    shift.footprint = settings.number("hybrid.footprint", 0.00005, 0, 1,
                                      "Reconnect only where the segment's ray footprints, both ways, exceed this share "
                                      "of 4π d² / cos θ at the primary hit.");
    const float density = settings.number("hybrid.density", 100, 0, 1e9,
                                          "… and, if positive, the direction of the segment has at most this density.");
    shift.greatest_pdf = density > 0 ? density : far_away;
    shift.least_alpha = square(settings.number(
        "hybrid.roughness", 0, 0, 1, "… and the lobe that is densest in that direction is at least this rough (√α)."));
    shift.least_anchor_alpha =
        square(settings.number("hybrid.anchor_roughness", 0, 0, 1, "… and likewise at the far vertex."));
    shift.least_distance =
        settings.number("hybrid.distance", 0, 0, 1, "… and it is this share of the scene's size long.");
    shift.forces_lights =
        settings.flag("hybrid.force_lights", true,
                      "Keep a light sample's point even where these tests fail, in place of replaying it.");
    shift.most_replayed =
        settings.integer("hybrid.replays", PathSample::most_bounces, 0, PathSample::most_bounces,
                         "Paths that need more bounces replayed than this are rendered without reuse.");
    shift.needs_lobes = shift.least_alpha > 0 || shift.least_anchor_alpha > 0;
    return shift;
}

HybridShift reconnection(Settings& /*settings*/) {
    HybridShift shift;
    shift.most_replayed = 0;
    return shift;
}

HybridShift replay(Settings& /*settings*/) {
    HybridShift shift;
    shift.greatest_pdf = 0;
    shift.forces_lights = false;
    return shift;
}

}  // namespace
}  // namespace restir

RESTIR_ADD_SHIFTS(classic) {
    shifts.add("hybrid", restir::declare_hybrid);
    shifts.add("reconnection", restir::reconnection);
    shifts.add("replay", restir::replay);
}
