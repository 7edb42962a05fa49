// A BSDF at one point, seen from one direction: a sum of lobes that can be sampled and evaluated together or one by
// one.
#pragma once

#include "core/shading/lobe.h"

namespace restir {

struct BsdfSample {
    Vec3 direction{};
    Rgb weight{};               ///< f · |cos θ| / density, over all lobes unless the sampled one is a delta
    float solid_angle_pdf = 0;  ///< over all lobes; 0 for a delta
    float eta = 1;              ///< the relative index, if the direction was refracted
    int lobe = 0;

    RESTIR_HD bool exists() const { return !is_black(weight); }
    RESTIR_HD bool is_delta() const { return solid_angle_pdf == 0; }
};

constexpr int max_lobes = 8;

/// Kept apart from the Bsdf, so that a GPU can hold that in registers while it indexes these in memory.
struct LobeStorage {
    Lobe lobes[max_lobes];
};

struct Bsdf {
    Frame frame;  ///< z is the interpolated normal, turned towards wo
    Vec3 wo;      ///< in `frame`
    Vec3 side;    ///< the geometric normal, turned towards wo
    Lobe* lobes;
    int count;
    bool has_smooth_part;  ///< some lobe is not a delta, so light sampling can find something
    bool only_reflects;    ///< nothing leaves below `side`

    RESTIR_HD bool is_lambert() const { return count == 1 && lobes[0].type == LobeType::lambert && !lobes[0].tilted; }

    /// One lobe that is not a delta. The density includes the probability of choosing the lobe.
    RESTIR_HD BsdfValue evaluate(int index, Vec3 direction) const {
        return evaluate_local(lobes[index], frame.to_local(direction), dot(direction, side));
    }

    /// All lobes but the deltas.
    RESTIR_HD BsdfValue evaluate(Vec3 direction) const {
        const Vec3 wi = frame.to_local(direction);
        const float height = dot(direction, side);
        if (is_lambert()) [[likely]]
            return height > 0 ? evaluate_lambert(lobes[0].color, wi.z) : BsdfValue{};
        BsdfValue sum;
        for (int i = 0; i < count; ++i) {
            if (lobes[i].is_delta()) continue;
            const BsdfValue part = evaluate_local(lobes[i], wi, height);
            sum.value += part.value;
            sum.solid_angle_pdf += part.solid_angle_pdf;
        }
        return sum;
    }

    /// Draws a direction from one lobe, and leaves the weight black unless that lobe is a delta. The direction is zero
    /// if sampling fails.
    RESTIR_HD BsdfSample sample_direction(int index, Vec2 u, float u_split) const {
        const Lobe& lobe = lobes[index];
        LobeSample local = sample_lobe(lobe, lobe.tilted ? tilt(lobe).to_local(wo) : wo, u, u_split);
        const bool refracted = lobe.type == LobeType::glass && local.wi.z < 0;
        if (lobe.tilted) {
            local.wi = tilt(lobe).to_world(local.wi);
            local.delta_weight *= unshadowed(lobe, local.wi);
        }
        const Vec3 direction = frame.to_world(local.wi);
        if (!allows(lobe, dot(direction, side))) return {};
        const Rgb weight = lobe.is_delta() ? local.delta_weight / lobe.probability : splat(0);
        return {direction, weight, 0, refracted ? lobe.eta : 1, index};
    }

    RESTIR_HD BsdfSample sample(Vec2 u, float u_lobe) const {
        if (count == 0) return {};
        if (is_lambert()) [[likely]] {
            // The most common surface by far, whose weight is known without evaluating it.
            const Vec3 wi = sample_cosine_hemisphere(u);
            const Vec3 direction = frame.to_world(wi);
            return dot(direction, side) > 0 ? BsdfSample{direction, lobes[0].color, wi.z * inv_pi} : BsdfSample{};
        }
        int index = 0;
        for (; index + 1 < count && u_lobe >= lobes[index].probability; ++index) u_lobe -= lobes[index].probability;
        BsdfSample sample = sample_direction(index, u, rescale(u_lobe, 0, lobes[index].probability));
        if (lobes[index].is_delta() || is_black(sample.direction)) return sample;
        const BsdfValue value = evaluate(sample.direction);
        if (!(value.solid_angle_pdf > 1e-20F)) return {};
        sample.weight = value.value / value.solid_angle_pdf;
        sample.solid_angle_pdf = value.solid_angle_pdf;
        return sample;
    }

    /// The lobe's frame within `frame`.
    RESTIR_HD static Frame tilt(const Lobe& lobe) { return frame_along(lobe.normal, {1, 0, 0}); }

private:
    /// Shading normals must not let light through an opaque surface. Glass is exempt: it would lose that light.
    RESTIR_HD static bool allows(const Lobe& lobe, float height) {
        return lobe.type == LobeType::glass || (lobe.only_transmits() ? height < 0 : height > 0);
    }

    /// Conty Estevez et al. 2019: Smith's masking of `wi` by GGX facets whose α² is an eighth of the tilt's tan².
    RESTIR_HD static float unshadowed(const Lobe& lobe, Vec3 wi) {
        if (!lobe.shadowed) return 1;
        const float cos2 = square(lobe.normal.z);
        const float alpha2 = saturate((1 - cos2) / max(8 * cos2, 1e-6F));
        return 2 * fabsf(wi.z) / max(fabsf(wi.z) + safe_sqrt(mix(alpha2, 1, square(wi.z))), 1e-20F);
    }

    RESTIR_HD BsdfValue evaluate_local(const Lobe& lobe, Vec3 wi, float height) const {
        if (!allows(lobe, height)) return {};
        Vec3 view = wo;
        float lit = 1;
        if (lobe.tilted) {
            lit = unshadowed(lobe, wi);
            const Frame own = tilt(lobe);
            view = own.to_local(wo);
            wi = own.to_local(wi);
        }
        const BsdfValue value = evaluate_lobe(lobe, view, wi);
        return {value.value * lit, value.solid_angle_pdf * lobe.probability};
    }
};

}  // namespace restir
