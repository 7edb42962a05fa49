#pragma once

#include "core/scene/scene.h"

namespace restir {

/// At each vertex, the mean of its triangles' normals weighted by their angles there (Thürmer and Wüthrich 1998), once
/// `stretch` has moved the positions. It is zero where no triangle has an area.
std::vector<Vec3> angle_weighted_normals(const Mesh& mesh, const Affine& stretch = {});

}  // namespace restir
