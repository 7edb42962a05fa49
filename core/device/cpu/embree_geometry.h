#pragma once

#include "core/device/device.h"

namespace restir {

/// In the handles, `nodes` is an RTCScene and `primitives` gives the instance of each of its geometries.
std::unique_ptr<Geometry> build_embree_geometry(GeometryInput input);

}  // namespace restir
