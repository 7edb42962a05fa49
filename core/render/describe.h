// What we tell users about a scene.
#pragma once

#include "core/json.h"
#include "core/scene/scene.h"

namespace restir {

/// Whether anything in the scene, or this camera, changes with time.
bool is_animated(const Scene& scene, const Camera& camera);

/// Counts, bounds, camera, defaults, material names, files, notes and approximations.
Json describe_scene(const Scene& scene);

/// The scene's notes and approximations, as lines to print.
std::vector<std::string> scene_remarks(const Scene& scene);

/// On one line, or indented. Names from scene files need not be UTF-8; their stray bytes become U+FFFD.
std::string json_text(const Json& value, int indent = -1);

}  // namespace restir
