#include "integrators/caustics/specular_transport.h"

#include "core/error.h"
#include "core/scene/assets.h"

namespace restir {

SpecularTransport::SpecularTransport(Settings& settings)
    : method_(settings.choice(
          "caustics", Method::none, {"none", "mnee", "sms", "photons", "auto"},
          "Aim at lights through smooth glass, by manifold next event estimation, or also by way of mirrors, by "
          "specular manifold sampling. `photons` is `mnee`, but caustics on primary hits are traced from the lights. "
          "`auto` is `photons` in a scene with glass and 64 lights or more.")),
      longest_(settings.integer("manifold.vertices", 4, 1, ChainCode::longest,
                                "The longest chain of mirrors and glass that is solved for.")) {
    solver_.iterations = settings.integer("manifold.iterations", 12, 0, 100, "Newton steps for each seed.");
    solver_.trials = settings.integer("sms.trials", 0, 0, 1 << 20,
                                      "If positive, the most seeds that estimate a root's probability (biased).");
    solver_.point_lights = settings.flag("sms.point_lights", true,
                                         "Add the caustics of point, spot and distant lights. No ray can find those, "
                                         "so it changes the integrand.") &&
                           method_ == Method::sms;
    photons_per_path_ = settings.number("photons.count", 0.25, 0.001, 16, "Photons for each path from the camera.");
    settings.needs("photons.", method_ >= Method::photons, "'caustics' = 'photons'");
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
        "specular_light.rays", 2, 1, 1024,
        "Those rays for a pixel of a mirror or of glass. It gets 4 times as many where glints cannot be aimed at, and "
        "one that a small light covers gets 16 times.");
    glint_rays_ =
        settings.integer("specular_light.glints", 8, 0, 256,
                         "Rays that are aimed at each image of a light that such a pixel is predicted to hold.");
    settings.needs("specular_light.", seen_ != Use::off, "'specular_light'");
}

void SpecularTransport::survey(const FrameState& frame) {
    if (surveyed_ == frame.assets && revision_ == frame.assets->revision) return;
    surveyed_ = frame.assets;
    revision_ = frame.assets->revision;
    has_glass_ = std::ranges::any_of(frame.host_scene->materials,
                                     [](const Material& material) { return may_refract(material); });
    has_deltas_ = std::ranges::any_of(frame.host_scene->materials, has_delta_lobes);
    casters_.reset();
}

CausticClass SpecularTransport::caustic_class(const FrameState& frame, bool many_lights) {
    if (!has_deltas_ || method_ == Method::none || (method_ == Method::automatic && !(has_glass_ && many_lights)))
        return {};
    if (method_ == Method::sms) return {CausticMethod::sms, longest_};
    // No photon can meet a ray through a pixel's centre.
    if (method_ != Method::mnee && frame.scene.camera.filter.type != FilterType::center &&
        frame.assets->light_owners.size() > 0) {
        if (!casters_) casters_.emplace(*frame.host_scene);
        if (!casters_->empty()) return {CausticMethod::mnee, longest_, true};
    }
    return has_glass_ ? CausticClass{CausticMethod::mnee, longest_} : CausticClass{};
}

Handover SpecularTransport::begin_frame(Device& device, const FrameState& frame) {
    survey(frame);
    size_ = frame.pixels();
    const LightSet& lights = frame.scene.lights;
    const bool many_lights = lights.finite_count >= many_finite_lights && lights.any_hittable;
    handover_ = {caustic_class(frame, many_lights)};
    handover_.drops_specular = seen_ == Use::on || (seen_ == Use::automatic && has_deltas_ && many_lights);
    if (handover_.caustics.method != CausticMethod::none) {
        records_.ensure(device, frame.pixel_count());
        handover_.records = records_.data();
    }
    if (handover_.caustics.photons) {
        const std::span<const Caster> casters = casters_->place(device, frame);
        photons_ = {casters.data(), int32_t(casters.size()), std::ceil(photons_per_path_ * float(frame.pixel_count()))};
    }
    const bool samples = handover_.caustics.method == CausticMethod::sms;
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
           ManifoldPass{frame.scene, handover_, solver_, walk, candidates, photons_, sink, pixels.items});
}

void SpecularTransport::finish_frame(Device& device, const FrameState& frame, int paths) {
    if (handover_.caustics.photons && frame.max_bounces > 1) add_photons(device, frame, paths);
    if (handover_.drops_specular) add_seen_light(device, frame, paths);
}

void SpecularTransport::add_photons(Device& device, const FrameState& frame, int paths) {
    constexpr double most_photons = 1 << 30;
    const auto count = uint32_t(std::min(double(photons_.photons) * paths, most_photons));
    splats_.ensure(device, size_t(frame.pixel_count()) * 3);
    const Splats splats{splats_.data(), frame.film.non_finite};
    const int longest = std::min(handover_.caustics.longest, frame.max_bounces - 1);
    constexpr uint32_t most_at_once = 1 << 19;
    for (uint32_t first = 0; first < count; first += most_at_once) {
        const uint32_t some = std::min(count - first, most_at_once);
        const Queue<Landing> landings = landings_.start(device, some * uint32_t(longest));
        launch(device, "photons", {some}, PhotonPass{frame.scene, frame.seed, longest, photons_, first, landings});
        launch(device, "photons", landings.grid(),
               LandingPass{frame.scene, frame.seed, photons_, count, landings.items, splats});
    }
    launch(device, "photons", frame.pixels(), SplatGatherPass{frame.film, splats_.data()});
}

void SpecularTransport::add_seen_light(Device& device, const FrameState& frame, int least_rays) {
    const char* const name = "specular_light";
    const SceneView& scene = frame.scene;
    pixels_.ensure(device, frame.pixel_count());
    launch(device, name, frame.pixels(), SpecularPilotPass{scene, frame.seed, frame.max_bounces, pixels_.data()});
    if (scene.camera.filter.type != FilterType::center || scene.camera.lens_radius > 0)
        launch(device, name, {scene.lights.finite_count}, LightFootprintPass{scene, pixels_.data()});
    const bool seeks_glints = glint_rays_ > 0 && frame.assets->light_owners.size() > 0 &&
                              scene.camera.filter.type != FilterType::center && scene.camera.lens_radius == 0;
    const Queue<uint32_t> glossy = seeks_glints ? queue_.start(device, frame.pixel_count()) : Queue<uint32_t>{};
    launch(device, name, frame.pixels(),
           SpecularPlanPass{scene.camera.width, scene.camera.height, least_rays, (seeks_glints ? 1 : 4) * mirror_rays_,
                            16 * mirror_rays_, pixels_.data(), glossy});
    if (seeks_glints) {
        const uint32_t count = queue_.length();
        glints_.grow(device, count);
        // Zero-filled, since a GPU loads a beam's padding, which it never stores.
        const size_t beams = size_t(count) * (GlintSearchPass::deepest + 1);
        if (beams > branches_.size()) branches_.ensure(device, beams + beams / 2);
        launch(device, "glints", {count},
               GlintSearchPass{scene, frame.max_bounces, glossy.items, glints_.data(), branches_.data()});
    }
    trace_batches(device, frame);
    if (frame.seen_light != nullptr) frame.seen_light->filled = true;
    double* const copy = frame.seen_light != nullptr ? frame.seen_light->sums : nullptr;
    launch(device, name, frame.pixels(), SpecularGatherPass{frame.film, copy, pixels_.data(), sums_.data()});
}

void SpecularTransport::trace_batches(Device& device, const FrameState& frame) {
    const char* const name = "specular_light";
    const SpecularRays rays{pixels_.data(), glints_.data(), uint32_t(glint_rays_)};
    batch_count_.ensure(device, 1);
    batch_count_.clear();
    launch(device, name, frame.pixels(), SpecularBatchPass{rays, batch_count_.data(), nullptr});
    const uint64_t count = batch_count_.download().front();
    if (count >= uint64_t(1) << 31)
        throw InputError("setting 'specular_light': {} rays are too many for a frame", count);
    if (count == 0) return;
    batches_.grow(device, count);
    sums_.grow(device, count);
    launch(device, name, frame.pixels(), SpecularBatchPass{rays, nullptr, batches_.data()});
    launch(device, name, {uint32_t(count)},
           SpecularPass{frame.scene, frame.seed, frame.max_bounces, rays, batches_.data(), sums_.data()});
}

Image SpecularTransport::rays_view() const {
    Image image(int(size_.width), int(size_.height), 1);
    if (handover_.drops_specular) {
        std::ranges::transform(pixels_.download(), image.values.begin(),
                               [](const SpecularPixel& pixel) { return float(std::max(pixel.all_rays, 1U)); });
    }
    return image;
}

}  // namespace restir
