// The lobes that every material is a sum of. Directions point away from the surface, in a frame where wo.z > 0.
#pragma once

#include "core/shading/fresnel.h"
#include "core/shading/microfacet.h"

namespace restir {

/// A row of a coat's table: the share of light that crosses it at each cosine, then the share of diffuse light that
/// it sends back down.
struct CoatRow {
    static constexpr int cosines = 64;
    static constexpr int size = cosines + 1;
    /// A coat with textured roughness has this many rows, for √α from 0 to 1.
    static constexpr int textured_rows = 32;

    const float* values;

    RESTIR_HD float transmittance(float cosine) const {
        const float x = saturate(cosine) * (cosines - 1);
        const int i = min(int(x), cosines - 2);
        return mix(values[i], values[i + 1], x - float(i));
    }
    RESTIR_HD float internal_reflectance() const { return values[cosines]; }
};

/// With F = `scale` · dielectric Fresnel(`eta`) and S = Schlick's blend from `a` to `b`, at the facet's angle:
enum class LobeType : uint8_t {
    lambert,           ///< `color`/π
    coated_lambert,    ///< … times the coat's transmittance at wi
    schlick_lambert,   ///< … times S
    burley,            ///< Burley's diffuse with roughness `scale` and flatness `eta`, plus a sheen of colour `a`
    translucent,       ///< `color`/π, to the other side
    specular,          ///< facets that reflect `color` · (F + S)
    conductor,         ///< facets that reflect `color` · Fresnel(`a` + i`b`)
    coated_conductor,  ///< … under a smooth coat of index `eta` and optical depth `scale`, times `coat` at wi
    glass,             ///< facets that reflect `color` · F and refract `a` · (1 − F)
    sheet,             ///< `specular`, mirrored to the other side
    burley_coat,       ///< Burley's clearcoat, as Mitsuba scales it
};

struct Lobe {
    LobeType type;
    bool tilted;    ///< it has a shading normal of its own, `normal`
    bool shadowed;  ///< if tilted: see `Relief::shadowed`
    float probability;
    Rgb color;
    Microfacets facets;
    float eta, scale;
    Rgb a, b;
    CoatRow coat;
    Vec3 normal;

    RESTIR_HD bool is_diffuse() const { return type <= LobeType::translucent; }
    RESTIR_HD bool is_delta() const { return !is_diffuse() && facets.is_smooth(); }
    RESTIR_HD bool only_transmits() const { return type == LobeType::translucent || type == LobeType::sheet; }
    RESTIR_HD bool only_reflects() const { return !only_transmits() && type != LobeType::glass; }
};

struct BsdfValue {
    Rgb value{};                ///< f · |cos θi|
    float solid_angle_pdf = 0;  ///< of sampling wi
};

struct LobeSample {
    Vec3 wi{};           ///< zero if sampling failed
    Rgb delta_weight{};  ///< f · |cos θi| / probability, for a delta lobe
};

/// A metal under a smooth, absorbing coat, summed over all trips between them. The coat's own reflection is left out.
RESTIR_HD_CALL Rgb coated_metal_reflectance(const Lobe& lobe, float cosine) {
    const float coat = fresnel_dielectric(cosine, lobe.eta);
    const float inside = max(refracted_cosine(cosine, lobe.eta), 1e-4F);
    const Rgb trip = fresnel_conductor(inside, lobe.a, lobe.b) * expf(-2 * lobe.scale / inside);
    return trip * square(1 - coat) / max(splat(1) - trip * coat, splat(1e-6F));
}

/// What a facet of a reflecting lobe, or of a sheet, passes on at this cosine.
RESTIR_HD Rgb facet_color(const Lobe& lobe, float cosine) {
    if (lobe.type == LobeType::conductor) return lobe.color * fresnel_conductor(cosine, lobe.a, lobe.b);
    if (lobe.type == LobeType::coated_conductor) return lobe.color * coated_metal_reflectance(lobe, cosine);
    const float dielectric = lobe.scale > 0 ? lobe.scale * fresnel_dielectric(cosine, lobe.eta) : 0;
    return lobe.color * (mix(lobe.a, lobe.b, schlick_weight(cosine)) + splat(dielectric));
}

/// How a glass facet splits light. Radiance is compressed by 1/η² on its way out of the denser side.
struct GlassSplit {
    Rgb reflected, refracted;
    float reflection_probability;

    RESTIR_HD GlassSplit(const Lobe& lobe, float cosine) {
        const float fresnel = fresnel_dielectric(cosine, lobe.eta);
        const float share = fresnel < 1 ? fresnel * lobe.scale : 1;
        reflected = lobe.color * share;
        refracted = lobe.a * (1 - share);
        reflection_probability = mean(reflected) / max(mean(reflected + refracted), 1e-30F);
        refracted *= 1 / square(lobe.eta);
    }
};

/// Walter et al. 2007.
RESTIR_HD_CALL BsdfValue evaluate_glass(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    const bool reflects = wi.z > 0;
    const Vec3 sum = wo + wi * (reflects ? 1 : lobe.eta);
    const Vec3 h = facing(normalize_or(sum, {0, 0, 1}), {0, 0, 1});
    const float cos_o = dot(wo, h);
    const float cos_i = dot(wi, h);
    if (cos_o <= 0 || cos_i * wi.z <= 0) return {};
    const GlassSplit split(lobe, cos_o);
    const float shown = lobe.facets.shown_area(wo);
    const float dh_dwi = reflects ? 0.25F / cos_o : square(lobe.eta) * -cos_i / max(length_squared(sum), 1e-20F);
    const float pdf = lobe.facets.density(h) * cos_o / shown * dh_dwi;
    return {(reflects ? split.reflected : split.refracted) * (pdf * lobe.facets.unshadowed(wo, shown, wi)),
            pdf * (reflects ? split.reflection_probability : 1 - split.reflection_probability)};
}

RESTIR_HD_CALL Rgb burley_diffuse(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    const float cos_half2 = 0.5F * (1 + dot(wo, wi));
    const float grazing_o = schlick_weight(wo.z);
    const float grazing_i = schlick_weight(wi.z);
    const float retro = 2 * lobe.scale * cos_half2;
    const float rough = (1 - 0.5F * grazing_o) * (1 - 0.5F * grazing_i) +
                        retro * (grazing_o + grazing_i + grazing_o * grazing_i * (retro - 1));
    const float rim = mix(1, 0.5F * retro, grazing_o) * mix(1, 0.5F * retro, grazing_i);
    const float flat = 1.25F * (rim * (1 / (wo.z + wi.z) - 0.5F) + 0.5F);
    return lobe.color * mix(rough, flat, lobe.eta) + lobe.a * (pi * schlick_weight(safe_sqrt(cos_half2)));
}

/// The GTR1 distribution, sampled by D(h) · h.z, under the masking of GGX with α = 0.25.
RESTIR_HD_CALL BsdfValue evaluate_burley_coat(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    const Vec3 h = normalize(wo + wi);
    const float alpha2 = square(lobe.facets.alpha.x);
    const float density = (alpha2 - 1) / (pi * logf(alpha2) * (square(h.x) + square(h.y) + alpha2 * square(h.z)));
    const Microfacets mask{{0.25F, 0.25F}, Distribution::ggx, true};
    const float masking = wo.z / mask.shown_area(wo) * wi.z / mask.shown_area(wi);
    return {facet_color(lobe, dot(wo, h)) * (density * masking * wi.z), density * h.z / (4 * dot(wo, h))};
}

RESTIR_HD_CALL Vec3 sample_burley_coat(const Lobe& lobe, Vec3 wo, Vec2 u) {
    const float alpha2 = square(lobe.facets.alpha.x);
    const Polar disk = sample_disk(u);
    const float sin2 = saturate((powf(alpha2, 1 - square(disk.radius)) - alpha2) / (1 - alpha2));
    const Vec2 across = disk.direction * sqrtf(sin2);
    return reflect(wo, {across.x, across.y, sqrtf(1 - sin2)});
}

RESTIR_HD BsdfValue evaluate_lambert(Rgb color, float cosine) {
    const float pdf = max(cosine, 0.0F) * inv_pi;
    return {color * pdf, pdf};
}

/// The lobe must not be a delta. Its density leaves out `probability`.
RESTIR_HD BsdfValue evaluate_lobe(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    if (lobe.type == LobeType::glass) return evaluate_glass(lobe, wo, wi);
    if (lobe.only_transmits()) wi.z = -wi.z;
    if (wi.z <= 0) return {};
    if (lobe.is_diffuse()) {
        Rgb color = lobe.color;
        if (lobe.type == LobeType::coated_lambert) {
            color *= lobe.coat.transmittance(wi.z);
        } else if (lobe.type == LobeType::schlick_lambert) {
            color *= mix(lobe.a, lobe.b, schlick_weight(safe_sqrt(0.5F * (1 + dot(wo, wi)))));
        } else if (lobe.type == LobeType::burley) {
            color = burley_diffuse(lobe, wo, wi);
        }
        return evaluate_lambert(color, wi.z);
    }
    if (lobe.type == LobeType::burley_coat) return evaluate_burley_coat(lobe, wo, wi);
    const Vec3 h = normalize(wo + wi);
    const float shown = lobe.facets.shown_area(wo);
    const float pdf = lobe.facets.density(h) / (4 * shown);
    const float trapped = lobe.type == LobeType::coated_conductor ? lobe.coat.transmittance(wi.z) : 1;
    return {facet_color(lobe, dot(wo, h)) * (pdf * lobe.facets.unshadowed(wo, shown, wi) * trapped), pdf};
}

/// `u_split` chooses between a glass lobe's reflection and refraction.
RESTIR_HD LobeSample sample_lobe(const Lobe& lobe, Vec3 wo, Vec2 u, float u_split) {
    LobeSample sample;
    if (lobe.is_diffuse()) {
        sample.wi = sample_cosine_hemisphere(u);
    } else if (lobe.type == LobeType::burley_coat) {
        sample.wi = sample_burley_coat(lobe, wo, u);
    } else {
        const bool smooth = lobe.facets.is_smooth();
        const Vec3 h = smooth ? Vec3{0, 0, 1} : lobe.facets.sample_visible(wo, u);
        sample.wi = reflect(wo, h);
        if (lobe.type == LobeType::glass) {
            const GlassSplit split(lobe, dot(wo, h));
            if (u_split >= split.reflection_probability) {
                const Vec3 wi = refract(wo, h, lobe.eta);
                return wi.z < 0 ? LobeSample{wi, split.refracted / (1 - split.reflection_probability)} : LobeSample{};
            }
            sample.delta_weight = split.reflected / split.reflection_probability;
        } else if (smooth) {
            sample.delta_weight = facet_color(lobe, wo.z);
        }
    }
    if (sample.wi.z <= 0) return {};
    if (lobe.only_transmits()) sample.wi.z = -sample.wi.z;
    return sample;
}

}  // namespace restir
