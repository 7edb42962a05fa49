// A hashed grid over the surfaces of the world, whose cells grow with their distance from the camera.
#pragma once

#include "core/math/random.h"

namespace restir {

/// Cells that hash alike share an entry. That only blurs what is learnt, and no order of threads can change it.
struct WorldCells {
    Vec3 eye;
    float angle;     ///< that a cell spans, at most
    uint32_t count;  ///< a power of 2

    /// `side` is the normal on the side that is seen.
    RESTIR_HD uint32_t at(Vec3 position, Vec3 side) const {
        const uint32_t size_bits = float_bits(max(length(position - eye) * angle, 1e-18F)) & 0x7f800000U;
        // The offset keeps walls at round coordinates off the borders.
        const Vec3 scaled = position / bits_float(size_bits) + splat(0.382F);
        const Vec3 lean = abs(side);
        const int axis = lean.x >= max(lean.y, lean.z) ? 0 : lean.y >= lean.z ? 1 : 2;
        const auto whole = [](float x) { return uint32_t(int(floorf(clamp(x, -1e9F, 1e9F)))); };
        const uint32_t kind = size_bits + uint32_t(2 * axis + (side[axis] > 0 ? 1 : 0));
        return hash(hash(hash(kind, whole(scaled.x)), whole(scaled.y)), whole(scaled.z)) & (count - 1);
    }
};

/// Threads add in fixed point, so that their order does not matter.
constexpr float fixed_unit = 0x1p-24F;

RESTIR_HD void add_fixed(uint64_t* sum, float value) {
    if (value > 0) atomic_add(sum, uint64_t(min(value, 0x1p20F) / fixed_unit));
}

/// What is learnt fades by this much in each frame.
constexpr float learning_decay = 0.9F;

}  // namespace restir
