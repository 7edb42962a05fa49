#include "integrators/caustics/specular_transport.h"

#include "core/scene/assets.h"

namespace restir {
namespace {

/// It may err towards true.
bool has_delta_lobes(const Material& material) {
    const auto smooth = [&](const Param& roughness) { return may_be_smooth(material, roughness); };
    switch (material.type) {
        case MaterialType::thin_dielectric: return true;
        case MaterialType::conductor:
        case MaterialType::dielectric:
        case MaterialType::coated_diffuse: return smooth(material.roughness);
        case MaterialType::coated_conductor: return smooth(material.roughness) || smooth(material.coat_roughness);
        case MaterialType::metallic_roughness:
            return smooth(material.roughness) || (!is_black(material.coat.value) && smooth(material.coat_roughness));
        default: return false;
    }
}

}  // namespace

SpecularTransport::SpecularTransport(Settings& settings)
    : method_(settings.choice(
          "caustics", Method::none, {"none", "mnee", "sms", "auto"},
          "Aim at lights through smooth glass, by manifold next event estimation, or also by way of "
          "mirrors, by specular manifold sampling. `auto` is `mnee` in a scene with glass and 64 lights or more.")),
      longest_(settings.integer("manifold.vertices", 4, 1, ChainCode::longest,
                                "The longest chain of mirrors and glass that is solved for.")) {
    solver_.iterations = settings.integer("manifold.iterations", 12, 0, 100, "Newton steps for each seed.");
    solver_.trials = settings.integer("sms.trials", 0, 0, 1 << 20,
                                      "If positive, the most seeds that estimate a root's probability (biased).");
    solver_.point_lights = settings.flag("sms.point_lights", true,
                                         "Add the caustics of point, spot and distant lights. No ray can find those, "
                                         "so it changes the integrand.") &&
                           method_ == Method::sms;
    settings.needs("manifold.", method_ != Method::none, "'caustics'");
    settings.needs("manifold.vertices", !solver_.point_lights,
                   "'sms.point_lights' = false; their integrand has the longest chains");
    if (solver_.point_lights) longest_ = ChainCode::longest;
    settings.needs("sms.", method_ == Method::sms, "'caustics' = 'sms'");
    if (method_ == Method::sms && solver_.iterations < 4)
        settings.refuse("manifold.iterations", "'sms' must be able to reach every root, which needs at least 4");
    seen_ =
        settings.choice("specular_light", Use::off, {"off", "on", "auto"},
                        "Give lights that are seen directly, or by way of mirrors and glass, rays of their own. `auto` "
                        "does in a scene with such surfaces and 64 lights or more.");
    mirror_rays_ = settings.integer(
        "specular_light.rays", 8, 1, 1024,
        "Those rays for a pixel of a mirror or of glass. One that a small light covers gets 4 times as many.");
    settings.needs("specular_light.", seen_ != Use::off, "'specular_light'");
}

void SpecularTransport::survey(const FrameState& frame) {
    if (surveyed_ == frame.assets && revision_ == frame.assets->revision) return;
    surveyed_ = frame.assets;
    revision_ = frame.assets->revision;
    has_glass_ = std::ranges::any_of(frame.host_scene->materials,
                                     [](const Material& material) { return may_refract(material); });
    has_deltas_ = std::ranges::any_of(frame.host_scene->materials, has_delta_lobes);
}

Handover SpecularTransport::begin_frame(Device& device, const FrameState& frame) {
    survey(frame);
    size_ = frame.pixels();
    const LightSet& lights = frame.scene.lights;
    const bool many_lights = lights.finite_count >= many_finite_lights && lights.any_hittable;
    handover_ = {};
    handover_.drops_specular = seen_ == Use::on || (seen_ == Use::automatic && has_deltas_ && many_lights);
    const bool samples = method_ == Method::sms && has_deltas_;
    if (samples || (has_glass_ && (method_ == Method::mnee || (method_ == Method::automatic && many_lights)))) {
        handover_.caustics = {samples ? CausticMethod::sms : CausticMethod::mnee, longest_};
        records_.ensure(device, frame.pixel_count());
        handover_.records = records_.data();
    }
    if (samples && solver_.point_lights && !frame.host_scene->lights.empty()) {
        later_records_.ensure(device, frame.pixel_count());
        handover_.later_records = later_records_.data();
    }
    return handover_;
}

void SpecularTransport::solve(Device& device, const FrameState& frame, const WalkSettings& walk,
                              LightCandidates candidates, const CausticSink& sink) {
    if (handover_.records == nullptr) return;
    const Queue<uint32_t> pixels = queue_.start(device, frame.pixel_count());
    launch(device, "manifold", frame.pixels(), CausticQueuePass{frame.scene, handover_, pixels});
    launch(device, "manifold", pixels.grid(),
           ManifoldPass{frame.scene, handover_, solver_, walk, candidates, sink, pixels.items});
}

void SpecularTransport::add_seen_light(Device& device, const FrameState& frame, int least_rays) {
    if (!handover_.drops_specular) return;
    const char* const name = "specular_light";
    const SceneView& scene = frame.scene;
    pixels_.ensure(device, frame.pixel_count());
    const Queue<uint32_t> batches = batches_.start(device, frame.pixel_count() * specular_batches);
    sums_.reserve(device, batches.capacity);
    SpecularPass trace{scene, frame.seed, frame.max_bounces, pixels_.data(), nullptr, sums_.data()};
    launch(device, name, frame.pixels(), trace);
    if (scene.camera.filter.type != FilterType::center || scene.camera.lens_radius > 0)
        launch(device, name, {scene.lights.finite_count}, LightFootprintPass{scene, pixels_.data()});
    launch(device, name, frame.pixels(),
           SpecularPlanPass{scene.camera.width, scene.camera.height, least_rays, mirror_rays_, 4 * mirror_rays_,
                            pixels_.data(), batches});
    trace.batches = batches.items;
    launch(device, name, batches.grid(), trace);
    launch(device, name, frame.pixels(), SpecularGatherPass{frame.film, pixels_.data(), sums_.data()});
}

Image SpecularTransport::rays_view() const {
    Image image(int(size_.width), int(size_.height), 1);
    if (handover_.drops_specular) {
        std::ranges::transform(pixels_.download(), image.values.begin(),
                               [](const SpecularPixel& pixel) { return float(std::max(pixel.rays, 1U)); });
    }
    return image;
}

}  // namespace restir
