// From a job to the scene, the integrator and the options that it asks for.
#pragma once

#include "core/render/job.h"

namespace restir {

/// `make_integrator` of the registry, which stands above this library.
using IntegratorFactory = std::unique_ptr<Integrator> (*)(const std::string& name, const Json& settings, bool realtime);

std::unique_ptr<Integrator> job_integrator(const Job& job, IntegratorFactory factory, bool realtime);

/// Reads the job's scene, and makes the job's changes to its lights and camera.
Scene load_job_scene(const Job& job);
void edit_scene(Scene& scene, const Job& job);

RenderOptions job_options(const Job& job, const Scene& scene);
Budget job_budget(const Job& job, const Scene& scene);

/// The job with every default filled in. It is a valid job, and leaves out only what cannot change the picture: the
/// names of outputs and the number of threads.
Json resolved_job(const Job& job, const Scene& scene, const Integrator& integrator);

/// Whether a glTF or OBJ file without lights gets a sky.
bool wants_default_sky(const Job& job);
/// The scene before `edit_scene`.
Scene import_job_scene(const Job& job);

}  // namespace restir
