#include "integrators/restir_gi/restir_gi.h"

#include "integrators/resampling/resampler.h"
#include "integrators/restir_gi/passes.h"
#include "integrators/restir_pt/restir_pt.h"
#include "integrators/restir_pt/shift_registry.h"

namespace restir {
namespace {

struct Validation {
    int interval;
    float tolerance;
};

class LeavingRadiance final : public Integrator {
public:
    LeavingRadiance(Settings& settings, Validation validation)
        : resampler_(settings, true), validation_(validation), direct_(make_nested_direct(settings)) {
        if (!resampler_.settings.initial_visibility)
            settings.refuse("initial_visibility", "a traced vertex is always visible");
    }

    Integrand integrand() const override { return Integrand::all; }
    bool biased() const override { return true; }

    void render(Device& device, const FrameState& frame) override {
        direct_->render(device, frame);
        const Slots<GiSample> slots = resampler_.begin_frame(device, frame);
        if (frame.max_bounces < 2) return;
        ScreenBuffers& screen = resampler_.screen;
        screen.trace(device, frame.without_film());
        screen.describe(device, frame);
        const PrimaryHit* hits = screen.screen().hits;
        launch(device, "initial", frame.pixels(), GiVertexPass{frame.scene, frame.seed, hits, slots.reservoirs});
        launch(device, "initial", frame.pixels(),
               GiWeighPass{frame.film, hits, radiances(device, "initial", frame, slots), slots});

        const Slots<GiSample> history = resampler_.history(frame);
        if (history.reservoirs != nullptr && validation_.interval > 0 &&
            frame.seed.number % validation_.interval == 0) {
            launch(device, "validation", frame.pixels(),
                   GiValidationPass{radiances(device, "validation", frame, history), validation_.tolerance, history});
        }
        resampler_.finish_frame(device, frame, {{frame.scene, frame.previous}, {hits, screen.previous_screen().hits}});
    }

    void persist(Archive& archive) override {
        direct_->persist(archive);
        resampler_.persist(archive);
    }

    Json statistics() const override { return resampler_.statistics(); }
    PixelTable reservoirs() const override {
        return resampler_.table([](const GiSample& sample, PixelTable& table) {
            table.put("anchor", sample.point.instance, sample.point.primitive);
            table.put("anchor_uv", sample.point.uv.x, sample.point.uv.y);
            table.put("radiance", sample.radiance.x, sample.radiance.y, sample.radiance.z);
        });
    }

    std::vector<std::string> aov_names() const override { return resampler_.aov_names(); }
    Image aov(const std::string& view) const override { return resampler_.aov(view); }

private:
    const Rgb* radiances(Device& device, const char* pass, const FrameState& frame, Slots<GiSample> slots) {
        radiances_.ensure(device, frame.pixel_count());
        launch(device, pass, frame.pixels(),
               GiRadiancePass{frame.scene,
                              {frame.max_bounces, Roulette{}, LightSampler::tree, true, true},
                              slots.reservoirs,
                              radiances_.data()});
        return radiances_.data();
    }

    Resampler<GiDomain> resampler_;
    Validation validation_;
    std::unique_ptr<Integrator> direct_;
    Buffer<Rgb> radiances_;
};

Json second_vertex(Json preset) {
    preset.update({{"shift", "reconnection"}, {"direct", "separate"}, {"caustics", "none"}, {"specular_light", "off"}});
    return preset;
}

}  // namespace

std::unique_ptr<Integrator> make_restir_gi(Settings& settings) {
    // `restir_di` takes one camera ray a frame, so offline the trees render direct light themselves.
    Json offline = second_vertex(offline_path_reuse());
    offline["direct"] = "plain";
    const Json paper = {{"radiance", "leaving"},  {"validation.interval", 6}, {"temporal.enabled", true},
                        {"temporal.cap", 30},     {"normalization", "count"}, {"target_visibility", false},
                        {"spatial.neighbors", 3}, {"spatial.boost", 9},       {"spatial.boost_below", 15},
                        {"spatial.radius", 100},  {"similarity.normal", 25},  {"similarity.depth", 0.05}};
    settings.presets({{"offline", offline}, {"realtime", second_vertex(realtime_path_reuse())}, {"ouyang2021", paper}},
                     "`offline` renders independent frames, and `realtime` reuses the previous one. `ouyang2021` is "
                     "that paper's biased form.");
    const bool leaving =
        settings.choice(
            "radiance", 0, {"arriving", "leaving"},
            "What a sample keeps at its second vertex: the light that arrives, with the BSDF evaluated anew, "
            "or the light that left it, whatever the direction and however old (biased). The second has "
            "none of the settings from `shift` on but those of the resampler.") == 1;
    const Validation validation{settings.integer("validation.interval", 0, 0, 1000,
                                                 "If positive, trace the stored samples again every so many frames."),
                                settings.number("validation.tolerance", 0.1, 0, 10,
                                                "… and forget those whose radiance has changed by this share.")};
    settings.needs("validation.", leaving, "'radiance' = 'leaving'; the other form is never out of date");
    if (leaving) return std::make_unique<LeavingRadiance>(settings, validation);
    return ShiftRegistry::make(settings);
}

}  // namespace restir
