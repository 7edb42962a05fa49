#include "integrators/restir_pt/restir_pt.h"

#include "integrators/restir_pt/shift_registry.h"

namespace restir {
namespace {

/// What the two papers share.
Json published() {
    return {{"temporal.enabled", true}, {"temporal.cap", 20},         {"temporal.search", 0},
            {"spatial.neighbors", 3},   {"spatial.defensive", true},  {"similarity.normal", 60},
            {"hybrid.density", 0},      {"hybrid.footprint", 0.0002}, {"hybrid.roughness", 0.2}};
}

Json lin2022() {
    Json preset = published();
    preset.update({{"spatial.radius", 20},
                   {"shading", "sample"},
                   {"direct", "separate"},
                   {"roulette.start", 1 << 20},
                   {"light_sampler", "power"},
                   {"hybrid.footprint", 0},
                   {"hybrid.anchor_roughness", 0.2},
                   {"hybrid.distance", 0.01},
                   {"hybrid.force_lights", false}});
    return preset;
}

Json lin2022_offline() {
    Json preset = lin2022();
    preset.update({{"temporal.enabled", false},
                   {"trees", 32},
                   {"spatial.passes", 3},
                   {"spatial.neighbors", 6},
                   {"spatial.radius", 10}});
    return preset;
}

Json lin2026() {
    Json preset = published();
    preset.update({{"spatial.radius", 30},
                   {"spatial.choice", "reciprocal"},
                   {"roulette.start", 3},
                   {"roulette.threshold", 1},
                   {"schedule", "queue"},
                   {"shading", "vector"},
                   {"temporal.dual_motion", true},
                   {"light_sampler", "tiles"},
                   {"tiles.count", 128},
                   {"candidates", 32}});
    return preset;
}

}  // namespace

Json offline_path_reuse() {
    return {{"trees", 16},
            {"subpixel", true},
            {"reuse.specular", false},
            {"direct", "auto"},
            {"caustics", "auto"},
            {"schedule", "queue"},
            {"shading", "control_variate"},
            {"spatial.choice", "reciprocal"},
            {"spatial.passes", 4},
            {"spatial.neighbors", 3},
            {"spatial.radius", 3},
            {"spatial.sweeps", 4},
            {"similarity.normal", 45}};
}

Json realtime_path_reuse() {
    return {{"temporal.enabled", true},     {"temporal.cap", 40},
            {"temporal.dual_motion", true}, {"caustics", "auto"},
            {"specular_light", "auto"},     {"reuse.caustics", "auto"},
            {"schedule", "queue"},          {"spatial.choice", "reciprocal"},
            {"spatial.neighbors", 2},       {"spatial.radius", 5},
            {"similarity.normal", 30}};
}

std::unique_ptr<Integrator> make_restir_pt(Settings& settings) {
    settings.presets({{"offline", offline_path_reuse()},
                      {"realtime", realtime_path_reuse()},
                      {"lin2022", lin2022()},
                      {"lin2022_offline", lin2022_offline()},
                      {"lin2026", lin2026()}},
                     "`offline` renders independent frames of several trees, and `realtime` reuses the previous frame. "
                     "The others have the settings of ReSTIR PT, of its offline recipe, and of ReSTIR PT Enhanced "
                     "without its duplication map.");
    return ShiftRegistry::make(settings);
}

}  // namespace restir
