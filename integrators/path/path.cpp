#include "integrators/path/path.h"

#include "core/device/launch.h"
#include "integrators/direct/grid_builder.h"
#include "integrators/direct/pooled_lights.h"

namespace restir {
namespace {

class PathTracer final : public Integrator {
public:
    PathTracer(Settings& settings, Integrand integrand) : integrand_(integrand) {
        settings.presets({{"plain", Json::object()}}, "`plain` is the baseline of every comparison.");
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
        walk_.roulette_start =
            integrand == Integrand::direct
                ? 2
                : settings.integer("roulette.start", 3, 1, 1 << 20,
                                   "From this bounce on, a path survives with its throughput as the probability.");
        grid_candidates_ = settings.integer("candidates.grid", 16, 1, 4096,
                                            "Samples from the grid that each light is resampled from.");
        grid_.emplace(settings);
        for (const char* prefix : {"grid.", "candidates."})
            settings.needs(prefix, uses_grid_, "'light_sampler' = 'grid'");
    }

    Integrand integrand() const override { return integrand_; }
    bool biased() const override { return !walk_.sample_lights; }

    void render(Device& device, const FrameState& frame) override {
        walk_.max_bounces = integrand_ == Integrand::direct ? min(frame.max_bounces, 1) : frame.max_bounces;
        const auto trace = [&]<class Lights>(const Lights& lights) {
            launch(device, integrand_ == Integrand::direct ? "direct" : "path", frame.pixels(),
                   PathPass<Lights>{frame.scene, frame.seed, frame.film, walk_, lights});
        };
        if (uses_grid_) {
            trace(PooledLights{grid_->build(device, frame, nullptr), {}, frame.seed, {grid_candidates_, false}});
        } else {
            trace(SampledLights{});
        }
    }

private:
    Integrand integrand_;
    WalkSettings walk_{};
    bool uses_grid_;
    int grid_candidates_;
    std::optional<GridBuilder> grid_;
};

}  // namespace

std::unique_ptr<Integrator> make_path(Settings& settings) {
    return std::make_unique<PathTracer>(settings, Integrand::all);
}
std::unique_ptr<Integrator> make_direct(Settings& settings) {
    return std::make_unique<PathTracer>(settings, Integrand::direct);
}

}  // namespace restir
