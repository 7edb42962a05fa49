#include "integrators/path/path.h"

#include "core/device/launch.h"
#include "integrators/caustics/specular_transport.h"
#include "integrators/direct/grid_builder.h"
#include "integrators/direct/pooled_lights.h"

namespace restir {
namespace {

class PathTracer final : public Integrator {
public:
    PathTracer(Settings& settings, Integrand integrand) : integrand_(integrand) {
        if (integrand == Integrand::direct) {
            settings.presets({{"plain", Json::object()}}, "`plain` is the baseline of every comparison.");
        } else {
            settings.presets(
                {{"plain", Json::object()}, {"glass", {{"caustics", "photons"}, {"specular_light", "on"}}}},
                "`plain` is the baseline of every comparison. `glass` adds what helps with glass under small lights.");
        }
        const int sampler = settings.choice("light_sampler", 0, {"tree", "power", "uniform", "grid"},
                                            "How a light is chosen. Outside the world grid, the tree serves.");
        uses_grid_ = sampler == 3;
        walk_.light_sampler = uses_grid_ ? LightSampler::tree : LightSampler(sampler);
        enum class Techniques : uint8_t { mis, light, bsdf };
        const Techniques techniques =
            settings.choice("techniques", Techniques::mis, {"mis", "light", "bsdf"},
                            "Light and BSDF samples under the power heuristic, or either alone. `bsdf` is biased, "
                            "since it cannot find point, spot or distant lights.");
        walk_.sample_lights = techniques != Techniques::bsdf;
        walk_.hit_lights = techniques != Techniques::light;
        if (integrand != Integrand::direct) walk_.roulette = Roulette::declare(settings);
        grid_candidates_ = settings.integer("candidates.grid", 16, 1, 4096,
                                            "Samples from the grid that each light is resampled from.");
        grid_.emplace(settings);
        for (const char* prefix : {"grid.", "candidates."})
            settings.needs(prefix, uses_grid_, "'light_sampler' = 'grid'");
        if (integrand == Integrand::direct) return;
        specular_.emplace(settings);
        if (techniques != Techniques::mis && settings.resolved()["caustics"] != "none")
            settings.refuse("caustics", "it needs 'techniques' = 'mis'");
    }

    Integrand integrand() const override { return specular_ ? specular_->integrand() : integrand_; }
    bool biased() const override { return !walk_.sample_lights || (specular_ && specular_->biased()); }

    void render(Device& device, const FrameState& frame) override {
        walk_.max_bounces = integrand_ == Integrand::direct ? min(frame.max_bounces, 1) : frame.max_bounces;
        const char* const name = integrand_ == Integrand::direct ? "direct" : "path";
        const Handover handover = specular_ ? specular_->begin_frame(device, frame) : Handover{};
        const bool hands_over = handover.records != nullptr || handover.drops_specular;
        if (!uses_grid_ && !hands_over)
            return launch(device, name, frame.pixels(),
                          PathPass<SampledLights>{frame.scene, frame.seed, frame.film, walk_, {}});

        const PooledLights lights{
            uses_grid_ ? grid_->build(device, frame, nullptr) : LightGrid{}, {}, frame.seed, {grid_candidates_, false}};
        const PathPass<PooledLights> paths{frame.scene, frame.seed, frame.film, walk_, lights};
        if (!hands_over) return launch(device, name, frame.pixels(), paths);
        launch(device, name, frame.pixels(), HandingPathPass<PooledLights>{paths, frame.scene, handover});
        specular_->solve(device, frame, walk_, lights.candidates, {frame.film});
        specular_->finish_frame(device, frame, 1);
    }

    void persist(Archive& archive) override { grid_->persist(archive); }

private:
    Integrand integrand_;
    WalkSettings walk_{};
    bool uses_grid_;
    int grid_candidates_;
    std::optional<GridBuilder> grid_;
    std::optional<SpecularTransport> specular_;
};

}  // namespace

std::unique_ptr<Integrator> make_path(Settings& settings) {
    return std::make_unique<PathTracer>(settings, Integrand::all);
}
std::unique_ptr<Integrator> make_direct(Settings& settings) {
    return std::make_unique<PathTracer>(settings, Integrand::direct);
}

}  // namespace restir
