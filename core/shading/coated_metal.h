#pragma once

#include "core/shading/lobe.h"

namespace restir {

/// The one lobe that stands for a metal under a coat. Refraction widens the metal's by the coat's index, and a rough
/// coat blurs it on the way in and on the way out (Belcour 2018).
RESTIR_HD Microfacets seen_through_coat(Microfacets metal, const Microfacets& coat, float ior) {
    const float blur = 0.5F * square((ior - 1) * coat.alpha.x);
    const auto widened = [&](float alpha) { return min(sqrtf(square(ior * alpha) + blur), max(alpha, 1.0F)); };
    metal.alpha = usable_alpha({widened(metal.alpha.x), widened(metal.alpha.y)});
    return metal;
}

/// The k that, with eta = 1, reflects `reflectance` head-on.
RESTIR_HD Rgb extinction_for(Rgb reflectance) {
    const auto channel = [](float r) { return 2 * sqrtf(clamp(r, 0.0F, 0.9999F) / (1 - clamp(r, 0.0F, 0.9999F))); };
    return {channel(reflectance.x), channel(reflectance.y), channel(reflectance.z)};
}

/// That lobe misses the light that a rough stack traps. This fills a CoatRow with the factor s for which
/// s(wo) · s(wi) · lobe has the albedo of a random walk between the layers. A textured parameter counts as half its
/// scale.
void fit_coated_metal(const Material& material, float* row);

}  // namespace restir
