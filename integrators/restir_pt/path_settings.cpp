#include "integrators/restir_pt/path_settings.h"

#include "core/scene/assets.h"
#include "integrators/direct/restir_di.h"

namespace restir {

std::unique_ptr<Integrator> make_nested_direct(const Settings& outer) {
    Settings nested("restir_di", Json::object(), outer.resolved()["temporal.enabled"]);
    return make_restir_di(nested);
}

PathSettings::PathSettings(Settings& settings, const PathShift& shift) : specular(settings), learning(settings) {
    trees = settings.integer("trees", 1, 1, 1024, "Path trees that each pixel traces in a frame, into one reservoir.");
    own_camera_rays = settings.flag(
        "subpixel", false,
        "The point in the pixel and on the lens belongs to the sample, so each tree has a camera ray of its own, and "
        "each shift traces one. Otherwise a pixel has one primary hit, which is stored.");
    roulette_ = Roulette::declare(settings);

    sampler_ =
        settings.choice("light_sampler", Sampler::automatic, {"auto", "tree", "power", "uniform", "tiles", "grid"},
                        "How a light is chosen. `auto` is the grid from 64 lights on, and otherwise the tree.");
    if (!shift.forces_lights) {
        if (sampler_ >= Sampler::tiles)
            settings.refuse("light_sampler",
                            "this shift replays light samples, which needs 'tree', 'power' or 'uniform'");
        if (sampler_ == Sampler::automatic) sampler_ = Sampler::tree;
    }
    candidates_ = settings.integer("candidates", 64, 1, 4096,
                                   "From tiles or the grid, the light at bounce B is resampled from this many / B².");
    grid_.emplace(settings);
    tiles_.emplace(settings);
    const bool may_use_grid = sampler_ == Sampler::automatic || sampler_ == Sampler::grid;
    settings.needs("candidates", may_use_grid || sampler_ == Sampler::tiles, "'light_sampler' = 'tiles' or 'grid'");
    settings.needs("grid.", may_use_grid, "'light_sampler' = 'grid'");
    settings.needs("tiles.", sampler_ == Sampler::tiles, "'light_sampler' = 'tiles'");

    direct_ = settings.choice("direct", Direct::shared, {"auto", "shared", "separate", "plain"},
                              "Direct light shares the reservoir, is rendered by `restir_di` with its defaults, or is "
                              "not reused. `auto` is `shared` from 64 lights on, and otherwise `plain`.");
    if (direct_ == Direct::separate) {
        direct = make_nested_direct(settings);
        if (settings.resolved()["specular_light"] != "off")
            settings.refuse("specular_light", "it must be 'off' while 'direct' is 'separate'");
    }
    most_bounces_ = settings.integer("reuse.bounces", PathSample::most_bounces, 1, PathSample::most_bounces,
                                     "Longer paths are rendered without reuse.");
    lobes_ =
        settings.choice("reuse.lobes", ReusedLobes::all, {"all", "diffuse", "glossy"},
                        "… and so are those that leave their primary hit in a direction where another kind of lobe "
                        "is densest. `glossy` includes mirrors and glass.");
    reuses_specular_ = settings.flag(
        "reuse.specular", true,
        "… and, if false, lights seen in mirrors and through glass. With `specular_light` they never are.");
    caustic_hits_ = settings.choice("reuse.caustics", Use::on, {"off", "on", "auto"},
                                    "… and, if `off`, the caustic paths that no solver has taken. They would not "
                                    "follow a light that moves, so `auto` is `off` in a scene whose emitters change.");

    distrusts_duplicates = settings.flag("temporal.duplicates", false,
                                         "Shorten the history of samples that many pixels nearby hold too (biased).");
    settings.needs("temporal.duplicates", settings.resolved()["temporal.enabled"],
                   "'temporal.enabled' (the 'realtime' preset)");
    mutations = settings.integer("mutations", 0, 0, 64,
                                 "Metropolis steps for each path after temporal reuse, which part its copies.");
    mutation_angle =
        settings.number("mutations.angle", 0.05, 0.001, 1, "How far a step turns the first bounce, in radians.");
    settings.needs("mutations.", mutations > 0, "'mutations'");
    if (mutations > 0 && own_camera_rays)
        settings.refuse("mutations", "it needs a stored primary hit: 'subpixel' = false");
    for (const char* name : {"guiding", "mutations"})
        settings.needs(name, settings.resolved()["shift"] != "replay", "a shift that reconnects");
    checks_shifts =
        settings.flag("check_shifts", false,
                      "Shift each fresh path to a neighbour and back, and count the violations of a shift's "
                      "properties. It changes no pixel.");
    if (!settings.resolved()["target_visibility"])
        settings.refuse("target_visibility", "the target of a path always includes visibility");
}

void PathSettings::persist(Archive& archive) {
    if (direct) direct->persist(archive);
    grid_->persist(archive);
    learning.persist(archive);
}

PathSettings::Sampler PathSettings::sampler_for(const FrameState& frame) const {
    if (sampler_ != Sampler::automatic) return sampler_;
    return frame.scene.lights.finite_count >= many_finite_lights ? Sampler::grid : Sampler::tree;
}

bool PathSettings::pools_lights(const FrameState& frame) const { return sampler_for(frame) >= Sampler::tiles; }

bool PathSettings::reuses_caustic_hits(const FrameState& frame) const {
    return caustic_hits_ == Use::on || (caustic_hits_ == Use::automatic && !frame.assets->emitters_change);
}

bool PathSettings::reuses_direct(const FrameState& frame) const {
    return direct_ == Direct::shared ||
           (direct_ == Direct::automatic && frame.scene.lights.finite_count >= many_finite_lights);
}

LightCandidates PathSettings::candidates(const FrameState& frame) const {
    return {pools_lights(frame) ? candidates_ : 1, true};
}

WalkSettings PathSettings::walk(const FrameState& frame) const {
    const Sampler sampler = sampler_for(frame);
    const LightSampler plain = sampler == Sampler::tiles  ? tiles_->sampler()
                               : sampler == Sampler::grid ? LightSampler::tree
                                                          : LightSampler(int(sampler) - 1);
    return {frame.max_bounces, roulette_, plain, true, true};
}

PooledLights PathSettings::pooled_lights(Device& device, const FrameState& frame, const PrimaryHit* hits) {
    if (!pools_lights(frame)) return {{}, {}, frame.seed, candidates(frame)};
    if (sampler_ == Sampler::tiles) return {{}, tiles_->build(device, frame, false), frame.seed, candidates(frame)};
    return {grid_->build(device, frame, hits), {}, frame.seed, candidates(frame)};
}

}  // namespace restir
