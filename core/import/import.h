// Scene files in, one scene model out. Everything here throws InputError.
#pragma once

#include <map>

#include "core/json.h"
#include "core/scene/scene.h"

namespace restir {

struct ImportOptions {
    /// Render what we cannot render faithfully with stated substitutes, in place of refusing it.
    bool approximate = false;
    /// Values for `$name` in a Mitsuba file.
    std::map<std::string, std::string> defines;
    /// Give a glTF or OBJ file that has no light a neutral sky. A job that brings its own lights turns this off.
    bool default_sky = true;
};

/// Reads a .pbrt (or .pbrt.gz), .xml, .gltf, .glb, .obj or native .json scene.
Scene load_scene(const std::filesystem::path& file, const ImportOptions& options = {});

/// Where a piece of JSON came from: `file` and `key` (such as "lights[2]") head error messages, and paths in it are
/// relative to `folder`.
struct JsonPlace {
    std::string file;
    std::string key;
    std::filesystem::path folder;
};

/// Builds a scene from the native format.
Scene scene_from_json(const Json& description, const JsonPlace& place, const ImportOptions& options = {});

/// Adds a light in the native format, or replaces the one of the same name. It raises the scene's revisions.
/// An array holds several. One without a name takes time in proportion to the scene's lights, so pass those at once.
void set_light(Scene& scene, const Json& description, const JsonPlace& place);
/// The native description of a light, which `set_light` accepts.
Json light_to_json(const Scene& scene, const Light& light);
/// Removes all lights and turns off all emission. Unlit surfaces, which light nothing, stay as they are.
void remove_lights(Scene& scene);

/// Overrides the camera's fields that `description` gives, in the file's world coordinates.
void override_camera(Scene& scene, const Json& description, const JsonPlace& place);
Json camera_to_json(const Scene& scene);

}  // namespace restir
