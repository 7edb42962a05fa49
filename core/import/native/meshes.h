#pragma once

#include "core/import/context.h"
#include "core/import/json_reader.h"

namespace restir::native {

/// Reads a mesh's keys from `object`: a `file`, or `positions` and the rest. Returns its index in the scene.
int32_t read_mesh(ImportContext& context, JsonObject& object);

/// Both have edges of length 1 and are centred on the origin. The rectangle lies in z = 0 and faces +z.
Mesh unit_rectangle();
Mesh unit_box();

}  // namespace restir::native
