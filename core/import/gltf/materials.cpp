#include "core/import/gltf/materials.h"

namespace restir::gltf {
namespace {

/// Stands in for a member that is left out, all of whose own members take their defaults.
JsonValue or_empty(const std::optional<JsonValue>& value) {
    static const Json empty = Json::object();
    return value ? *value : JsonValue(empty, {});
}

Wrap read_wrap(const JsonValue& sampler, std::string_view key) {
    switch (count_or(sampler, key, 10497)) {
        case 10497: return Wrap::repeat;
        case 33071: return Wrap::clamp;
        case 33648: return Wrap::mirror;
        default: sampler.at(key).expected("10497, 33071 or 33648");
    }
}

UvMap read_uv_map(const JsonValue& transform) {
    const auto pair = [&](std::string_view key, double fallback) {
        const auto value = transform.find(key);
        const Eigen::Vector2d numbers = value ? value->numbers<2>() : Eigen::Vector2d::Constant(fallback);
        return Vec2{float(numbers.x()), float(numbers.y())};
    };
    const auto angle = float(number_or(transform, "rotation", 0));
    const Vec2 scale = pair("scale", 1);
    return {Vec2{std::cos(angle), -std::sin(angle)} * scale.x, Vec2{std::sin(angle), std::cos(angle)} * scale.y,
            pair("offset", 0)};
}

}  // namespace

int32_t Materials::texture(const JsonValue& object, const std::string& key, Channel channel, Encoding encoding) {
    const auto reference = object.find(key);
    if (!reference) return none;
    const JsonValue description = document_.item("textures", reference->at("index"));
    const auto webp = extension(description, "EXT_texture_webp");
    const JsonValue source = (webp && !description.find("source") ? *webp : description).at("source");
    const auto sampler_index = description.find("sampler");
    const JsonValue sampler = sampler_index ? document_.item("samplers", *sampler_index) : or_empty({});
    const JsonValue transform = or_empty(extension(*reference, "KHR_texture_transform"));
    const size_t uv_set = count_or(transform, "texCoord", count_or(*reference, "texCoord", 0));
    if (uv_set > 1)
        document_.context.unsupported(reference->where(), "a third set of texture coordinates", "the first");
    constexpr size_t nearest = 9728;
    return scene_.add_texture({.channel = channel,
                               .encoding = encoding,
                               .wrap_s = read_wrap(sampler, "wrapS"),
                               .wrap_t = read_wrap(sampler, "wrapT"),
                               .nearest = count_or(sampler, "magFilter", 0) == nearest,
                               .uv_set = uint8_t(uv_set == 1),
                               .image = document_.image(source),
                               .map = read_uv_map(transform)});
}

Param Materials::scalar(const JsonValue& object, const std::string& name, double fallback, Channel channel) {
    const auto factor = float(number_or(object, name + "Factor", fallback, 0));
    const std::string key = name == "metallic" || name == "roughness" ? "metallicRoughnessTexture" : name + "Texture";
    return {splat(factor), factor == 0 ? none : texture(object, key, channel, Encoding::linear)};
}

Param Materials::color(const JsonValue& object, const std::string& name, float fallback) {
    const auto given = object.find(name + "Factor");
    Rgb factor = splat(fallback);
    if (given) factor = to_vec3(name == "baseColor" ? Vector(given->numbers<4>(0).head<3>()) : given->numbers<3>(0));
    return {factor, is_black(factor) ? none : texture(object, name + "Texture", Channel::rgb, Encoding::srgb)};
}

Relief Materials::normal_map(const JsonValue& object, const std::string& key) {
    const int32_t map = texture(object, key, Channel::rgb, Encoding::linear);
    if (map == none) return {};
    const auto scale = float(number_or(object.at(key), "scale", 1));
    return {.type = Relief::Type::normal_map, .gltf_frame = true, .scale = {scale, scale}, .map = {splat(1), map}};
}

void Materials::read_color(const JsonValue& description, bool vertex_colors, Material& material) {
    const auto tinted = [&](const Param& value, Channel channel) -> Param {
        if (!vertex_colors) return value;
        const Param tint{splat(1), scene_.add_texture({.type = TextureType::vertex_color, .channel = channel})};
        if (value.texture == none) return {value.value, tint.texture};
        return {value.value,
                scene_.add_texture({.type = TextureType::product, .a = {splat(1), value.texture}, .b = tint})};
    };
    const JsonValue base = or_empty(description.find("pbrMetallicRoughness"));
    material.color = tinted(color(base, "baseColor", 1), Channel::rgb);

    const auto mode = description.find("alphaMode");
    if (!mode || mode->choice({"OPAQUE", "MASK", "BLEND"}) == 0) return;
    const auto factor = base.find("baseColorFactor");
    const Param alpha{splat(factor ? float(factor->number_at(3, 0)) : 1),
                      texture(base, "baseColorTexture", Channel::alpha, Encoding::linear)};
    material.opacity = tinted(alpha, Channel::alpha);
    if (mode->text() == "MASK") material.opacity_cutoff = float(number_or(description, "alphaCutoff", 0.5, 0));
}

void Materials::read_layers(const JsonValue& description, Material& material) {
    const JsonValue base = or_empty(description.find("pbrMetallicRoughness"));
    material.metallic = scalar(base, "metallic", 1, Channel::blue);
    material.roughness = scalar(base, "roughness", 1, Channel::green);
    material.relief = normal_map(description, "normalTexture");
    if (const auto layer = extension(description, "KHR_materials_ior")) {
        // An index of 0 is the specification's way to ask for a Fresnel term of 1.
        const double ior = number_or(*layer, "ior", 1.5, 0);
        material.ior = ior == 0 ? 1e4F : float(ior);
    }
    if (const auto layer = extension(description, "KHR_materials_specular")) {
        material.specular = scalar(*layer, "specular", 1, Channel::alpha);
        material.specular_color = color(*layer, "specularColor", 1);
    }
    if (const auto layer = extension(description, "KHR_materials_transmission")) {
        material.transmission = scalar(*layer, "transmission", 0, Channel::red);
    }
    if (const auto layer = extension(description, "KHR_materials_clearcoat")) {
        material.coat = scalar(*layer, "clearcoat", 0, Channel::red);
        material.coat_roughness = scalar(*layer, "clearcoatRoughness", 0, Channel::green);
        material.coat_relief = normal_map(*layer, "clearcoatNormalTexture");
    }
}

int32_t Materials::read_volume(const JsonValue& description, Material& material) {
    const auto volume = extension(description, "KHR_materials_volume");
    // The thickness only says that there is a volume: rays measure the real one.
    if (!volume || number_or(*volume, "thicknessFactor", 0, 0) == 0 || is_black(material.transmission.value))
        return none;
    material.thin = false;
    material.back = BackFace::same;
    Medium medium{.nested = true, .ior = material.ior};
    const auto left = volume->find("attenuationColor");
    const auto distance = volume->find("attenuationDistance");
    if (left && distance) {
        const Vector absorption = -left->numbers<3>(0, 1).array().max(1e-30).log() / distance->positive();
        medium.absorption = to_vec3(absorption.cwiseMin(far_away));
    }
    scene_.media.push_back(medium);
    return int32_t(scene_.media.size()) - 1;
}

void Materials::refuse_other_layers(const JsonValue& description) {
    // Each extension, and the member whose being absent or zero turns it off.
    static constexpr std::array<std::pair<const char*, const char*>, 7> layers = {{
        {"KHR_materials_sheen", "sheenColorFactor"},
        {"KHR_materials_iridescence", "iridescenceFactor"},
        {"KHR_materials_anisotropy", "anisotropyStrength"},
        {"KHR_materials_dispersion", "dispersion"},
        {"KHR_materials_diffuse_transmission", "diffuseTransmissionFactor"},
        {"KHR_materials_volume_scatter", nullptr},
        {"KHR_materials_pbrSpecularGlossiness", nullptr},
    }};
    for (const auto& [name, key] : layers) {
        const auto layer = extension(description, name);
        if (!layer) continue;
        if (key != nullptr) {
            const auto strength = layer->find(key);
            if (!strength || strength->json() == 0 || strength->json() == Json{0, 0, 0}) continue;
        }
        document_.context.unsupported(description.where(), name, "the material without it");
    }
}

Instance Materials::read(const JsonValue& description, bool vertex_colors) {
    const auto double_sided = description.find("doubleSided");
    Instance surface;
    surface.emission.two_sided = double_sided && double_sided->boolean();
    Material material{.type = MaterialType::metallic_roughness,
                      .back = surface.emission.two_sided ? BackFace::same : BackFace::culled,
                      .roughness_scale = RoughnessScale::squared};
    read_color(description, vertex_colors, material);
    if (extension(description, "KHR_materials_unlit")) {
        material.type = MaterialType::diffuse;
        surface.emission.radiance = std::exchange(material.color, {});
        surface.emission.camera_only = true;
    } else {
        read_layers(description, material);
        refuse_other_layers(description);
        surface.inside = read_volume(description, material);
        surface.emission.radiance = color(description, "emissive", 0);
        const JsonValue strength = or_empty(extension(description, "KHR_materials_emissive_strength"));
        surface.emission.radiance.value *= float(number_or(strength, "emissiveStrength", 1, 0));
    }
    surface.material = scene_.add_material(material, name_of(description));
    return surface;
}

const Instance& Materials::surface(const JsonValue& primitive) {
    const auto index = primitive.find("material");
    const JsonValue description = index ? document_.item("materials", *index) : or_empty({});
    const std::pair key{&description.json(), primitive.at("attributes").find("COLOR_0").has_value()};
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    return known_[key] = read(description, key.second);
}

}  // namespace restir::gltf
