// Changing the materials of a loaded scene.
#include "core/import/native/material_edits.h"

#include "core/import/native/materials.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

struct Parameter {
    const char* name;
    Param Material::* member;
    bool is_color;
};

/// Those that the material's type reads.
std::vector<Parameter> parameters_of(const Material& material) {
    const Parameter color{"color", &Material::color, true}, roughness{"roughness", &Material::roughness, false};
    const Parameter specular{"specular_color", &Material::specular_color, true};
    const Parameter opacity{"opacity", &Material::opacity, false};
    switch (material.type) {
        case MaterialType::diffuse: return {color, {"transmittance", &Material::transmittance, true}, opacity};
        case MaterialType::conductor:
            return material.schlick ? std::vector{color, specular, roughness, opacity}
                                    : std::vector{specular, roughness, opacity};
        case MaterialType::dielectric:
        case MaterialType::coated_diffuse: return {color, specular, roughness, opacity};
        case MaterialType::thin_dielectric: return {color, specular, opacity};
        case MaterialType::coated_conductor: return {roughness, opacity};
        case MaterialType::principled:
        case MaterialType::metallic_roughness:
            return {color,
                    roughness,
                    {"metallic", &Material::metallic, false},
                    {"transmission", &Material::transmission, false},
                    {"coat", &Material::coat, false},
                    opacity};
        case MaterialType::mix: return {{"amount", &Material::amount, false}, opacity};
        case MaterialType::sided: return {opacity};
        case MaterialType::interface: break;
    }
    return {};
}

/// A material stores the native value to this power. Formats differ in how roughness gives the microfacet width.
float exponent_of(const Material& material, const Parameter& parameter) {
    if (parameter.member != &Material::roughness || material.roughness_scale == RoughnessScale::squared) return 1;
    return material.roughness_scale == RoughnessScale::alpha ? 2 : 4;
}

bool has_children(const Material& material) { return material.first != none; }

}  // namespace

Json material_parameters(const Scene& scene, int32_t id) {
    const Material& material = scene.materials.at(size_t(id));
    Json values = Json::object();
    for (const Parameter& parameter : parameters_of(material)) {
        const auto [value, texture] = material.*parameter.member;
        Json& entry = values[parameter.name];
        if (texture != none) continue;
        entry = parameter.is_color ? Json{value.x, value.y, value.z}
                                   : Json(std::pow(value.x, 1 / exponent_of(material, parameter)));
    }
    return values;
}

void override_material(Scene& scene, int32_t id, const Json& values, const JsonPlace& place) {
    Material material = scene.materials.at(size_t(id));
    JsonObject object{JsonValue(values, place)};
    for (const Parameter& parameter : parameters_of(material)) {
        const auto value = object.find(parameter.name);
        if (!value) continue;
        material.*parameter.member =
            parameter.is_color ? Param{to_vec3(native::read_color(*value, 1))}
                               : constant(std::pow(float(value->number(0, 1)), exponent_of(material, parameter)));
        if (parameter.member == &Material::roughness) material.anisotropic = false;
    }
    object.finish();
    scene.materials[size_t(id)] = material;
    ++scene.content_revision;
}

void replace_material(Scene& scene, int32_t id, const Json& description, const JsonPlace& place) {
    const JsonValue value(description, place);
    ImportContext context({});
    Scene& edited = context.scene = scene;
    native::TextureReader textures(context, value, {});
    auto [added, inside] =
        native::MaterialReader(edited, textures, {}).read(value, scene.material_names.at(size_t(id)));
    textures.finish();
    if (has_children(edited.materials.back())) {
        // It must follow its children in the list, so it takes a new id.
        const auto holds = [&](const Material& parent) { return parent.first == id || parent.second == id; };
        if (std::ranges::any_of(scene.materials, holds)) value.fail("a part of another material cannot get parts");
        edited.material_names[size_t(id)].clear();
    } else {
        edited.materials[size_t(id)] = edited.materials.back();
        edited.materials.pop_back();
        edited.material_names.pop_back();
        added = id;
    }
    for (Instance& instance : edited.instances) {
        if (instance.material != id) continue;
        instance.material = added;
        instance.inside = inside;
    }
    ++edited.content_revision;
    scene = std::move(edited);
}

}  // namespace restir
