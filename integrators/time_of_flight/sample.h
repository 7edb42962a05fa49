// What a reservoir holds of a path camera … a, x, y … light. The part up to a is named by the key, x and y by their
// places, and the rest by the light that it brings to y. y may be the source, which the key names too.
#pragma once

#include "integrators/time_of_flight/flight.h"

namespace restir::tof {

/// Puts an instance and a primitive in one word, split to suit the scene.
struct PointNames {
    uint32_t primitive_bits;

    RESTIR_HD bool holds(const SurfacePoint& point) const {
        return uint64_t(point.instance) << primitive_bits >> 32 == 0;
    }
    RESTIR_HD uint32_t name(const SurfacePoint& point) const {
        return uint32_t(point.instance) << primitive_bits | point.primitive;
    }
    RESTIR_HD SurfacePoint point(uint32_t name, Vec2 uv) const {
        return {int32_t(name >> primitive_bits), name & ((1U << primitive_bits) - 1), uv};
    }
};

/// It takes 44 bytes, so that a reservoir fills one cache line.
class TimedSample {
public:
    static constexpr int max_depth = 15, max_bounces = 255;
    enum Which : uint8_t { x, y };

    SampleKey key{};
    float rest_length = 0;         ///< optical, beyond y
    uint16_t depth : 4 = 0;        ///< of a, where 1 is the primary hit. It is 0 if the path cannot be shifted.
    uint16_t bounces : 8 = 0;      ///< as in PathName
    uint16_t found : 1 = 0;        ///< a BSDF ray met its light
    uint16_t needs_matte : 1 = 0;  ///< its light holds an MIS weight, which is right only for a matte y

    RESTIR_HD bool ends_at_y() const { return bounces == depth + 1; }

    RESTIR_HD SurfacePoint point(Which which, PointNames names) const {
        const uint32_t low = fine_ >> 16 * which;
        return names.point(names_[which], {from_fixed((coarse_[which] & 0xffffU) << 8 | (low & 0xffU), 24),
                                           from_fixed(coarse_[which] >> 16 << 8 | (low >> 8 & 0xffU), 24)});
    }

    RESTIR_HD void set_point(Which which, const SurfacePoint& point, PointNames names) {
        const uint32_t u = to_fixed(point.uv.x, 24);
        const uint32_t v = to_fixed(point.uv.y, 24);
        names_[which] = names.name(point);
        coarse_[which] = u >> 8 | v >> 8 << 16;
        fine_ = (fine_ & ~(0xffffU << 16 * which)) | ((u & 0xffU) | (v & 0xffU) << 8) << 16 * which;
    }

    /// From y towards the light.
    RESTIR_HD Vec3 direction() const {
        return unfold_direction({from_fixed(direction_ & 0xffffU, 16), from_fixed(direction_ >> 16, 16)});
    }

    RESTIR_HD void set_direction(Vec3 unit) {
        const Vec2 folded = fold_direction(unit);
        direction_ = to_fixed(folded.x, 16) | to_fixed(folded.y, 16) << 16;
    }

    /// What y's f · cos is multiplied by.
    RESTIR_HD Rgb light() const {
        return {bits_float(uint32_t(light_[0]) << 16), bits_float(uint32_t(light_[1]) << 16),
                bits_float(uint32_t(light_[2]) << 16)};
    }

    /// It keeps 8 significant bits, and rounds up or down by the key so that the mean is right. A shift uses only the
    /// ratio of two contributions, which this scales alike.
    RESTIR_HD void set_light(Rgb value) {
        const uint32_t dither = hash(key.scramble, key.index) >> 16;
        for (int i = 0; i < 3; ++i) light_[i] = uint16_t((float_bits(value[i]) + dither) >> 16);
    }

private:
    /// For numbers in [−1, 1]. Zero is exact.
    RESTIR_HD static uint32_t to_fixed(float value, int bits) {
        const int half = 1 << (bits - 1);
        return uint32_t(clamp(int(rintf(value * float(half))) + half, 0, 2 * half - 1));
    }
    RESTIR_HD static float from_fixed(uint32_t code, int bits) {
        const int half = 1 << (bits - 1);
        return float(int(code) - half) * (1 / float(half));
    }

    uint16_t light_[3] = {};
    uint32_t names_[2] = {}, coarse_[2] = {}, fine_ = 0;
    uint32_t direction_ = 0;
};

static_assert(sizeof(TimedSample) == 44);

}  // namespace restir::tof
