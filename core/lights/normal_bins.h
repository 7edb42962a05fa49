// Infinitely far lights are drawn from tables, of which a receiver's normal picks one.
#pragma once

#include "core/math/warp.h"

namespace restir {

/// Normals on a grid over `fold_direction`'s square. Each axis is the centre of a bin.
struct NormalBins {
    static constexpr int side = 9;
    static constexpr int all_sides = side * side;  ///< the last bin, for a receiver without a normal
    static constexpr int count = all_sides + 1;

    RESTIR_HD static int of(Vec3 normal) {
        if (is_black(normal)) return all_sides;
        // Not quite a half, so that no wall with a round slope lies where rounding would decide its bin.
        const auto index = [](float x) { return clamp(int((x + 1) * (0.5F * (side - 1)) + 0.499F), 0, side - 1); };
        const Vec2 folded = fold_direction(normal);
        return index(folded.y) * side + index(folded.x);
    }

    /// Of any bin but `all_sides`.
    static Vec3 center(int bin) {
        const auto coordinate = [](int i) { return 2 * float(i) / (side - 1) - 1; };
        return unfold_direction({coordinate(bin % side), coordinate(bin / side)});
    }

    /// Stands for max(cos θ, 0) for all normals of a bin, from the cosine at its centre. It is never zero, and it is
    /// rounded off at the horizon, where a bin's normals disagree and glossy reflections do not fade.
    static float usefulness(float cosine) {
        constexpr float blur = 0.3F;
        return (cosine > blur ? cosine : square(max(cosine + blur, 0.0F)) / (4 * blur)) + 0.01F;
    }
};

}  // namespace restir
