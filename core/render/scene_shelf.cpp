#include "core/render/scene_shelf.h"

#include <OpenImageIO/sysutil.h>
#include <OpenImageIO/timer.h>

#include "core/digest.h"
#include "core/render/describe.h"
#include "core/render/job_setup.h"

namespace restir {
namespace {

Json key_of(const PlacedJson& json) { return {json.value, json.place.folder.string()}; }

/// All that importing depends on.
Json import_key(const Job& job) {
    std::error_code ignored;  // The importer names whatever is wrong with a path.
    const auto folder = std::filesystem::weakly_canonical(job.scene_file.parent_path() / ".", ignored);
    return {job.inline_scene ? key_of(*job.inline_scene) : Json((folder / job.scene_file.filename()).string()),
            job.import.approximate, job.import.defines, wants_default_sky(job)};
}

size_t rough_bytes(const Scene& scene) {
    constexpr size_t per_vertex = 40;
    size_t bytes = scene.instances.size() * sizeof(Instance) + scene.lights.size() * sizeof(Light);
    for (const auto& mesh : scene.meshes)
        bytes += mesh->positions.size() * per_vertex + mesh->triangles.size() * sizeof(mesh->triangles[0]);
    for (const auto& image : scene.images) bytes += image->bytes.size();
    return bytes;
}

}  // namespace

JobScene SceneShelf::scene(const Job& job) {
    const std::string key = json_text(import_key(job));
    if (!loaded_.contains(key)) {
        make_room();
        const OIIO::Timer timer;
        const auto imported = std::make_shared<const Scene>(import_job_scene(job));
        loaded_[key] = {imported, digest_files(imported->files), timer()};
    }
    const JobScene& shared = loaded_[key];
    if (job.keep_lights && job.lights.empty() && job.cameras.empty()) return shared;

    const OIIO::Timer timer;
    const auto edited = std::make_shared<Scene>(*shared.scene);
    edit_scene(*edited, job);
    const auto added_files = std::span(edited->files).subspan(shared.scene->files.size());
    return {edited, digest_files(added_files, *shared.digest), shared.load_seconds + timer()};
}

std::shared_ptr<Stage> SceneShelf::stage(const Job& job, const JobScene& scene) {
    Json parts{import_key(job), *scene.digest, job.keep_lights, job.device, job.threads, job.lights.size()};
    for (const auto* edits : {&job.lights, &job.cameras}) {
        for (const PlacedJson& edit : *edits) parts.push_back(key_of(edit));
    }
    if (const std::string key = json_text(parts); key != stage_key_ || !stage_) {
        stage_.reset();
        stage_ = make_stage(scene.scene, job.device, job.threads);
        stage_key_ = key;
    }
    return stage_;
}

void SceneShelf::make_room() {
    size_t bytes = 0;
    std::erase_if(loaded_, [&](const auto& entry) {
        bytes += rough_bytes(*entry.second.scene);
        return bytes > OIIO::Sysutil::physical_memory() / 4;
    });
}

}  // namespace restir
