#pragma once

#include "core/math/vec.h"

namespace restir {

/// The cosine after refraction into a relative index `eta`; 0 under total internal reflection.
RESTIR_HD float refracted_cosine(float cosine, float eta) { return safe_sqrt(1 - (1 - cosine * cosine) / (eta * eta)); }

RESTIR_HD float fresnel_dielectric(float cosine, float eta) {
    const float refracted = refracted_cosine(cosine, eta);
    if (refracted == 0) return 1;
    return 0.5F * (square((eta * cosine - refracted) / (eta * cosine + refracted)) +
                   square((cosine - eta * refracted) / (cosine + eta * refracted)));
}

/// Exact, for the complex index eta + ik.
RESTIR_HD Rgb fresnel_conductor(float cosine, Rgb eta, Rgb k) {
    const float cos2 = cosine * cosine;
    const float sin2 = 1 - cos2;
    const float etas[4] = {eta.x, eta.y, eta.z, 1};
    const float ks[4] = {k.x, k.y, k.z, 1};
    float result[4];
    RESTIR_SIMD
    for (int i = 0; i < 4; ++i) {
        const float real = square(etas[i]) - square(ks[i]) - sin2;
        const float modulus = sqrtf(real * real + 4 * square(etas[i] * ks[i]));
        const float cross_term = cosine * safe_sqrt(2 * (modulus + real));
        const float s_below = modulus + cos2 + cross_term;
        const float p_terms = cos2 * modulus + sin2 * sin2;
        // The mean of Rs and Rp = Rs · (p_terms − cross_term · sin²) / (p_terms + cross_term · sin²).
        result[i] = (modulus + cos2 - cross_term) * p_terms / max(s_below * (p_terms + cross_term * sin2), 1e-30F);
    }
    return {result[0], result[1], result[2]};
}

/// (1 − cos)⁵
RESTIR_HD float schlick_weight(float cosine) {
    const float m = saturate(1 - cosine);
    return square(square(m)) * m;
}

RESTIR_HD float normal_reflectance(float eta) { return square((eta - 1) / (eta + 1)); }

RESTIR_HD Vec3 reflect(Vec3 w, Vec3 normal) { return normal * (2 * dot(w, normal)) - w; }

/// `w` is on the side of `normal`, and the reflection is not total.
RESTIR_HD Vec3 refract(Vec3 w, Vec3 normal, float eta) {
    const float cosine = dot(w, normal);
    return normal * (cosine / eta - refracted_cosine(cosine, eta)) - w / eta;
}

}  // namespace restir
