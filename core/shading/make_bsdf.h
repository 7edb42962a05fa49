// Turns a material into lobes at one surface point.
#pragma once

#include "core/shading/bsdf.h"
#include "core/shading/coated_metal.h"
#include "core/shading/relief.h"

namespace restir {

/// The most lobes that a material of this type adds, children aside.
RESTIR_HD int lobe_bound(const Material& material) {
    const auto used = [](const Param& param) { return is_black(param.value) ? 0 : 1; };
    switch (material.type) {
        case MaterialType::diffuse: return 1 + used(material.transmittance);
        case MaterialType::conductor:
        case MaterialType::dielectric: return 1;
        case MaterialType::thin_dielectric:
        case MaterialType::coated_diffuse:
        case MaterialType::coated_conductor: return 2;
        case MaterialType::principled:
        case MaterialType::metallic_roughness: return 2 + used(material.transmission) + used(material.coat);
        default: return 0;
    }
}

/// Collects the lobes of one material, with unnormalised probabilities.
struct LobeBuilder {
    const SceneView& scene;
    SurfacePoint point;
    Frame frame;
    Vec3 wo;
    bool from_front;
    float outside_ior;
    Lobe* lobes;
    int count = 0;

    // Of the material being added.
    float share = 1;
    bool tilted = false, shadowed = false;
    Vec3 normal{0, 0, 1};

    RESTIR_HD Rgb rgb(const Param& param) const { return max(value_at(scene, param, point), splat(0)); }
    RESTIR_HD Rgb reflectance(const Param& param) const { return saturate(value_at(scene, param, point)); }
    RESTIR_HD float unit(const Param& param) const { return saturate(value_at(scene, param, point).x); }
    RESTIR_HD float cosine() const { return dot(wo, normal); }

    /// The index of the far side over that of wo's side. An index of exactly 1 would make rough glass a delta.
    RESTIR_HD float relative_ior(const Material& material) const {
        const float eta = from_front ? material.ior / outside_ior : outside_ior / material.ior;
        return fabsf(eta - 1) < 1e-4F ? 1.0001F : eta;
    }

    RESTIR_HD Microfacets facets(const Material& material, const Param& along, const Param& across) const {
        const float u = roughness_to_alpha(rgb(along).x, material.roughness_scale);
        const float v = &along == &across ? u : roughness_to_alpha(rgb(across).x, material.roughness_scale);
        return {usable_alpha({u, v}), material.distribution, material.separable_masking};
    }

    RESTIR_HD Microfacets facets(const Material& material) const {
        return facets(material, material.roughness, material.anisotropic ? material.roughness_v : material.roughness);
    }

    /// Starts the next lobe. It counts once `keep` is called.
    RESTIR_HD Lobe& start(LobeType type, Rgb color) const {
        Lobe& lobe = lobes[count];
        lobe.type = type;
        lobe.color = color * share;
        lobe.tilted = tilted;
        if (tilted) {
            lobe.normal = normal;
            lobe.shadowed = shadowed;
        }
        return lobe;
    }

    /// `albedo` is a rough guess at what the lobe reflects, and must be positive wherever the lobe is.
    RESTIR_HD void keep(float albedo) {
        lobes[count].probability = albedo;
        if (albedo > 1e-12F && cosine() > 0) ++count;
    }

    RESTIR_HD void add_diffuse(LobeType type, Rgb color) { keep(mean(start(type, color).color)); }

    RESTIR_HD void add_facets(LobeType type, Rgb color, const Microfacets& shape, Rgb a, Rgb b, float scale = 0,
                              float eta = 1) {
        Lobe& lobe = start(type, color);
        lobe.facets = shape;
        lobe.a = a;
        lobe.b = b;
        lobe.scale = scale;
        lobe.eta = eta;
        if (type == LobeType::glass) {
            lobe.a *= share;
            keep(max(mean(lobe.color), mean(lobe.a)));
        } else if (type == LobeType::conductor) {
            keep(mean(lobe.color));
        } else {
            // Rough facets also meet wo at other angles, where they may reflect far more.
            const float floor = shape.is_smooth() ? 0 : 0.02F * min(shape.alpha.x * 10, 1.0F) * mean(lobe.color);
            keep(mean(facet_color(lobe, max(cosine(), 0.0F))) + floor);
        }
    }

    /// Tilts the lobes that follow. A normal that faces away from wo hides them, unless it is turned back.
    RESTIR_HD void apply(const Relief& relief, bool bend) {
        tilted = relief.type != Relief::Type::flat;
        normal = {0, 0, 1};
        if (!tilted) return;
        const float sign = from_front ? 1.0F : -1.0F;
        normal = frame.to_local(relief_normal(scene, relief, point, frame.z * sign)) * sign;
        shadowed = relief.shadowed;
        const float least = min(0.05F, wo.z);
        if (relief.flips_hidden) {
            if (cosine() <= 0) normal = {-normal.x, -normal.y, normal.z};
        } else if ((bend || relief.gltf_frame) && cosine() < least) {
            normal = normalize(normal + wo * (least - cosine()));
        }
        if (!relief.gltf_frame) return;
        // glTF assets are made for rasterisers, where a steep slope cannot reflect into the surface and turn black.
        const Vec3 mirrored = reflect(wo, normal);
        if (mirrored.z >= least) return;
        const Vec3 level = normalize_or({mirrored.x, mirrored.y, 0}, {1, 0, 0}) * safe_sqrt(1 - square(least));
        normal = normalize_or(wo + level + Vec3{0, 0, least}, {0, 0, 1});
    }

    RESTIR_HD Rgb extinction(const Material& material) const {
        return material.k_is_reflectance ? extinction_for(rgb(material.k)) : rgb(material.k);
    }

    RESTIR_HD void add_conductor(const Material& material) {
        const Rgb tint = rgb(material.specular_color);
        if (material.schlick) {
            add_facets(LobeType::specular, tint, facets(material), reflectance(material.color), splat(1));
        } else {
            add_facets(LobeType::conductor, tint, facets(material), rgb(material.eta), extinction(material));
        }
    }

    /// The exact sum over all trips between a Lambertian base and the coat, whose table holds the rest.
    RESTIR_HD void add_coated_diffuse(const Material& material) {
        const Microfacets shape = facets(material);
        add_facets(LobeType::specular, rgb(material.specular_color), shape, {}, {}, 1, material.ior);
        const bool textured = material.roughness.texture != none || material.roughness_v.texture != none;
        const float level = textured ? saturate(sqrtf(sqrtf(shape.alpha.x * shape.alpha.y))) : 0;
        const int row = int(rintf(level * (CoatRow::textured_rows - 1)));
        const CoatRow coat{scene.coat_tables + material.coat_table + row * CoatRow::size};
        const Rgb base = reflectance(material.color);
        const Rgb kept = splat(1) - (material.saturating ? base : splat(1)) * coat.internal_reflectance();
        Lobe& lobe =
            start(LobeType::coated_lambert, base / kept * (coat.transmittance(cosine()) / square(material.ior)));
        lobe.coat = coat;
        keep(mean(lobe.color) * coat.transmittance(0.67F));
    }

    /// Exact if both layers are smooth. Otherwise its table gives it the right albedo.
    RESTIR_HD void add_coated_conductor(const Material& material) {
        const Microfacets coat = facets(material, material.coat_roughness, material.coat_roughness);
        add_facets(LobeType::specular, splat(1), coat, {}, {}, 1, material.ior);
        const Microfacets metal = seen_through_coat(facets(material), coat, material.ior);
        const CoatRow row = lobes[count].coat = {scene.coat_tables + material.coat_table};
        add_facets(LobeType::coated_conductor,
                   rgb(material.specular_color) * (metal.is_smooth() ? 1 : row.transmittance(cosine())), metal,
                   rgb(material.eta) / material.ior, extinction(material) / material.ior, material.thickness,
                   material.ior);
    }

    RESTIR_HD void add_thin_dielectric(const Material& material) {
        const float once = fresnel_dielectric(max(cosine(), 0.0F), material.ior);
        const Rgb reflected = splat(2 * once / (1 + once));
        add_facets(LobeType::specular, rgb(material.specular_color), {}, reflected, reflected);
        add_facets(LobeType::sheet, rgb(material.color), {}, splat(1) - reflected, splat(1) - reflected);
    }

    RESTIR_HD void add_principled(const Material& material) {
        const Rgb base = rgb(material.color);
        const float metallic = unit(material.metallic);
        const float roughness = unit(material.roughness);
        const float glassy = (1 - metallic) * unit(material.transmission);
        const float aspect = sqrtf(1 - 0.9F * unit(material.anisotropy));
        const Microfacets shape{
            {max(square(roughness) / aspect, 1e-3F), max(square(roughness) * aspect, 1e-3F)}, Distribution::ggx, true};
        const bool inside = !from_front && !is_black(material.transmission.value);
        if (glassy > 0) {
            const Rgb root{sqrtf(base.x), sqrtf(base.y), sqrtf(base.z)};
            add_facets(LobeType::glass, splat(inside ? glassy : 0), shape, root * glassy, {}, 1,
                       relative_ior(material));
        }
        if (inside) return;
        const float eta = material.ior / outside_ior;
        const Rgb hue = luminance(base) > 0 ? base / luminance(base) : splat(1);
        const float tinted = (1 - metallic) * unit(material.specular_tint);
        add_facets(LobeType::specular, splat(1), shape, base * metallic + hue * (tinted * normal_reflectance(eta)),
                   splat(metallic + tinted), 1 - metallic - tinted, eta);

        Lobe& diffuse = start(LobeType::burley, base * (1 - metallic - glassy));
        diffuse.scale = roughness;
        diffuse.eta = unit(material.flatness);
        diffuse.a = mix(splat(1), hue, unit(material.sheen_tint)) * (share * (1 - metallic) * rgb(material.sheen).x);
        keep(mean(diffuse.color) + 0.1F * mean(diffuse.a));

        const float coat = rgb(material.coat).x;
        if (coat > 0) {
            const float alpha = mix(0.001F, 0.1F, unit(material.coat_roughness));
            add_facets(LobeType::burley_coat, splat(0.25F * coat), {{alpha, alpha}}, splat(0.04F), splat(1));
        }
    }

    /// The glTF 2.0 specification's appendix B, with exact Fresnel where light refracts.
    RESTIR_HD void add_metallic_roughness(const Material& material) {
        const Rgb base = reflectance(material.color);
        const float metallic = unit(material.metallic);
        const float transmission = unit(material.transmission);
        const auto ggx = [&](const Param& roughness) {
            const float alpha = square(unit(roughness));
            return Microfacets{usable_alpha({alpha, alpha}), Distribution::ggx, false};
        };
        const Microfacets shape = ggx(material.roughness);
        const float strength = unit(material.specular);
        const Rgb tint = rgb(material.specular_color);
        const Rgb head_on = min(tint * normal_reflectance(material.ior), splat(1)) * strength;
        const Rgb passed = splat(1 - max_component(head_on));
        const float coat = unit(material.coat);
        const float whole_share = share;
        share *= 1 - coat * mix(0.04F, 1, schlick_weight(wo.z));

        const float glassy = material.thin ? 0 : (1 - metallic) * transmission;
        const float dielectric = 1 - metallic - glassy;
        if (glassy > 0) {
            add_facets(LobeType::glass, (from_front ? saturate(tint) : splat(1)) * glassy, shape, base * glassy, {},
                       strength, relative_ior(material));
        } else if (transmission > 0) {
            add_facets(LobeType::sheet, base * (dielectric * transmission), shape, passed, splat(1 - strength));
        }
        const float reflecting = metallic + dielectric * strength;
        if (reflecting > 0) {
            add_facets(LobeType::specular, splat(reflecting), shape,
                       (base * metallic + head_on * dielectric) / reflecting, splat(1));
        }
        if (transmission < 1) {
            Lobe& diffuse = start(LobeType::schlick_lambert, base * ((1 - metallic) * (1 - transmission)));
            diffuse.a = passed;
            diffuse.b = splat(1 - strength);
            keep(mean(diffuse.color) * max(passed.x, 0.1F));
        }
        share = whole_share;
        if (coat > 0) {
            apply(material.coat_relief, true);
            add_facets(LobeType::specular, splat(coat), ggx(material.coat_roughness), splat(0.04F), splat(1));
        }
    }

    /// Adds the types that most surfaces have, and returns false for the others.
    RESTIR_HD bool add_common(const Material& material) {
        switch (material.type) {
            case MaterialType::diffuse:
                add_diffuse(LobeType::lambert, reflectance(material.color));
                if (!is_black(material.transmittance.value)) {
                    add_diffuse(LobeType::translucent, reflectance(material.transmittance));
                }
                return true;
            case MaterialType::conductor: add_conductor(material); return true;
            case MaterialType::coated_diffuse: add_coated_diffuse(material); return true;
            case MaterialType::dielectric:
                add_facets(LobeType::glass, rgb(material.specular_color), facets(material), rgb(material.color), {}, 1,
                           relative_ior(material));
                return true;
            default: return false;
        }
    }

    RESTIR_HD bool absorbs(const Material& material) const { return !from_front && material.back == BackFace::black; }
};

/// Adds any material, mixes and reliefs included, and returns the number of lobes.
template <class Builder>
RESTIR_HD_CALL int build_lobes(Builder builder, int32_t root) {
    struct Part {
        int32_t material;
        float share;
        const Relief* relief;
    };
    const Material* materials = builder.scene.materials;
    Part waiting[max_lobes];
    int waiting_count = 0;
    for (Part part{root, 1, &materials[root].relief};;) {
        const Material& material = materials[part.material];
        if (material.relief.type != Relief::Type::flat) part.relief = &material.relief;
        if (material.type == MaterialType::sided) {
            part.material = builder.from_front ? material.first : material.second;
            continue;
        }
        if (material.type == MaterialType::mix && !builder.absorbs(material)) {
            const float amount = builder.unit(material.amount);
            waiting[waiting_count++] = {material.second, part.share * amount, part.relief};
            part = {material.first, part.share * (1 - amount), part.relief};
            continue;
        }
        if (part.share > 0 && !builder.absorbs(material)) {
            builder.share = part.share;
            builder.apply(*part.relief, material.type == MaterialType::dielectric);
            switch (material.type) {
                case MaterialType::thin_dielectric: builder.add_thin_dielectric(material); break;
                case MaterialType::coated_conductor: builder.add_coated_conductor(material); break;
                case MaterialType::principled: builder.add_principled(material); break;
                case MaterialType::metallic_roughness: builder.add_metallic_roughness(material); break;
                default: builder.add_common(material);
            }
        }
        if (waiting_count == 0) return builder.count;
        part = waiting[--waiting_count];
    }
}
RESTIR_COMPILED_APART(int build_lobes(LobeBuilder, int32_t))

/// `toward_viewer` is a unit vector, and `media` is the stack on its side.
RESTIR_HD Bsdf make_bsdf(const SceneView& scene, const SurfacePoint& point, const Surface& surface, Vec3 toward_viewer,
                         MediumStack media, LobeStorage& storage) {
    const InstanceView& instance = scene.instances[point.instance];
    const Material& material = scene.materials[instance.material];
    const float cosine = dot(surface.shading_normal, toward_viewer);
    const Vec3 normal = surface.shading_normal * copysignf(1.0F, cosine);
    const Frame frame = material.needs_tangent
                            ? frame_along(normal, tangent_at(scene, point, surface.shading_normal).xyz)
                            : frame_around(normal);
    const Vec3 wo{dot(frame.x, toward_viewer), dot(frame.y, toward_viewer), max(fabsf(cosine), 1e-6F)};
    const MediumView* outside = media.empty() ? nullptr : media.around(scene.media, instance.inside);
    LobeBuilder builder{scene, point, frame, wo, cosine > 0, outside != nullptr ? outside->ior : 1, storage.lobes};
    const bool plain = material.relief.type == Relief::Type::flat && !builder.absorbs(material);
    const int count = plain && builder.add_common(material) ? builder.count : build_lobes(builder, instance.material);

    Bsdf bsdf{frame, wo, facing(surface.normal, toward_viewer), storage.lobes, count, false, true};
    if (count == 1) [[likely]] {
        bsdf.lobes[0].probability = 1;
        bsdf.has_smooth_part = !bsdf.lobes[0].is_delta();
        bsdf.only_reflects = bsdf.lobes[0].only_reflects();
        return bsdf;
    }
    float total = 0;
    for (int i = 0; i < count; ++i) {
        total += bsdf.lobes[i].probability;
        bsdf.has_smooth_part |= !bsdf.lobes[i].is_delta();
        bsdf.only_reflects &= bsdf.lobes[i].only_reflects();
    }
    for (int i = 0; i < count; ++i) bsdf.lobes[i].probability /= total;
    return bsdf;
}

}  // namespace restir
