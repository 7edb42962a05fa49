// Microfacet distributions in the local frame, sampled by their visible normals.
#pragma once

#include "core/math/warp.h"
#include "core/shading/material.h"

namespace restir {

/// The polynomials of Giles 2010, which are exact to float precision.
RESTIR_HD float inverse_erf(float y) {
    y = clamp(y, -0.999999F, 0.999999F);
    const float w = -logf((1 - y) * (1 + y));
    if (w < 5) {
        return y * polynomial(w - 2.5F, 1.50140941F, 0.246640727F, -0.00417768164F, -0.00125372503F, 0.00021858087F,
                              -4.39150654e-06F, -3.5233877e-06F, 3.43273939e-07F, 2.81022636e-08F);
    }
    return y * polynomial(sqrtf(w) - 3, 2.83297682F, 1.00167406F, 0.00943887047F, -0.0076224613F, 0.00573950773F,
                          -0.00367342844F, 0.00134934322F, 0.000100950558F, -0.000200214257F);
}

/// A normal of the unit Beckmann distribution that is visible from `w`. Along w's azimuth the slope x has the cdf
/// cos θ · (1 + erf x) + sin θ · exp(−x²)/√π up to cot θ, which is concave in erf x: Newton's method climbs it safely.
RESTIR_HD_CALL Vec3 sample_unit_beckmann(Vec3 w, Vec2 u) {
    const float sine = sqrtf(square(w.x) + square(w.y));
    const auto cdf = [&](float erf_x, float x) { return w.z * (1 + erf_x) + sine * expf(-x * x) / sqrtf(pi); };
    const float limit = min(w.z / max(sine, 1e-6F), 10.0F);
    const float erf_limit = erff(limit);
    const float target = u.x * cdf(erf_limit, limit);
    // This guess is exact from above, and needs two steps at most from elsewhere.
    float erf_x = -1 + (1 + erf_limit) * mix(u.x, 1 - sqrtf(1 - u.x), sine);
    float x = inverse_erf(erf_x);
    for (int i = 0; i < 10; ++i) {
        const float error = cdf(erf_x, x) - target;
        if (fabsf(error) < 1e-5F) break;
        erf_x = max(erf_x - error / max(w.z - sine * x, 1e-6F), 0.25F * erf_x - 0.75F);
        x = inverse_erf(erf_x);
    }
    const float y = inverse_erf(2 * u.y - 1);
    const Vec2 along = sine > 0 ? Vec2{w.x / sine, w.y / sine} : Vec2{1, 0};
    return {-(along.x * x - along.y * y), -(along.y * x + along.x * y), 1};
}

struct Microfacets {
    Vec2 alpha;
    Distribution distribution;
    bool separable;

    RESTIR_HD bool is_smooth() const { return alpha.x == 0; }

    /// D(h), per projected solid angle.
    RESTIR_HD float density(Vec3 h) const {
        const float slope = square(h.x / alpha.x) + square(h.y / alpha.y);
        const float cos2 = h.z * h.z;
        const float scale = pi * alpha.x * alpha.y;
        if (distribution == Distribution::ggx) return 1 / (scale * square(slope + cos2));
        return slope < 60 * cos2 ? expf(-slope / cos2) / (scale * cos2 * cos2) : 0;
    }

    /// |cos θ| · (1 + Λ(w)): the area that the facets show to `w`. Unlike Λ it stays finite at the horizon.
    RESTIR_HD float shown_area(Vec3 w) const {
        const float cosine = fabsf(w.z);
        const float spread2 = square(alpha.x * w.x) + square(alpha.y * w.y);
        if (distribution == Distribution::ggx) return 0.5F * (cosine + sqrtf(cosine * cosine + spread2));
        if (cosine * cosine >= 16 * spread2) return cosine;
        const float a = cosine / sqrtf(spread2);
        return 0.5F * (cosine * (1 + erff(a)) + sqrtf(spread2 / pi) * expf(-a * a));
    }

    /// G(wo, wi) / G1(wo): the share of the facets seen from wo that wi sees too. `shown` is `shown_area(wo)`.
    RESTIR_HD float unshadowed(Vec3 wo, float shown, Vec3 wi) const {
        const float cosine = fabsf(wi.z);
        if (separable) return cosine / shown_area(wi);
        return shown * cosine / (shown * cosine + (shown_area(wi) - cosine) * wo.z);
    }

    /// Density D(h) · max(wo·h, 0) / shown_area(wo). GGX follows Dupuy and Benyoub 2023.
    RESTIR_HD Vec3 sample_visible(Vec3 wo, Vec2 u) const {
        const Vec3 w = normalize({alpha.x * wo.x, alpha.y * wo.y, wo.z});
        const Vec3 h = distribution == Distribution::ggx ? sample_cap(u, 1 + w.z) + w : sample_unit_beckmann(w, u);
        return normalize({alpha.x * h.x, alpha.y * h.y, max(h.z, 1e-7F)});
    }
};

/// Surfaces under α = 0.001 are smooth, as in pbrt.
RESTIR_HD Vec2 usable_alpha(Vec2 alpha) {
    return max(alpha.x, alpha.y) < 1e-3F ? Vec2{0, 0} : Vec2{max(alpha.x, 1e-4F), max(alpha.y, 1e-4F)};
}

RESTIR_HD float roughness_to_alpha(float roughness, RoughnessScale scale) {
    if (scale == RoughnessScale::squared) return roughness * roughness;
    return scale == RoughnessScale::square_root ? safe_sqrt(roughness) : roughness;
}

}  // namespace restir
