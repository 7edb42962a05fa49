// Lights at one instant, as kernels read them.
#pragma once

#include "core/math/warp.h"
#include "core/scene/kinds.h"

namespace restir {

enum class LightType : uint8_t { triangle, shape, point, distant, sky };

struct alignas(16) LightRecord {
    Vec3 position;  ///< a triangle's first corner, or the centre
    LightType type;
    bool two_sided;
    bool textured;  ///< `strength` is to be multiplied by the instance's emission texture and opacity
    Falloff falloff;
    Vec3 first;     ///< a triangle's first edge, or the direction in which the light travels
    int32_t owner;  ///< the instance, or the index of the sky
    Vec3 second;    ///< a triangle's second edge; a point light's (cos inner, cos outer, size)
    /// Of a point light. Of a triangle, how far short of it a ray must end, with the sign that turns first × second to
    /// the front.
    float range;
    Rgb strength;
    float brightness;  ///< mean luminance of `strength`, texture included; positive if it emits at all

    /// A triangle's front normal, times its area.
    RESTIR_HD Vec3 area_normal() const { return cross(first, second) * copysignf(0.5F, range); }
};

/// The place that light is sought for.
struct Receiver {
    Vec3 position;
    Vec3 normal{};     ///< light from below it is of no use; zero if light from all sides is
    float radius = 0;  ///< it stands for every point this near
};

/// A grid in blocks whose sides are powers of 2. The last blocks may reach past its edges.
struct BlockedGrid {
    GridCell size;
    GridCell bits;  ///< of a block's sides

    RESTIR_HD GridCell block_size() const { return {1 << bits.x, 1 << bits.y}; }
    RESTIR_HD GridCell blocks() const { return {((size.x - 1) >> bits.x) + 1, ((size.y - 1) >> bits.y) + 1}; }
    RESTIR_HD int number_of(GridCell block) const { return block.y * blocks().x + block.x; }
    RESTIR_HD GridCell block_of(GridCell cell) const { return {cell.x >> bits.x, cell.y >> bits.y}; }
    RESTIR_HD GridCell within(GridCell cell) const {
        return {cell.x & (block_size().x - 1), cell.y & (block_size().y - 1)};
    }
    RESTIR_HD GridCell cell_of(GridCell block, GridCell inner) const {
        return {(block.x << bits.x) + inner.x, (block.y << bits.y) + inner.y};
    }
};

struct SkyView {
    Frame axes;  ///< of its own space
    SkyLayout layout;
    int32_t texture;
    BlockedGrid cells;        ///< of its (u, v) square
    const float* block_cdfs;  ///< a GridDistribution over the blocks for each of the NormalBins
    const float* cell_cdfs;   ///< one over the cells of each block
};

/// What the light tree knows of a set of lights.
struct LightBounds {
    Box box;
    float radius = 0;    ///< about the box's centre
    Vec3 axis{0, 0, 1};  ///< every normal is within `spread` radians of it
    float spread = 0;
    float thickness = 0;  ///< half the extent along `axis`
    float cos_beam = 0;   ///< light leaves at no smaller a cosine to its normal than this
    float range = 0;
    float intensity = 0;  ///< roughly the peak luminous intensity
    float flux = 0;
};

/// Four children side by side, so that a processor rates them in one go.
struct alignas(16) LightNode {
    static constexpr int width = 4;
    static constexpr uint32_t leaf_bit = 0x80000000U;
    static constexpr uint32_t nothing = 0xffffffffU;

    float x[width], y[width], z[width], radius[width];
    float axis_x[width], axis_y[width], axis_z[width], cos_spread[width], sin_spread[width], thickness[width];
    float cos_beam[width], range[width], intensity[width], flux[width];
    uint32_t child[width];  ///< a node, a light with `leaf_bit`, or `nothing`
    uint32_t slot;          ///< parent · width + position in it
};

/// A beam, which lights the scene only through the spot where it ends.
struct Laser {
    Vec3 position, direction;
    float cone;  ///< 1 − cos of its half-angle
    Rgb power;
};

/// Lights are in this order: those on surfaces, other finite ones, distant ones and skies.
struct LightSet {
    const LightRecord* records;
    uint32_t finite_count, infinite_count;
    const LightNode* nodes;
    const uint32_t* slots;  ///< node · width + position, for each finite light
    const SkyView* skies;
    float infinite_irradiance;  ///< roughly, on a surface that nothing shades
    const float* infinite_cdf;  ///< over the infinite lights, for each of the NormalBins
    uint32_t distant_count;
    bool any_hittable;  ///< a ray can find some light
    uint32_t laser_count;
    const Laser* lasers;  ///< apart from the others, and not in `count`

    RESTIR_HD uint32_t count() const { return finite_count + infinite_count; }
};

/// Follows a light from one frame's set to another's. Lights on surfaces keep their indices.
struct LightMap {
    uint32_t first_named = 0;
    const int32_t* named = nullptr;  ///< null if nothing changed

    /// −1 if the other frame has no such light.
    RESTIR_HD int32_t operator()(int32_t light) const {
        return named == nullptr || uint32_t(light) < first_named ? light : named[uint32_t(light) - first_named];
    }
};

}  // namespace restir
