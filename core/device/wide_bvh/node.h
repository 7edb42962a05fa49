// A compressed 8-wide BVH (Ylitie, Karras and Laine 2017). It is the GPU's, and compiles for the host so that tests
// can check it there.
#pragma once

#include "core/scene/ray.h"

namespace restir {

struct alignas(16) WideNode {
    static constexpr int width = 8;
    static constexpr int leaf_size = 3;
    static constexpr int max_depth = 40;

    /// Child boxes lie on a grid from `origin`, whose steps are powers of two, one biased exponent to a byte.
    Vec3 origin;
    uint32_t exponents;
    uint32_t first_child, first_primitive;
    /// Bit 24 + i: slot i is a node. Bits 3i to 3i + 2: its primitives. Both are stored in the order of these bits.
    uint32_t contents;
    uint32_t unused;
    /// One byte a slot. Bit k of a slot's number says that it lies towards +k, so a ray's octant orders them.
    struct alignas(16) Planes {
        uint32_t low[2], high[2];
    } planes[3];
};
static_assert(sizeof(WideNode) == 80);

struct alignas(16) WidePrimitive {
    enum Kind : uint16_t { triangle, shape, placed_mesh };

    Vec3 a;  ///< a triangle's corners; otherwise a and b are the object's own bounds
    int32_t instance;
    Vec3 b;
    uint32_t primitive;  ///< the root node of a placed mesh
    Vec3 c;
    uint16_t mask;
    Kind kind;
};

RESTIR_HD int count_bits(uint32_t x) {
#ifdef __CUDA_ARCH__
    return __popc(x);
#else
    return std::popcount(x);
#endif
}

RESTIR_HD int highest_bit(uint32_t x) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(int(x));
#else
    return 31 - std::countl_zero(x);
#endif
}

/// How many of the bits below `bit` are set.
RESTIR_HD uint32_t rank(uint32_t bits, int bit) { return uint32_t(count_bits(bits & ((1U << bit) - 1))); }

/// Stores the slots' boxes, rounded outwards with room for the traversal's own rounding, and returns their union.
RESTIR_HD Box quantize(WideNode& node, const Box (&boxes)[WideNode::width]) {
    Box all;
    for (const Box& box : boxes) all.add(box);
    const Box grid = all.empty() ? Box{{}, {}} : all;
    float origin[3];
    node.exponents = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const float least = max(max_component(abs(grid.low) + grid.size()) * 0x1p-23F, 1e-18F);
        const uint32_t exponent = (float_bits(max(grid.size()[axis] / 251, least)) + 0x7fffffU) >> 23;
        const float per_step = bits_float((254 - exponent) << 23);
        origin[axis] = grid.low[axis] - bits_float(exponent << 23);
        node.exponents |= exponent << (8 * axis);
        WideNode::Planes& planes = node.planes[axis] = {};
        for (int slot = 0; slot < WideNode::width; ++slot) {
            const float low = floorf((boxes[slot].low[axis] - origin[axis]) * per_step - 1.0F / 64);
            const float high = ceilf((boxes[slot].high[axis] - origin[axis]) * per_step + 1.0F / 64);
            planes.low[slot / 4] |= uint32_t(clamp(low, 0.0F, 255.0F)) << (8 * (slot % 4));
            planes.high[slot / 4] |= uint32_t(clamp(high, 0.0F, 255.0F)) << (8 * (slot % 4));
        }
    }
    node.origin = {origin[0], origin[1], origin[2]};
    return all;
}

}  // namespace restir
