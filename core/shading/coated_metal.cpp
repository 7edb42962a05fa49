#include "core/shading/coated_metal.h"

#include <array>
#include <vector>

namespace restir {
namespace {

constexpr int nodes = 10;
constexpr uint32_t samples = 4096;

Rgb typical(const Param& param) { return param.texture == none ? param.value : param.value * 0.5F; }

Microfacets facets_of(const Material& material, const Param& along, const Param& across) {
    const auto alpha = [&](const Param& roughness) {
        return roughness_to_alpha(max(typical(roughness).x, 0.0F), material.roughness_scale);
    };
    const float width = sqrtf(alpha(along) * alpha(across));
    return {usable_alpha({width, width}), material.distribution, material.separable_masking};
}

/// Samples a lobe, and multiplies `weight` by the share of power that goes on.
Vec3 scatter(const Lobe& lobe, Vec3 wo, Vec2 u, float u_split, Rgb& weight) {
    const Vec3 wi = sample_lobe(lobe, wo, u, u_split).wi;
    if (is_black(wi)) return weight = {};
    if (!lobe.facets.is_smooth()) weight *= lobe.facets.unshadowed(wo, lobe.facets.shown_area(wo), wi);
    if (lobe.type != LobeType::glass) weight *= facet_color(lobe, dot(wo, normalize(wo + wi)));
    return wi;
}

/// The share of the light from `wo` that meets the metal and leaves again.
float walked_albedo(Lobe coat, const Lobe& metal, float thickness, Vec3 wo) {
    const float ior = coat.eta;
    double sum = 0;
    for (uint32_t i = 0; i < samples; ++i) {
        const SobolBlock first({1, i}, 0);
        Rgb weight = splat(1);
        coat.eta = ior;
        Vec3 heading = scatter(coat, wo, first.pair(0), first.third(0), weight);
        coat.eta = 1 / ior;
        for (uint32_t trip = 1; heading.z < 0 && trip < 100; ++trip) {
            const SobolBlock numbers({1, i}, trip);
            const Vec3 up = scatter(metal, -heading, numbers.pair(0), 0, weight);
            if (is_black(weight)) break;
            weight *= expf(thickness / heading.z - thickness / up.z);
            heading = scatter(coat, {-up.x, -up.y, up.z}, numbers.pair(1), numbers.third(1), weight);
            heading.z = -heading.z;
            if (heading.z > 0) sum += luminance(weight);
        }
    }
    return float(sum / samples);
}

}  // namespace

void fit_coated_metal(const Material& material, float* row) {
    const Lobe coat{.type = LobeType::glass,
                    .color = splat(1),
                    .facets = facets_of(material, material.coat_roughness, material.coat_roughness),
                    .eta = material.ior,
                    .scale = 1,
                    .a = splat(1)};
    const Lobe metal{
        .type = LobeType::conductor,
        .color = splat(1),
        .facets =
            facets_of(material, material.roughness, material.anisotropic ? material.roughness_v : material.roughness),
        .eta = material.ior,
        .scale = material.thickness,
        .a = typical(material.eta) / material.ior,
        .b = (material.k_is_reflectance ? extinction_for(typical(material.k)) : typical(material.k)) / material.ior};
    Lobe model = metal;
    model.type = LobeType::coated_conductor;
    model.facets = seen_through_coat(metal.facets, coat.facets, material.ior);

    // passed[o][i] is the model's light from node o, shared between the nodes around its cosine of leaving.
    std::array<float, nodes> wanted{};
    std::array<std::array<float, nodes>, nodes> passed{};
    const auto locate = [](float cosine, const auto& share) {
        const int node = min(int(cosine * (nodes - 1)), nodes - 2);
        share(node, float(node + 1) - cosine * (nodes - 1));
        share(node + 1, cosine * (nodes - 1) - float(node));
    };
    for (int o = 0; o < nodes && !model.facets.is_smooth(); ++o) {
        const float cosine = max(float(o) / (nodes - 1), 0.03F);
        const Vec3 wo{safe_sqrt(1 - cosine * cosine), 0, cosine};
        wanted[o] = walked_albedo(coat, metal, material.thickness, wo);
        for (uint32_t i = 0; i < samples; ++i) {
            Rgb weight = splat(1.0F / samples);
            const Vec3 wi = scatter(model, wo, SobolBlock({2, i}, 0).pair(0), 0, weight);
            locate(saturate(wi.z), [&](int node, float share) { passed[o][node] += share * luminance(weight); });
        }
    }
    std::array<float, nodes> scale;
    scale.fill(1);
    for (int step = 0; step < 30 * nodes; ++step) {
        const int o = step % nodes;
        float albedo = 0;
        for (int i = 0; i < nodes; ++i) albedo += passed[o][i] * scale[i];
        if (albedo > 0) scale[o] = sqrtf(scale[o] * wanted[o] / albedo);
    }
    for (int i = 0; i < CoatRow::cosines; ++i) {
        locate(float(i) / (CoatRow::cosines - 1), [&](int node, float share) { row[i] += share * scale[node]; });
    }
}

}  // namespace restir
