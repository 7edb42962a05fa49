#include <bit>

#include "core/scene/scene.h"
#include "integrators/resampling/layer_resampler.h"
#include "integrators/time_of_flight/sample_pass.h"
#include "integrators/time_of_flight/time_of_flight.h"
#include "integrators/time_of_flight/tracer.h"

namespace restir {
namespace tof {
namespace {

PointNames point_names(const Scene& scene) {
    size_t most = 1;
    for (const auto& mesh : scene.meshes) most = std::max(most, mesh->triangles.size());
    return {uint32_t(std::bit_width(most - 1))};
}

class TimedRestir final : public Tracer {
public:
    TimedRestir(Settings& settings, const Measurement& measurement, bool realtime)
        : Tracer(settings, measurement, defaults(measurement.bins.count, realtime)), resampler_(settings) {
        const bool is_histogram = measurement_.bins.count > 0;
        widening_ = settings.number("gate.widening", 1, 1, 1000,
                                    "If over 1, the walks also gather candidates in a gate this many times as wide, "
                                    "and the shift shrinks them into the true one, under MIS with its own.");
        settings.needs("gate.widening", !is_histogram && is_bounded(measurement_.kernel),
                       "a gate whose kernel is bounded");
        reach_ = settings.integer("histogram.reuse", is_histogram && !realtime ? 1 : 0, 0, 8,
                                  "Each bin also takes the fresh candidates of this many bins on either side. For a "
                                  "histogram under `offline` the default is 1.");
        settings.needs("histogram.reuse", is_histogram, "'histogram.bins'");

        shifts_.shift = settings.choice(
            "shift", Shift::radial, {"no", "local_tangent", "barycentric", "ray_trace", "radial"},
            "How the reconnection vertex moves so that a path keeps its length: not at all; by Newton's method in its "
            "plane, within its triangle, or over any surface with a ray for each step; or in its plane, straight out "
            "from the point of least length.");
        shifts_.least_alpha = square(settings.number("shift.roughness", 0.05, 0, 1,
                                                     "The least roughness of that vertex and of the two beside it."));
        shifts_.newton.iterations = settings.integer("newton.iterations", 10, 1, 100, "The most steps of one solve.");
        shifts_.newton.round_trip = settings.flag(
            "newton.round_trip", true, "Keep a shift only if its reverse returns. Without this it is biased.");
        settings.needs("newton.", uses_newton(), "'shift' = 'local_tangent', 'barycentric' or 'ray_trace'");
        options_.shortcuts.load_once = settings.flag("shortcuts.load_once", true, "Load each vertex once for a shift.");
        options_.shortcuts.early_exit =
            settings.flag("shortcuts.early_exit", true, "Leave a shift as soon as it is sure to fail.");
    }

    bool biased() const override { return resampler_.settings.biased() || !shifts_.newton.round_trip; }
    size_t histogram_bytes(size_t pixels) const override {
        return pixels * size_t(layers().count) * sizeof(Tally) + resampler_.bytes_needed(pixels, layers());
    }

    void render(Device& device, const FrameState& frame) override {
        ScreenBuffers& screen = resampler_.screen;
        screen.begin_frame(device, frame);
        screen.trace(device, frame.without_film());
        if (resampler_.settings.merge.shading == Shading::control_variate) screen.describe(device, frame);

        const uint32_t pixels = frame.pixel_count();
        const World world = begin_frame(device, frame);
        Gates gates = measurement_.at(frame.time);
        gates.widening = widening_;
        tallies_.reserve(device, size_t(pixels) * gates.count());
        tallies_.clear();
        const TriangleTree tree = walk(device, "initial", frame, world, gates, tallies_.data());

        const TimedDomain domain{{world, {frame.previous, previous_beams_}},
                                 {screen.screen().hits, screen.previous_screen().hits},
                                 {gates, previous_gates_},
                                 frame.world_changed(),
                                 pixels,
                                 point_names(*frame.host_scene),
                                 options_,
                                 shifts_};
        // A frame's candidates count as 1 once the layers have been merged. A wider gate finds that many more.
        const float confidence = 1 / (widening_ > 1 ? 1 + widening_ : float(1 + 2 * reach_));
        resampler_.render(device, frame, layers(), domain,
                          [&](const TimedDomain& part, Slots<TimedSample> slots, Grid grid) {
                              const Tally* tallies = tallies_.data() + size_t(part.first_layer) * pixels;
                              const Queue<uint32_t> filled = filled_.start(device, grid.width * grid.height);
                              launch(device, "samples", grid,
                                     TallyPass{pixels, part.hits[0], tallies, part.first_layer, confidence,
                                               confidence * widening_, slots, filled});
                              launch(device, "samples", filled.grid(),
                                     SamplePass{part, frame.seed, tree, tallies, slots, filled.items});
                          });
        previous_beams_ = world.beams;
        previous_gates_ = gates;
    }

    void persist(Archive& archive) override { resampler_.persist(archive); }

    PixelTable reservoirs() const override {
        return resampler_.table([](const TimedSample& path, PixelTable& table) {
            table.put("key", path.key.scramble, path.key.index);
            table.put("bounces", int(path.depth), int(path.bounces));
        });
    }

    Json statistics() const override {
        Json facts = resampler_.statistics();
        facts["candidate_bytes"] = tallies_.bytes() + filled_.bytes();
        return facts;
    }

private:
    /// Reuse costs the same for each bin however many walks there were, so a histogram needs many to pay for it. It
    /// also wastes few of them, which leaves little for ellipsoids to win.
    static Defaults defaults(int bins, bool realtime) {
        const char* note =
            " Under `realtime` the default is 8. For a histogram it is 8 for each bin, or 2 under "
            "`realtime`, within 16 to 512.";
        if (bins == 0) return {realtime ? 8 : 16, Connection::mis, note};
        return {std::clamp(realtime ? 2 * bins : 8 * bins, 16, 512), Connection::direct, note};
    }

    bool uses_newton() const { return shifts_.shift != Shift::no && shifts_.shift != Shift::radial; }

    Layers layers() const {
        const int bins = measurement_.bins.cells();
        return widening_ > 1 ? Layers{2, 1, 1} : Layers{bins, bins, reach_};
    }

    LayerResampler<TimedDomain> resampler_;
    float widening_;
    int reach_;
    ShiftOptions shifts_{};
    Buffer<Tally> tallies_;
    QueueBuffer<uint32_t> filled_;
    const Beam* previous_beams_ = nullptr;
    Gates previous_gates_{};
};

}  // namespace
}  // namespace tof

std::unique_ptr<Integrator> make_tof_restir(Settings& settings) {
    const Json offline{{"schedule", "auto"},  {"shading", "control_variate"}, {"spatial.choice", "reciprocal"},
                       {"spatial.passes", 2}, {"spatial.neighbors", 3},       {"spatial.radius", 5}};
    const Json realtime{{"schedule", "auto"},
                        {"spatial.choice", "reciprocal"},
                        {"spatial.neighbors", 1},
                        {"temporal.enabled", true},
                        {"temporal.cap", 20}};
    settings.presets({{"offline", offline}, {"realtime", realtime}},
                     "`offline` renders independent frames, and `realtime` adds temporal reuse.");
    return std::make_unique<tof::TimedRestir>(settings, tof::Measurement(settings),
                                              settings.resolved()["preset"] == "realtime");
}

}  // namespace restir
