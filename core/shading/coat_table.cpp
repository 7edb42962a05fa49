#include "core/shading/coat_table.h"

#include <tbb/parallel_for.h>

#include <map>

#include "core/shading/coated_metal.h"

namespace restir {
namespace {

struct Coat {
    float alpha;  ///< negative if textured
    float ior, thickness;
    Distribution distribution;
    bool separable;

    auto operator<=>(const Coat&) const = default;
};

float attenuation(const Coat& coat, float cosine) { return expf(-coat.thickness / max(fabsf(cosine), 1e-6F)); }

/// The share of light arriving at `cosine` that the interface refracts, or reflects, and that then crosses the coat.
float scattered(const Coat& coat, float eta, float cosine, bool refracts) {
    const Microfacets facets{usable_alpha({coat.alpha, coat.alpha}), coat.distribution, coat.separable};
    const Vec3 wo{safe_sqrt(1 - square(cosine)), 0, max(cosine, 1e-6F)};
    const int count = facets.is_smooth() ? 1 : 610;  // a Fibonacci lattice
    double sum = 0;
    for (int i = 0; i < count; ++i) {
        const Vec2 u{(float(i) + 0.5F) / float(count), (float(i * 377 % count) + 0.5F) / float(count)};
        const Vec3 h = facets.is_smooth() ? Vec3{0, 0, 1} : facets.sample_visible(wo, u);
        const float fresnel = fresnel_dielectric(dot(wo, h), eta);
        const Vec3 wi = refracts ? refract(wo, h, eta) : reflect(wo, h);
        if ((wi.z < 0) != refracts || wi.z == 0) continue;
        sum += (refracts ? 1 - fresnel : fresnel) * facets.unshadowed(wo, facets.shown_area(wo), wi) *
               attenuation(coat, wi.z);
    }
    return float(sum / count);
}

void fill_row(const Coat& coat, float* row) {
    for (int i = 0; i < CoatRow::cosines; ++i) {
        row[i] = scattered(coat, coat.ior, float(i) / (CoatRow::cosines - 1), true);
    }
    // Near the critical angle a smooth coat's reflectance has an edge, which needs many nodes.
    // Mitsuba's rough plastic is defined by a plain mean over 64 cosines from 0 to 1, which is about 1% lower.
    const bool as_mitsuba = coat.separable && coat.alpha > 0;
    const int nodes = as_mitsuba ? 64 : coat.alpha < 1e-3F ? 4096 : coat.alpha < 0.05F ? 256 : 64;
    double sum = 0;
    for (int i = 0; i < nodes; ++i) {
        const float cosine = as_mitsuba ? float(i) / float(nodes - 1) : (float(i) + 0.5F) / float(nodes);
        sum += 2 * cosine * attenuation(coat, cosine) * scattered(coat, 1 / coat.ior, cosine, false);
    }
    row[CoatRow::cosines] = float(sum / nodes);
}

}  // namespace

std::vector<float> build_coat_tables(std::span<Material> materials) {
    std::map<Coat, int32_t> known;
    std::vector<Coat> rows;
    for (Material& material : materials) {
        if (material.type != MaterialType::coated_diffuse) continue;
        const auto alpha = [&](const Param& roughness) {
            return roughness_to_alpha(max(roughness.value.x, 0.0F), material.roughness_scale);
        };
        const bool textured = material.roughness.texture != none || material.roughness_v.texture != none;
        const float width =
            sqrtf(alpha(material.roughness) * alpha(material.anisotropic ? material.roughness_v : material.roughness));
        Coat coat{textured ? -1 : width, material.ior, material.thickness, material.distribution,
                  material.separable_masking};
        const auto [entry, is_new] = known.try_emplace(coat, int32_t(rows.size()) * CoatRow::size);
        material.coat_table = entry->second;
        for (int i = 0; is_new && i < (textured ? CoatRow::textured_rows : 1); ++i) {
            if (textured) coat.alpha = square(float(i) / (CoatRow::textured_rows - 1));
            rows.push_back(coat);
        }
    }
    std::vector<const Material*> metals;
    for (Material& material : materials) {
        if (material.type != MaterialType::coated_conductor) continue;
        material.coat_table = int32_t(rows.size() + metals.size()) * CoatRow::size;
        metals.push_back(&material);
    }
    std::vector<float> tables((rows.size() + metals.size()) * CoatRow::size);
    tbb::parallel_for(size_t(0), metals.size(),
                      [&](size_t i) { fit_coated_metal(*metals[i], &tables[metals[i]->coat_table]); });
    tbb::parallel_for(size_t(0), rows.size(), [&](size_t i) { fill_row(rows[i], &tables[i * CoatRow::size]); });
    return tables;
}

}  // namespace restir
