// What crosses the ray-query seam.
#pragma once

#include "core/math/vec.h"

namespace restir {

struct Ray {
    Vec3 origin;
    float t_min;
    Vec3 direction;
    float t_max;
};

/// A ray in an array.
struct alignas(16) StoredRay : Ray {};

/// A point on a surface, by names that stay the same from frame to frame.
struct SurfacePoint {
    int32_t instance = -1;
    uint32_t primitive = 0;
    Vec2 uv{};  ///< barycentrics, or the coordinates of `shape_coordinates`

    RESTIR_HD bool exists() const { return instance >= 0; }
};

struct Hit {
    SurfacePoint point;
    float t = 0;
};

/// Every instance is of one of the first two kinds, and a query names the kinds that it looks for.
enum RayMask : uint8_t {
    solid_surfaces = 1,
    see_through_surfaces = 2,  ///< those that light may cross undeflected
    all_surfaces = 3,
};

/// A device's own names for the two hierarchies of a scene view. Either may be null.
struct BvhHandles {
    struct Tree {
        const void* nodes = nullptr;
        const void* primitives = nullptr;
    };
    Tree flat;    ///< all that is still, in world space
    Tree placed;  ///< what moves, and meshes with too many copies to flatten

    RESTIR_HD bool operator==(const BvhHandles& other) const {
        return flat.nodes == other.flat.nodes && placed.nodes == other.placed.nodes;
    }
};

}  // namespace restir
