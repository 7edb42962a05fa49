// Enumerations that the host scene and the kernels share.
#pragma once

#include <cstdint>

#include "core/math/vec.h"

namespace restir {

/// The analytic shapes have unit size, and the instance's transform does the rest. With φ = atan2(y, x) in [0, 2π):
enum class ShapeType : uint8_t {
    mesh,
    sphere,    ///< radius 1, facing out; (u, v) = (φ/2π, θ/π), θ from +z
    disk,      ///< radius 1 in the plane z = 0, facing +z; (u, v) = (φ/2π, r)
    cylinder,  ///< radius 1 from z = 0 to z = 1, open, facing out; (u, v) = (φ/2π, z)
};

/// The extent of an analytic shape in its own space.
RESTIR_HD Box unit_bounds(ShapeType shape) {
    return {{-1, -1, shape == ShapeType::sphere ? -1.0F : 0.0F}, {1, 1, shape == ShapeType::disk ? 0.0F : 1.0F}};
}

enum class TexelType : uint8_t { uint8, uint16, float32 };

/// How a spot light fades between its inner and outer angles.
enum class Falloff : uint8_t {
    smoothstep,      ///< in the cosine (pbrt)
    linear_angle,    ///< Mitsuba
    squared_cosine,  ///< glTF
};

/// How a direction d in an environment's own space becomes the (u, v) of its texture.
enum class SkyLayout : uint8_t {
    latitude_longitude,  ///< u = atan2(d.x, −d.z)/2π in [0, 1), v = acos(d.y)/π
    octahedral,          ///< pbrt-v4's equal-area square, with +z at the centre
};

enum class FilterType : uint8_t { center, box, tent, gaussian, mitchell, lanczos };

}  // namespace restir
