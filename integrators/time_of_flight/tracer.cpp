#include "integrators/time_of_flight/tracer.h"

#include "core/device/launch.h"
#include "core/error.h"
#include "core/scene/assets.h"
#include "integrators/time_of_flight/reach.h"

namespace restir::tof {
namespace {

constexpr double longest = 1e9;
/// A float holds a length to about 10⁻⁷ of itself, so a narrower gate would be mostly rounding.
constexpr double finest_share = 1e-5;

/// At least the refractive index of any place in the scene.
double highest_index(const Scene& scene) {
    double index = 1;
    for (const Material& material : scene.materials) {
        if (material.type == MaterialType::dielectric || !is_black(material.transmission.value))
            index = std::max({index, double(material.ior), 1.0 / material.ior});
    }
    return index * index;  // glass that is not nested may lie within other glass
}

}  // namespace

Measurement::Measurement(Settings& settings)
    : center(settings.animated("gate.center", 10, 0, longest,
                               "The optical length that the gate is centred on, in scene units. Keys sweep it.")),
      width(settings.precise("gate.width", 0.05, 1e-9, longest, "Its width Δ.")),
      kernel(settings.choice("gate.kernel", Kernel::box,
                             {"box", "tent", "gaussian", "exp", "exp_two_side", "epanechnikov", "perlin", "cos", "all"},
                             "Its shape. `cos` has the period Δ, and `all` gives the steady image over Δ.")) {
    bins.count = settings.integer("histogram.bins", 0, 0, max_bins,
                                  "If positive, each pixel is a histogram with this many bins, in place of a gate.");
    bins.start =
        settings.precise("histogram.start", 0, 0, longest, "The optical length at which the first bin starts.");
    bins.end = settings.precise("histogram.end", 0, 0, longest, "… and at which the last one ends.");
    const Kernel filter = settings.choice("histogram.filter", Kernel::box, {"box", "tent"},
                                          "`tent` shares each path between the two nearest bins.");
    direct_term = settings.flag("direct_term", true, "Include the shortest paths: those with one bounce or none.");
    settings.needs("histogram.", bins.count > 0, "'histogram.bins'");
    settings.needs("gate.", bins.count == 0, "a gate, and 'histogram.bins' asks for a histogram");
    if (bins.count > 0) {
        if (!(bins.end > bins.start)) settings.refuse("histogram.end", "it must be greater than 'histogram.start'");
        center = bins.start + 0.5 * bins.width();
        width = bins.width();
        kernel = filter;
    }
    const double farthest = is_bounded(kernel) ? range().high : center.value;
    if (kernel != Kernel::all && width < finest_share * farthest) {
        settings.refuse(bins.count > 0 ? "histogram.bins" : "gate.width",
                        fmt::format("a width of {:g} is lost in the rounding of lengths near {:g}: the least is {:g}",
                                    width, farthest, finest_share * farthest));
    }
}

Gates Measurement::at(double time) const { return {{kernel, float(center.at(time)), float(width)}, bins.count, 1}; }

Interval Measurement::range() const {
    Interval all = at(0).range();
    for (const double time : center.moves() ? center.keys->times : std::vector<double>()) {
        const Interval one = at(time).range();
        all = {min(all.low, one.low), max(all.high, one.high)};
    }
    return all;
}

Tracer::Tracer(Settings& settings, const Measurement& measurement, const Defaults& defaults)
    : measurement_(measurement) {
    options_.direct_term = measurement.direct_term;
    options_.walks = settings.integer(
        "walks", defaults.walks, 1, PathName::max_walks,
        std::string("Walks for each pixel in a frame. They share one camera ray.") + defaults.walks_note);
    options_.connection = settings.choice(
        "connection", defaults.connection, {"direct", "ellipsoidal", "mis"},
        "How a path gets its last vertex: from a BSDF ray, placed so that the path passes the gate, or both under the "
        "balance heuristic. The kernels `cos` and `all` pass every path, and always connect directly. For a histogram "
        "the default is `direct`.");
    options_.placed_bounces =
        settings.integer("ellipsoid.bounces", 4, 2, 1024, "Only paths of up to this many bounces get a placed vertex.");
    options_.placing_alpha =
        square(settings.number("ellipsoid.roughness", 0.25, 0, 1, "… and only if the vertex before it is this rough."));
    settings.needs("ellipsoid.", options_.connection != Connection::direct, "'connection' = 'ellipsoidal' or 'mis'");
    if (!is_bounded(measurement.kernel)) options_.connection = Connection::direct;
    options_.roulette = Roulette::declare(settings);
    options_.shortcuts.gate_first =
        settings.flag("shortcuts.gate_first", true,
                      "Test a path's length before its BSDF and its shadow ray. No shortcut changes the image.");
}

World Tracer::begin_frame(Device& device, const FrameState& frame) {
    const LightSet& lights = frame.scene.lights;
    if (lights.infinite_count > 0 && !is_bounded(measurement_.kernel)) {
        throw InputError(
            "{}: a distant light or an environment has no path length, which this kernel needs: remove it, as "
            "'keep_lights': false does",
            name);
    }
    options_.max_bounces = frame.max_bounces;
    options_.has_emitters = frame.assets->light_owners.size() > 0;
    std::swap(beams_[0], beams_[1]);
    beams_[0].reserve(device, lights.laser_count);
    launch(device, "beams", {lights.laser_count},
           BeamPass{frame.scene, frame.assets->has_nested_media, beams_[0].data()});
    return {frame.scene, beams_[0].data()};
}

TriangleTree Tracer::walk(Device& device, const char* name, const FrameState& frame, const World& world,
                          const Gates& gates, Tally* tallies) {
    const bool places = options_.connection != Connection::direct;
    const TriangleTree tree = places ? tree_.view(device, frame) : TriangleTree{};
    const auto run = [&]<Joining How>() {
        launch(device, name, frame.pixels(),
               TimedWalkPass<How>{world, frame.seed, frame.film, tallies, gates, tree, options_});
    };
    const LightSet& lights = frame.scene.lights;
    const bool has_choice = lights.finite_count > 1 || options_.has_emitters;
    if (places) {
        run.operator()<Joining::placing>();
    } else if (tallies == nullptr && lights.laser_count == 0 && has_choice) {
        run.operator()<Joining::tree>();
    } else {
        run.operator()<Joining::source>();
    }
    return tree;
}

std::string Tracer::why_black(Device& device, const FrameState& frame) {
    const World world = begin_frame(device, frame);
    if (frame.scene.lights.finite_count + frame.scene.lights.laser_count == 0)
        return "nothing in the scene sends a pulse: add a laser, a point light or an emitting surface";

    // The bounds come from a grid of camera rays, which is never coarse. The slack covers what lies between them.
    constexpr int fewest_rays = 128;
    constexpr double slack = 0.005;
    ReachPass pass{world, measurement_.direct_term};
    CameraView& camera = pass.scene.camera;
    const int columns = std::max(camera.width, fewest_rays), rows = std::max(camera.height, fewest_rays);
    camera.pixel_size = {camera.pixel_size.x * float(camera.width) / float(columns),
                         camera.pixel_size.y * float(camera.height) / float(rows)};
    camera.width = columns;
    camera.height = rows;
    const Buffer<Interval> lengths(device, size_t(columns) * rows);
    pass.lengths = lengths.data();
    launch(device, "reach", {uint32_t(columns), uint32_t(rows)}, pass);
    Interval reach{far_away, 0};
    for (const Interval one : lengths.download()) reach = {min(reach.low, one.low), max(reach.high, one.high)};
    if (reach.low >= far_away) {
        return "no light can reach the camera: it sees nothing, the lights are off, or the beam ends on a mirror, on "
               "smooth glass or nowhere";
    }
    const double across = frame.host_scene->bounds(frame.time).diagonal().norm();
    const double farthest = (reach.high + frame.max_bounces * across) * highest_index(*frame.host_scene);
    const Interval range = measurement_.range();
    const auto refusal = [&](const std::string& cause) {
        return fmt::format(
            "no path can reach the {} from {:g} to {:g}: {}. A length runs from the light's origin to "
            "the camera, and includes a laser's beam",
            measurement_.bins.count > 0 ? "histogram" : "gate", range.low, range.high, cause);
    };
    if (range.high < reach.low * (1 - slack))
        return refusal(fmt::format("the shortest is about {:.5g} long", reach.low));
    if (range.low > farthest * (1 + slack))
        return refusal(fmt::format("none with {} bounces is longer than {:.5g}", frame.max_bounces, farthest));
    return {};
}

}  // namespace restir::tof
