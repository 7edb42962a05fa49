// The BSDFs that stand on their own. Those that wrap others are in wrappers.cpp.
#include <OpenImageIO/strutil.h>

#include "core/import/mitsuba/importer.h"

namespace restir::mitsuba {
namespace {

/// A number, or the name of a substance.
float index_of_refraction(Object& object, std::string_view name, std::string_view absent) {
    const Property* const property = object.find(name);
    if (property != nullptr && std::holds_alternative<double>(property->value)) return float(object.positive(name, 1));
    return named_ior(OIIO::Strutil::lower(object.text(name, absent)), object.place_of(name));
}

float relative_index(Object& object, std::string_view inside) {
    return index_of_refraction(object, "int_ior", inside) / index_of_refraction(object, "ext_ior", "air");
}

Material one_sided(MaterialType type) { return {.type = type, .back = BackFace::black, .separable_masking = true}; }

bool is_textured(const Material& m) {
    return std::ranges::any_of(
        std::array{m.color, m.roughness, m.roughness_v, m.specular_color, m.transmittance, m.eta, m.k, m.metallic,
                   m.transmission, m.coat, m.coat_roughness, m.specular_tint, m.anisotropy, m.sheen, m.sheen_tint,
                   m.flatness, m.amount, m.opacity, m.relief.map},
        [](const Param& param) { return param.texture != none; });
}

}  // namespace

Bsdf Importer::bsdf(Object& object) {
    return once<Bsdf, const Object*>(bsdfs_, &object, object, [&] {
        Bsdf result = convert_bsdf(object);
        result.textured |= is_textured(result.material);
        return result;
    });
}

Bsdf Importer::convert_bsdf(Object& object) {
    const std::string& type = object.type;
    Bsdf result{one_sided(MaterialType::diffuse)};
    Material& material = result.material;
    if (type == "diffuse") {
        const bool old_name = object.before_version_2 && object.has("diffuse_reflectance");
        material.color = param(object, old_name ? "diffuse_reflectance" : "reflectance", 0.5F, Quantity::reflectance);
    } else if (type == "conductor" || type == "roughconductor") {
        material = conductor(object);
    } else if (type == "dielectric" || type == "roughdielectric" || type == "thindielectric") {
        result = {.material = dielectric(object), .transmits = true};
    } else if (type == "plastic" || type == "roughplastic") {
        material = plastic(object);
    } else if (type == "principled") {
        material = principled(object);
        result.transmits = !is_black(material.transmission.value);
    } else if (type == "difftrans") {
        result = {.material = {.color = constant(0)}, .transmits = true};
        material.transmittance = param(object, "transmittance", 0.5F, Quantity::reflectance);
    } else if (type == "null") {
        result = {.material = {.type = MaterialType::interface}, .transmits = true};
    } else if (type == "twosided") {
        result = two_sided(object);
    } else if (type == "mask") {
        result = mask(object);
    } else if (type == "blendbsdf") {
        result = blend(object);
    } else if (type == "bumpmap" || type == "normalmap" || type == "bump") {
        result = with_relief(object);
    } else {
        refuse_type(
            object,
            {"diffuse", "conductor", "roughconductor", "dielectric", "roughdielectric", "thindielectric", "plastic",
             "roughplastic", "principled", "difftrans", "null", "twosided", "mask", "blendbsdf", "bumpmap",
             "normalmap"},
            {"principledthin", "measured", "measured_polarized", "pplastic", "polarizer", "retarder", "circular",
             "hair", "phong", "ward", "roughdiffuse", "coating", "roughcoating", "mixturebsdf", "hk", "irawan"},
            "diffuse");
        material.back = BackFace::same;
        for (const char* name : {"base_color", "diffuse_reflectance", "reflectance"}) {
            if (object.has(name)) material.color = param(object, name, 0.5F, Quantity::reflectance);
        }
        return result;
    }
    object.reject_unread();
    return result;
}

void Importer::read_roughness(Object& object, Material& material) {
    if (!object.type.starts_with("rough")) return;
    object.ignore({"sample_visible"});
    const size_t distribution = object.choice("distribution", {"beckmann", "ggx", "phong", "as"});
    material.distribution = distribution == 1 ? Distribution::ggx : Distribution::beckmann;
    if (distribution > 1) context_.unsupported(object.place_of("distribution"), "Phong microfacets", "Beckmann");
    const auto alpha = [&](std::string_view name) {
        const Param value = param(object, name, 0.1F, Quantity::scalar);
        if (value.value.x < 0) reject_value(*object.find(name), "at least 0");
        return value;
    };
    material.anisotropic = object.has("alpha_u") || object.has("alpha_v");
    if (!material.anisotropic) {
        material.roughness = alpha("alpha");
        return;
    }
    if (object.has("alpha")) throw InputError("{}: give 'alpha' or 'alpha_u' and 'alpha_v', not both", object.place);
    object.require("alpha_u");
    object.require("alpha_v");
    material.roughness = alpha("alpha_u");
    material.roughness_v = alpha("alpha_v");
}

Material Importer::conductor(Object& object) {
    Material material = one_sided(MaterialType::conductor);
    read_roughness(object, material);
    material.specular_color = param(object, "specular_reflectance", 1, Quantity::reflectance);
    const std::string name = object.text("material", "none");
    const bool has_index = object.has("eta") || object.has("k");
    if (has_index) {
        if (name != "none") throw InputError("{}: give 'material' or 'eta' and 'k', not both", object.place);
        material.eta = param(object, "eta", 0, Quantity::coefficient);
        material.k = param(object, "k", 1, Quantity::coefficient);
    } else {
        if (!object.has("material")) note_change(object, "a conductor that names no material is a mirror, not copper");
        const ComplexIor preset = named_conductor(name, object.place_of("material"));
        material.eta = {preset.eta};
        material.k = {preset.k};
    }
    if (object.before_version_2 && object.has("ext_eta")) {
        const float outside = index_of_refraction(object, "ext_eta", "air");
        material.eta.value *= 1 / outside;
        material.k.value *= 1 / outside;
    }
    return material;
}

Material Importer::dielectric(Object& object) {
    Material material{
        .type = object.type == "thindielectric" ? MaterialType::thin_dielectric : MaterialType::dielectric,
        .separable_masking = true};
    read_roughness(object, material);
    material.ior = relative_index(object, "bk7");
    material.specular_color = param(object, "specular_reflectance", 1, Quantity::reflectance);
    material.color = param(object, "specular_transmittance", 1, Quantity::reflectance);
    return material;
}

Material Importer::plastic(Object& object) {
    Material material = one_sided(MaterialType::coated_diffuse);
    read_roughness(object, material);
    material.ior = relative_index(object, "polypropylene");
    material.saturating = object.flag("nonlinear", false);
    material.color = param(object, "diffuse_reflectance", 0.5F, Quantity::reflectance);
    material.specular_color = param(object, "specular_reflectance", 1, Quantity::reflectance);
    return material;
}

Material Importer::principled(Object& object) {
    Material material = one_sided(MaterialType::principled);
    material.roughness_scale = RoughnessScale::squared;
    const auto scalar = [&](std::string_view name, float absent = 0) {
        return param(object, name, absent, Quantity::scalar);
    };
    material.color = param(object, "base_color", 0.5F, Quantity::reflectance);
    material.roughness = scalar("roughness", 0.5F);
    material.anisotropy = scalar("anisotropic");
    material.metallic = scalar("metallic");
    material.transmission = scalar("spec_trans");
    material.specular_tint = scalar("spec_tint");
    material.sheen = scalar("sheen");
    material.sheen_tint = scalar("sheen_tint");
    material.flatness = scalar("flatness");
    material.coat = scalar("clearcoat");
    const Param gloss = scalar("clearcoat_gloss");
    material.coat_roughness = constant(1 - gloss.value.x);
    if (gloss.texture != none) {
        material.coat_roughness = {splat(1),
                                   scene_.add_texture({.type = TextureType::mix, .a = constant(1), .amount = gloss})};
    }
    object.ignore({"diffuse_reflectance_sampling_rate", "main_specular_sampling_rate", "clearcoat_sampling_rate"});

    const bool transmits = !is_black(material.transmission.value);
    if (transmits) material.back = BackFace::same;
    if (object.has("eta") && object.has("specular")) {
        throw InputError("{}: give 'eta' or 'specular', not both", object.place);
    }
    // `specular` is the head-on reflectance over 0.08. Mitsuba keeps a refracting surface's index away from 1.
    double specular = object.number("specular", 0.5, 0, 12);
    if (transmits && specular == 0) specular = 1e-3;
    material.ior = float(object.positive("eta", 2 / (1 - std::sqrt(0.08 * specular)) - 1));
    if (transmits && material.ior == 1) material.ior = 1.001F;
    return material;
}

}  // namespace restir::mitsuba
