// A job says what to render and where to put it. Job files, flags, Python keywords and studies all end up here.
#pragma once

#include "core/image/display.h"
#include "core/import/import.h"
#include "core/render/renderer.h"

namespace restir {

/// JSON that can only be read once the scene is loaded.
struct PlacedJson {
    Json value;
    JsonPlace place;
};

/// What is not given is left to the scene's defaults.
struct Job {
    std::filesystem::path file;  ///< the job file, if there is one

    std::filesystem::path scene_file;
    std::optional<PlacedJson> inline_scene;
    ImportOptions import;
    bool keep_lights = true;
    std::vector<PlacedJson> lights;
    std::vector<PlacedJson> cameras;  ///< each overrides the fields that it gives

    std::string integrator = "path";
    Json settings = Json::object();  ///< under dotted keys
    std::optional<std::array<int, 2>> size;
    std::optional<int> max_bounces;
    std::optional<Filter> filter;
    Reconstruction reconstruction;
    uint64_t seed = 0;
    std::optional<Budget> budget;
    int history = 0;
    double start = 0, fps = 30;
    std::optional<int> frames;  ///< given for a sequence

    std::string device = "cpu";
    int threads = 0;
    std::vector<std::filesystem::path> outputs;
    std::vector<std::string> aovs;
    std::filesystem::path stats;
    Display display;
    bool quiet = false;
    double checkpoint_seconds = 60;  ///< 0 for none

    /// Overrides the keys that `keys` holds. `settings`, `defines`, `camera` and `display` are overridden field by
    /// field, and `spp` and `time` replace each other. Throws InputError.
    void apply(const Json& keys, const JsonPlace& place);

    /// Whether the integrator takes its `realtime` preset by default.
    bool realtime() const { return history > 0 || frames.has_value(); }
    /// The scene time of an output image.
    double time_of(int image) const { return start + image / fps; }
    /// The file that the user named: the job's, or else the scene's.
    const std::filesystem::path& source() const { return file.empty() ? scene_file : file; }
};

/// Reads a job file, or makes the job that renders a scene file. A .json file is a job if it has the key "scene".
Job read_job(const std::filesystem::path& input);

/// As a job's key "display".
Json display_to_json(const Display& display);
/// As a job's key "denoise".
std::string denoiser_name(Denoiser denoiser);

}  // namespace restir
