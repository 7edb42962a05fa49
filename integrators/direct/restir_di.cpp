#include "integrators/direct/restir_di.h"

#include "integrators/direct/candidates.h"
#include "integrators/direct/grid_builder.h"
#include "integrators/direct/tile_builder.h"
#include "integrators/resampling/resampler.h"

namespace restir {
namespace {

class DirectResampling final : public Integrator {
public:
    DirectResampling(Settings& settings, bool reuses)
        : candidates_(declare_candidates(settings)), grid_(settings), resampler_(settings, reuses) {
        candidates_.initial_visibility = resampler_.settings.initial_visibility;
        candidates_.keeps_transmittance = resampler_.settings.merge.target_occlusion == Occlusion::counted;
        shadows_ = settings.flag("shadows", true, "Cast shadow rays. Without them it is biased.");
        if (!reuses)
            candidates_.every_light = settings.flag(
                "every_light", false, "The reference mode: in place of candidates, sample every light at every pixel.");
        if (candidates_.every_light) std::ranges::fill(candidates_.counts, 0);
        settings.needs("candidates.", !candidates_.every_light, "'every_light' = false");
        settings.needs("tiles.", candidates_.tiled, "'candidates.source' = 'tiles'");
        settings.needs("grid.", uses_grid(), "'candidates.grid'");
    }

    Integrand integrand() const override { return Integrand::direct; }
    bool biased() const override { return resampler_.settings.biased() || !shadows_; }

    void render(Device& device, const FrameState& frame) override {
        const Slots<LightPoint> slots = resampler_.begin_frame(device, frame);
        resampler_.screen.trace(device, frame);
        if (uses_grid()) cells_.ensure(device, frame.pixel_count());
        if (frame.max_bounces == 0) return;
        if (shadows_ && candidates_.initial_visibility) shadow_rays_.reserve(device, frame.pixel_count());
        const Screen screen = resampler_.screen.screen();
        const DirectDomain domain{{frame.scene, frame.previous},
                                  {screen.hits, resampler_.screen.previous_screen().hits},
                                  {frame.from_previous, frame.to_previous},
                                  shadows_,
                                  {resampler_.settings.audit ? frame.counters : nullptr}};

        const LightGrid grid = uses_grid() ? grid_.build(device, frame, screen.hits) : LightGrid{};
        const LightTiles local_tiles = presample(device, frame, false);
        const LightTiles sky_tiles = presample(device, frame, true);
        launch(device, "initial", frame.pixels(),
               CandidatePass{domain, candidates_, frame.seed, frame.film, resampler_.screen.leaders(),
                             resampler_.settings.shade.gaps, local_tiles, sky_tiles, grid, screen.guides, slots,
                             shadow_rays_.data(), cells_.data()});
        if (shadow_rays_.size() > 0) {
            launch(device, "initial", frame.pixels(),
                   WinnerShadowPass{frame.scene, shadow_rays_.data(), slots, domain.counters});
        }
        if (candidates_.every_light)
            launch(device, "every_light", frame.pixels(), EveryLightPass{domain, frame.seed, slots});
        resampler_.finish_frame(device, frame, domain);
    }

    void persist(Archive& archive) override {
        grid_.persist(archive);
        resampler_.persist(archive);
    }

    std::vector<std::string> counter_names() const override {
        if (!resampler_.settings.audit) return {};
        return {"target_evaluations", "shadow_rays",    "rejected_density",
                "rejected_bsdf",      "rejected_delta", "rejected_non_finite"};
    }

    Json statistics() const override { return resampler_.statistics(); }

    PixelTable reservoirs() const override {
        return resampler_.table([](const LightPoint& sample, PixelTable& table) {
            table.put("light", sample.light);
            table.put("uv", sample.uv.x, sample.uv.y);
        });
    }

    std::vector<std::string> aov_names() const override {
        std::vector<std::string> names = resampler_.aov_names();
        if (uses_grid()) names.emplace_back("cell");
        return names;
    }

    Image aov(const std::string& view) const override {
        if (view != "cell") return resampler_.aov(view);
        Image image(resampler_.screen.leaders().width, resampler_.screen.leaders().height, 1);
        image.values = cells_.download();
        return image;
    }

private:
    bool uses_grid() const { return candidates_.counts[int(Provider::grid)] > 0; }

    CandidateSettings declare_candidates(Settings& settings) {
        constexpr int most = 4096;
        CandidateSettings result{{
            settings.integer("candidates.local", 0, 0, most,
                             "Samples of the finite lights, from `candidates.source`. Outside the grid, at least 2."),
            settings.integer("candidates.grid", 128, 0, most, "Samples of the finite lights, from the world grid."),
            settings.integer("candidates.distant", 1, 1, most, "Samples of the distant lights."),
            settings.integer("candidates.environment", 4, 1, most, "Samples of the environment."),
            settings.integer("candidates.bsdf", 1, 0, 64,
                             "BSDF rays. They are not cast in a scene whose lights no ray can hit."),
        }};
        if (result.counts[int(Provider::local)] + result.counts[int(Provider::grid)] == 0) {
            settings.refuse("candidates.local", "it and 'candidates.grid' cannot both be 0");
        }
        const int source =
            settings.choice("candidates.source", 0, {"tree", "power", "uniform", "tiles"},
                            "How local candidates are drawn. With `tiles` the environment's are presampled too.");
        result.exact_target = settings.choice("candidates.target", 0, {"proxy", "exact"},
                                              "How candidates from tiles and the grid are rated: by a cheap stand-in, "
                                              "eight at a time, or by the full BSDF.") == 1;
        result.bsdf_cutoff = settings.number(
            "candidates.bsdf_cutoff", 0, 0, 1,
            "If positive, a BSDF ray of density p finds finite lights only within √((1/this − 1) · p) scene units.");
        result.rough_bsdf_share =
            settings.number("candidates.bsdf_rough", 0.25, 0.01, 1,
                            "The probability of casting them from a rough surface, where they seldom help.");
        tiles_.emplace(settings);
        result.tiled = source == 3;
        result.sampler = result.tiled ? tiles_->sampler() : LightSampler(source);
        return result;
    }

    LightTiles presample(Device& device, const FrameState& frame, bool of_skies) {
        return candidates_.tiled && !candidates_.every_light ? tiles_->build(device, frame, of_skies) : LightTiles{};
    }

    std::optional<TileBuilder> tiles_;
    CandidateSettings candidates_;
    GridBuilder grid_;
    Resampler<DirectDomain> resampler_;
    bool shadows_;

    Buffer<StoredRay> shadow_rays_;
    Buffer<float> cells_;
};

/// Power-sampled tiles, as in Bitterli et al. 2020 and Wyman and Panteleev 2021.
Json tiled_candidates() { return {{"candidates.source", "tiles"}, {"candidates.local", 32}, {"candidates.grid", 0}}; }

}  // namespace

std::unique_ptr<Integrator> make_ris(Settings& settings) {
    settings.presets({{"tree", {{"candidates.local", 4}, {"candidates.grid", 0}}}, {"tiles", tiled_candidates()}},
                     "A few candidates from the light tree, or many from power-sampled tiles.");
    return std::make_unique<DirectResampling>(settings, false);
}

std::unique_ptr<Integrator> make_regir(Settings& settings) {
    const Json paper = {{"grid.layout", "uniform"},    {"grid.slots", 512}, {"grid.candidates", 8},
                        {"grid.sampler", "power"},     {"grid.jitter", 1},  {"candidates.grid", 8},
                        {"candidates.source", "power"}};
    settings.presets({{"offline", Json::object()}, {"realtime", {{"grid.history", 4}}}, {"boksansky2021", paper}},
                     "`realtime` reuses the grid over time. `boksansky2021` fills a uniform grid by power.");
    return std::make_unique<DirectResampling>(settings, false);
}

std::unique_ptr<Integrator> make_restir_di(Settings& settings) {
    Json paper = tiled_candidates();
    paper.update({{"temporal.enabled", true},
                  {"spatial.neighbors", 3},
                  {"spatial.radius", 30},
                  {"spatial.boost", 0},
                  {"normalization", "traced"},
                  {"target_visibility", false},
                  {"candidates.bsdf", 0},
                  {"similarity.normal", 25},
                  {"temporal.cap", 20}});
    const auto paired = [](Json preset) {
        preset.update({{"schedule", "queue"}, {"spatial.choice", "auto"}});
        return preset;
    };
    settings.presets({{"offline", paired({{"spatial.neighbors", 5},
                                          {"spatial.sweeps", 3},
                                          {"spatial.screening", 0.3},
                                          {"similarity.normal", 25}})},
                      {"realtime", paired({{"temporal.enabled", true},
                                           {"spatial.neighbors", 3},
                                           {"spatial.sweeps", 2},
                                           {"spatial.screening", 0.15}})},
                      {"bitterli2020", paper}},
                     "`offline` renders independent frames, and `realtime` reuses the previous one. `bitterli2020` is "
                     "that paper's unbiased form.");
    return std::make_unique<DirectResampling>(settings, true);
}

}  // namespace restir
