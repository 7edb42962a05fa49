#pragma once

#include "core/device/device.h"

namespace restir {

/// Builds on the host, and keeps the arrays on `device`. The flat tree's root is node 0, and the trees of the placed
/// meshes follow it in the same arrays.
std::unique_ptr<Geometry> build_wide_geometry(Device& device, const GeometryInput& input);

}  // namespace restir
