#pragma once

#include <span>

#include "core/scene/view.h"

namespace restir {

/// Asks for the triangles and texels that shading these hits will read. Their cache misses then overlap, where shading
/// would wait for each in turn.
void prefetch_surfaces(const SceneView& scene, std::span<const Hit> hits);

}  // namespace restir
