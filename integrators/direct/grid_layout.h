// The cells of a world grid of lights.
#pragma once

#include "core/math/vec.h"

namespace restir {

struct Ball {
    Vec3 center;
    float radius;
};

struct GridLayout {
    enum class Type : uint8_t {
        uniform,  ///< cubes
        shells,   ///< the faces of a cube map, cut by spheres so that cells grow with their distance
    };

    Type type;
    Vec3 origin;         ///< the lowest corner, or the centre of the shells
    int32_t nx, ny, nz;  ///< with shells: squares along a face, the same for 6 faces, and shells
    float step;          ///< a cube's side, or the radius at which the shells start
    float growth;        ///< the logarithm of the ratio between successive radii
    float jitter;        ///< a lookup moves by up to half of this many cells

    RESTIR_HD uint32_t cell_count() const { return uint32_t(nx * ny * nz); }

    /// −1 outside the grid.
    RESTIR_HD int32_t cell_at(Vec3 position) const {
        const Vec3 p = (position - origin) / step;
        Vec3 at = p;
        if (type == Type::shells) {
            const Vec3 a = max(abs(p), splat(1e-20F));
            const int axis = a.x >= max(a.y, a.z) ? 0 : a.y >= a.z ? 1 : 2;
            const auto square_of = [&](float x) {
                return min((0.5F + 0.5F * x / a[axis]) * float(nx), float(nx) - 0.5F);
            };
            const int face = 2 * axis + (p[axis] < 0 ? 1 : 0);
            at = {square_of(p[(axis + 1) % 3]), square_of(p[(axis + 2) % 3]) + float(face * nx),
                  logf(length(a)) / growth};
        }
        if (!(at.x >= 0 && at.y >= 0 && at.z >= 0 && at.x < float(nx) && at.y < float(ny) && at.z < float(nz)))
            return -1;
        return (int(at.z) * ny + int(at.y)) * nx + int(at.x);
    }

    /// The cell for a point, moved at random so that the cells' edges do not show.
    RESTIR_HD int32_t jittered_cell(Vec3 position, Vec3 u) const {
        return cell_at(position + (u - splat(0.5F)) * (jitter * size_at(length(position - origin))));
    }

    /// Holds the cell and nearly every point that jitter brings into it. The few others must look elsewhere.
    RESTIR_HD Ball reach(int32_t cell) const {
        const int32_t row = cell / nx;
        const int32_t layer = row / ny;
        const Vec3 at{float(cell % nx) + 0.5F, float(row % ny) + 0.5F, float(layer) + 0.5F};
        if (type == Type::uniform) return {origin + at * step, 0.87F * step * (1 + jitter)};
        const int face = int(at.y) / nx;
        const Vec3 turned{face % 2 == 0 ? 1.0F : -1.0F, 2 * at.x / float(nx) - 1,
                          2 * (at.y - float(face * nx)) / float(nx) - 1};
        const int axis = face / 2;
        const Vec3 direction = normalize({turned[(3 - axis) % 3], turned[(4 - axis) % 3], turned[(5 - axis) % 3]});
        const float outer = step * expf(growth * (at.z + 0.5F));
        const float inner = step * expf(growth * (at.z - 0.5F));
        const float half_diagonal = sqrtf(square(0.5F * (outer - inner)) + 2 * square(outer / float(nx)));
        return {origin + direction * (0.5F * (inner + outer)), half_diagonal + 0.87F * jitter * size_at(outer)};
    }

private:
    RESTIR_HD float size_at(float distance) const {
        return type == Type::uniform ? step : max(distance, step) * growth;
    }
};

}  // namespace restir
