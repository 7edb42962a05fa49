#include "core/import/native/materials.h"

#include "core/import/native/values.h"
#include "core/import/spectrum.h"

namespace restir::native {
namespace {

/// The keys of one material.
class Fields {
public:
    Fields(JsonObject& object, TextureReader& textures, Material& material)
        : object_(object), textures_(textures), material_(material) {}

    /// All but the children of `mix` and `sided`, and the medium inside.
    void read() {
        Material& m = material_;
        switch (m.type) {
            case MaterialType::diffuse:
                color("color", m.color);
                color("transmittance", m.transmittance);
                break;
            case MaterialType::conductor:
                microfacets();
                m.schlick = color("color", m.color);
                color("specular_color", m.specular_color);
                if (!m.schlick) metal();
                break;
            case MaterialType::dielectric: microfacets(); [[fallthrough]];
            case MaterialType::thin_dielectric:
                m.color = constant(1);
                color("color", m.color);
                color("specular_color", m.specular_color);
                ior();
                break;
            case MaterialType::coated_diffuse:
                color("color", m.color);
                color("specular_color", m.specular_color);
                flag("saturating", m.saturating);
                coat();
                break;
            case MaterialType::coated_conductor:
                metal();
                coat();
                fraction("coat_roughness", m.coat_roughness);
                break;
            case MaterialType::principled: principled(); break;
            case MaterialType::metallic_roughness: metallic_roughness(); break;
            case MaterialType::mix:
                m.amount = constant(0.5F);
                fraction("amount", m.amount);
                break;
            case MaterialType::sided: break;
            case MaterialType::interface: return;
        }
        surface();
    }

private:
    bool param(std::string_view key, Param& target, Use use, double high) {
        const auto value = object_.find(key);
        if (value) target = textures_.read(*value, use, high);
        return value.has_value();
    }
    bool color(std::string_view key, Param& target) { return param(key, target, Use::color, 1); }
    bool fraction(std::string_view key, Param& target) { return param(key, target, Use::scalar, 1); }
    void flag(std::string_view key, bool& target) {
        if (const auto value = object_.find(key)) target = value->boolean();
    }

    void ior() {
        const auto value = object_.find("ior");
        if (!value) return;
        material_.ior = value->json().is_string() ? named_ior(value->text(), value->where()) : float(value->positive());
    }

    void microfacets() {
        Material& m = material_;
        const bool as_alpha = object_.find("alpha").has_value();
        if (as_alpha && object_.find("roughness")) object_.value().fail("give 'roughness' or 'alpha', not both");
        m.roughness_scale = as_alpha ? RoughnessScale::alpha : RoughnessScale::squared;
        fraction(as_alpha ? "alpha" : "roughness", m.roughness);
        m.anisotropic = fraction(as_alpha ? "alpha_v" : "roughness_v", m.roughness_v);
        if (const auto value = object_.find("distribution"))
            m.distribution = Distribution(value->choice({"ggx", "beckmann"}));
        flag("separable_masking", m.separable_masking);
    }

    void metal() {
        if (const auto name = object_.find("metal")) {
            const ComplexIor index = named_conductor(name->text(), name->where());
            material_.eta = {index.eta};
            material_.k = {index.k};
        } else if (param("eta", material_.eta, Use::color, JsonValue::largest)) {
            material_.k = textures_.read(object_.at("k"), Use::color);
        }
    }

    void coat() {
        microfacets();
        ior();
        if (const auto value = object_.find("thickness")) material_.thickness = float(value->number(0));
    }

    void layered_base() {
        Material& m = material_;
        m.roughness_scale = RoughnessScale::squared;
        m.roughness = constant(0.5F);
        color("color", m.color);
        fraction("roughness", m.roughness);
        fraction("metallic", m.metallic);
        fraction("transmission", m.transmission);
        fraction("coat", m.coat);
        fraction("coat_roughness", m.coat_roughness);
        ior();
    }

    void principled() {
        Material& m = material_;
        layered_base();
        m.separable_masking = true;
        fraction("specular_tint", m.specular_tint);
        fraction("anisotropy", m.anisotropy);
        fraction("sheen", m.sheen);
        fraction("sheen_tint", m.sheen_tint);
        fraction("flatness", m.flatness);
    }

    void metallic_roughness() {
        layered_base();
        fraction("specular", material_.specular);
        color("specular_color", material_.specular_color);
        flag("thin", material_.thin);
        normal_map("coat_normal_map", material_.coat_relief);
    }

    void normal_map(const std::string& key, Relief& relief) {
        if (!param(key, relief.map, Use::normal, 1)) return;
        relief.type = Relief::Type::normal_map;
        if (const auto value = object_.find(key + "_scale")) relief.scale = read_pair(*value);
    }

    void surface() {
        Material& m = material_;
        normal_map("normal_map", m.relief);
        if (const auto value = object_.find("bump")) {
            if (m.relief.type != Relief::Type::flat) value->fail("give 'bump' or 'normal_map', not both");
            m.relief = {.type = Relief::Type::bump, .map = textures_.read(*value, Use::scalar)};
        }
        param("opacity", m.opacity, Use::opacity, 1);
        if (const auto value = object_.find("opacity_cutoff")) m.opacity_cutoff = float(value->number(0, 1));
        if (const auto value = object_.find("back_face")) m.back = BackFace(value->choice({"same", "black", "culled"}));
    }

    JsonObject& object_;
    TextureReader& textures_;
    Material& material_;
};

/// The medium inside a material that light can enter.
int32_t read_interior(Scene& scene, JsonObject& object, const Material& material) {
    const bool refracts = material.type == MaterialType::dielectric ||
                          (material.type == MaterialType::metallic_roughness && !material.thin);
    if (!refracts && material.type != MaterialType::interface) return none;
    Medium medium{.nested = refracts, .ior = refracts ? material.ior : 1};
    if (const auto value = object.find("absorption")) medium.absorption = to_vec3(read_color(*value));
    if (const auto value = refracts ? object.find("nested") : std::nullopt) medium.nested = value->boolean();
    if (const auto value = medium.nested ? object.find("priority") : std::nullopt) {
        medium.priority = int(value->integer(-1000, 1000));
    }
    if (!medium.nested && is_black(medium.absorption)) return none;
    scene.media.push_back(medium);
    return int32_t(scene.media.size()) - 1;
}

}  // namespace

MaterialReader::MaterialReader(Scene& scene, TextureReader& textures, const std::optional<JsonValue>& table)
    : scene_(scene), textures_(textures), definitions_(table, "material") {
    if (!table) return;
    for (const std::string& name : definitions_.names()) named(name, *table);
}

Substance MaterialReader::named(const std::string& name, const JsonValue& user) {
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
    return known_[name] = definitions_.resolve(name, user, [&](const JsonValue& value) { return read(value, name); });
}

Substance MaterialReader::read(const JsonValue& value, const std::string& name) {
    if (value.json().is_string()) return named(value.text(), value);
    static const std::vector<std::string> type_names = {
        "diffuse",    "conductor",          "dielectric", "thin_dielectric", "coated_diffuse", "coated_conductor",
        "principled", "metallic_roughness", "mix",        "sided",           "interface"};
    JsonObject object(value);
    Material material;
    if (const auto type = object.find("type")) material.type = MaterialType(type->choice(type_names));
    Fields(object, textures_, material).read();
    int32_t inside = read_interior(scene_, object, material);
    if (material.type == MaterialType::mix || material.type == MaterialType::sided) {
        const bool is_mix = material.type == MaterialType::mix;
        const auto child = [&](const char* key) {
            return definitions_.nested(value, [&] { return read(object.at(key)); });
        };
        const Substance first = child(is_mix ? "first" : "front");
        const Substance second = child(is_mix ? "second" : "back");
        material.first = first.material;
        material.second = second.material;
        inside = first.inside != none ? first.inside : second.inside;
    }
    object.finish();
    return {scene_.add_material(material, name), inside};
}

Substance MaterialReader::fallback() {
    if (!fallback_) fallback_ = {scene_.add_material({}), none};
    return *fallback_;
}

int32_t read_medium(Scene& scene, const JsonValue& value) {
    if (value.json().is_null()) return none;
    JsonObject object(value);
    const Rgb absorption = to_vec3(read_color(object.at("absorption")));
    object.finish();
    const auto same = std::ranges::find_if(
        scene.media, [&](const Medium& medium) { return !medium.nested && medium.absorption == absorption; });
    const auto index = int32_t(same - scene.media.begin());
    if (same == scene.media.end()) scene.media.push_back({.absorption = absorption});
    return index;
}

}  // namespace restir::native
