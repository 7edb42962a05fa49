// A light path as a reservoir holds it.
//
// A path is replayed from its key up to one vertex, which connects to a stored point: the anchor or a light. That point
// is measured by area, and a light point by the light's own measure, so keeping either has Jacobian 1, and light and
// BSDF samples of one connection are one and the same sample.
#pragma once

#include "core/lights/emitters.h"
#include "core/shading/medium.h"

namespace restir {

/// Also the codes of the `shift_type` view.
enum class PathKind : uint8_t {
    light,           ///< connects to the light point
    anchor_light,    ///< connects to the anchor, and that to the light point
    anchor_sampled,  ///< connects to the anchor; further on, a vertex connects to the light point
    anchor_hit,      ///< connects to the anchor; further on, a ray finds a light
    replay_sampled,  ///< replayed in full, its light sample too
    replay_hit,      ///< replayed in full, until a ray finds a light
    caustic,         ///< connects to the light point through mirrors and glass, of which the anchor is the first
};

/// How a shift ended. Also the codes of the `failure` view.
enum class ShiftOutcome : uint8_t {
    done,
    occluded,
    escaped,         ///< the replayed path left the scene, or found no light
    black,           ///< a BSDF or a light gives nothing in the new direction
    wrong_side,      ///< of the anchor, or in another medium
    not_invertible,  ///< the new path would reconnect elsewhere
    excluded,        ///< the new path is of a class that is not reused
    vanished,        ///< its light is not in the other frame, or the shift's own move failed
    no_root,         ///< the manifold solver found none near the old one
    pending,
};

/// A colour that is not negative, in 8 bytes. Its channels are exact to 2⁻¹⁶ of the largest.
struct PackedRgb {
    float largest;
    uint32_t others;

    RESTIR_HD static PackedRgb of(Rgb c) {
        const float largest = max_component(c);
        const uint32_t axis = c.x == largest ? 0 : c.y == largest ? 1 : 2;
        const Vec2 rest = Vec2{axis == 0 ? c.y : c.x, axis == 2 ? c.y : c.z} * (largest > 0 ? 32767 / largest : 0);
        const auto rounded = [](float x) { return uint32_t(rintf(clamp(x, 0.0F, 32767.0F))); };
        return {largest, axis << 30 | rounded(rest.x) << 15 | rounded(rest.y)};
    }

    RESTIR_HD Rgb value() const {
        const float a = float(others >> 15 & 0x7fffU) * (largest / 32767);
        const float b = float(others & 0x7fffU) * (largest / 32767);
        return others >> 30 == 0 ? Rgb{largest, a, b} : others >> 30 == 1 ? Rgb{a, largest, b} : Rgb{a, b, largest};
    }
};

/// Tells apart, nearly always, the media that paths arrive in.
RESTIR_HD uint32_t media_tag(MediumStack media) {
    return media.empty() ? 0 : 1 + uint32_t(media.entries ^ media.entries >> 29 ^ media.entries >> 14) % 15;
}

struct PathSample {
    static constexpr int most_bounces = 32;

    SampleKey key;
    int32_t instance;
    uint32_t primitive;
    uint32_t u : 23;
    uint32_t first : 5;  ///< the bounce of the vertex that connects; those before it are replayed
    uint32_t kind_code : 3;
    uint32_t from_front : 1;  ///< the side on which the path meets the anchor
    uint32_t v : 23;
    uint32_t last : 5;   ///< the bounce of the last vertex
    uint32_t media : 4;  ///< at the anchor
    int32_t light;       ///< or, where a ray finds it, how many lights that ray has found before
    Vec2 exit;           ///< the light point, the direction from the anchor, or both
    PackedRgb suffix;    ///< all factors after the anchor's BSDF; for `anchor_light`, the transmittance; for `caustic`,
                         ///< its RootName

    RESTIR_HD PathKind kind() const { return PathKind(kind_code); }
    RESTIR_HD bool has_anchor() const { return kind() >= PathKind::anchor_light && kind() <= PathKind::anchor_hit; }
    RESTIR_HD bool is_replayed() const { return kind() == PathKind::replay_sampled || kind() == PathKind::replay_hit; }
    RESTIR_HD bool ends_in_hit() const { return kind() == PathKind::anchor_hit || kind() == PathKind::replay_hit; }
    RESTIR_HD bool has_light_point() const { return !ends_in_hit() && kind() != PathKind::replay_sampled; }

    /// The same for all copies of a path, unless they have been mutated.
    RESTIR_HD uint32_t identity() const {
        return hash(key.scramble + (has_anchor() ? u : kind() == PathKind::light ? float_bits(exit.x) : 0), key.index);
    }

    RESTIR_HD SurfacePoint anchor() const {
        return {instance, primitive, {(float(u) + 0.5F) * 0x1p-22F - 1, (float(v) + 0.5F) * 0x1p-22F - 1}};
    }

    RESTIR_HD void set_anchor(const SurfacePoint& point) {
        instance = point.instance;
        primitive = point.primitive;
        u = uint32_t(clamp(int((point.uv.x + 1) * 0x1p22F), 0, (1 << 23) - 1));
        v = uint32_t(clamp(int((point.uv.y + 1) * 0x1p22F), 0, (1 << 23) - 1));
    }

    RESTIR_HD LightPoint light_point() const {
        return {light, kind() == PathKind::anchor_sampled ? halves(exit.y) : exit};
    }

    /// From the anchor, of `anchor_sampled` and `anchor_hit`.
    RESTIR_HD Vec3 direction() const {
        return unfold_direction(kind() == PathKind::anchor_sampled ? halves(exit.x) : exit);
    }

    /// Two numbers within ±1 in the bits of one. A path that ends in a light sample varies smoothly with both of its
    /// pairs, so it can spare the precision.
    RESTIR_HD static float joined(Vec2 pair) {
        const auto half = [](float x) { return uint32_t(clamp(int((x + 1) * 0x1p15F), 0, 0xffff)); };
        return bits_float(half(pair.x) << 16 | half(pair.y));
    }

    RESTIR_HD static Vec2 halves(float both) {
        const auto half = [](uint32_t bits) { return (float(bits) + 0.5F) * 0x1p-15F - 1; };
        return {half(float_bits(both) >> 16), half(float_bits(both) & 0xffffU)};
    }
};

/// Paths whose contribution is outside this range are rendered, and not reused.
RESTIR_HD bool is_storable(Rgb contribution) {
    const float target = luminance(abs(contribution));
    return target > 1e-30F && target < 1e30F;
}

}  // namespace restir
