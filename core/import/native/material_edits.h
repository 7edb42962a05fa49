// Edits to the material with index `id`. One that throws InputError leaves the scene as it was.
#pragma once

#include "core/import/import.h"

namespace restir {

/// The parameters that `override_material` takes, with their values as the native format gives them; null if textured.
Json material_parameters(const Scene& scene, int32_t id);
/// Sets some of those parameters to constants, and leaves the rest of the material as it is.
void override_material(Scene& scene, int32_t id, const Json& values, const JsonPlace& place);
/// Puts a material in the native format in its place, with the medium that fills it.
void replace_material(Scene& scene, int32_t id, const Json& description, const JsonPlace& place);

}  // namespace restir
