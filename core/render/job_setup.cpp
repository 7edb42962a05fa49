#include "core/render/job_setup.h"

#include "core/error.h"
#include "core/image/image_file.h"
#include "core/render/integrator.h"

namespace restir {

std::unique_ptr<Integrator> job_integrator(const Job& job, IntegratorFactory factory, bool realtime) {
    try {
        std::unique_ptr<Integrator> integrator = factory(job.integrator, job.settings, realtime);
        if (job.reconstruction.any() && integrator->bins().count > 0)
            throw InputError("'denoise' and 'upscale' take an image, and these settings render a histogram");
        return integrator;
    } catch (const InputError& error) {
        if (job.file.empty()) throw;
        throw InputError("{}: {}", job.file.string(), error.what());
    }
}

bool wants_default_sky(const Job& job) { return job.keep_lights && job.lights.empty(); }

Scene import_job_scene(const Job& job) {
    ImportOptions options = job.import;
    options.default_sky = wants_default_sky(job);
    if (!job.inline_scene && job.scene_file.empty()) throw InputError("the job has no 'scene'");
    return job.inline_scene ? scene_from_json(job.inline_scene->value, job.inline_scene->place, options)
                            : load_scene(job.scene_file, options);
}

Scene load_job_scene(const Job& job) {
    Scene scene = import_job_scene(job);
    edit_scene(scene, job);
    return scene;
}

void edit_scene(Scene& scene, const Job& job) {
    if (!job.keep_lights) remove_lights(scene);
    for (const PlacedJson& light : job.lights) set_light(scene, light.value, light.place);
    for (const PlacedJson& camera : job.cameras) override_camera(scene, camera.value, camera.place);
}

RenderOptions job_options(const Job& job, const Scene& scene) {
    const auto [width, height] = job.size.value_or(std::array{scene.defaults.width, scene.defaults.height});
    check_image_size(width, height, job.source().empty() ? "scene" : job.source().string());
    return {.width = width,
            .height = height,
            .max_bounces = job.max_bounces.value_or(scene.defaults.max_bounces),
            .filter = job.filter.value_or(scene.defaults.filter),
            .seed = job.seed,
            .reconstruction = job.reconstruction};
}

Budget job_budget(const Job& job, const Scene& scene) {
    return job.budget.value_or(Budget{.frames = scene.defaults.spp});
}

Json resolved_job(const Job& job, const Scene& scene, const Integrator& integrator) {
    const RenderOptions options = job_options(job, scene);
    Json resolved{{"integrator", integrator.name},
                  {"settings", integrator.settings},
                  {"size", {options.width, options.height}},
                  {"max_bounces", options.max_bounces},
                  {"denoise", denoiser_name(job.reconstruction.denoiser)},
                  {"upscale", job.reconstruction.upscale},
                  {"seed", job.seed},
                  {"history", job.history},
                  {"start", job.start},
                  {"fps", job.fps},
                  {"device", job.device},
                  {"approximate", job.import.approximate},
                  {"defines", job.import.defines},
                  {"keep_lights", job.keep_lights},
                  {"lights", Json::array()},
                  {"camera", Json::object()},
                  {"aov", job.aovs},
                  {"display", display_to_json(job.display)}};
    if (job.inline_scene) resolved["scene"] = job.inline_scene->value;
    if (!job.scene_file.empty())
        resolved["scene"] = std::filesystem::absolute(job.scene_file).lexically_normal().string();
    // A scene file may give its filter a radius of its own, which the name alone would lose.
    const Filter named = Filter::named(options.filter.name());
    if (named.radius.x == options.filter.radius.x && named.radius.y == options.filter.radius.y &&
        named.a == options.filter.a && named.b == options.filter.b) {
        resolved["filter"] = named.name();
    }
    const Budget budget = job_budget(job, scene);
    if (budget.frames > 0) {
        resolved["spp"] = budget.frames;
    } else {
        resolved["time"] = budget.seconds;
    }
    if (job.frames) resolved["frames"] = *job.frames;
    for (const PlacedJson& lights : job.lights) {
        resolved["lights"] = lights.value.is_array() ? lights.value : Json::array({lights.value});
    }
    for (const PlacedJson& camera : job.cameras) resolved["camera"].update(camera.value);
    return resolved;
}

}  // namespace restir
