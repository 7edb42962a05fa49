#pragma once

#include "core/import/pbrt/parameters.h"

namespace restir::pbrt {

/// A mesh, and how many of its triangles each of pbrt's primitives became. With no counts, each is one triangle.
struct Patches {
    Mesh mesh;
    std::vector<uint32_t> triangle_counts;
};

struct Shape {
    Instance instance;  ///< its geometry alone, in object space
    /// If `power` was asked for: one over the area of the smallest primitive, and whether the mesh's vertex colours
    /// hold the ratio of that area to each primitive's own.
    double inverse_area = 0;
    bool areas_vary = false;
};

/// Reads a `Shape` directive, but for its alpha. It gives nothing for a shape that is not supported.
std::optional<Shape> read_shape(const Source& source, Statement& statement, const Transform& to_world, bool power);

/// `control` holds four vertices for each patch, in the order of (u, v) = (0, 0), (1, 0), (0, 1), (1, 1).
Patches tessellate_bilinear(const Mesh& control, std::span<const int32_t> indices, const Place& place);

/// Subdivides `levels` times, and moves the vertices to the limit surface (Loop 1987).
Mesh subdivide_loop(Mesh mesh, int levels);

}  // namespace restir::pbrt
