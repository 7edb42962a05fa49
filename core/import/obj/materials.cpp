// MTL materials: the classic keywords, read as Blender writes them, and those of the physically based extension.
#include <OpenImageIO/strutil.h>

#include "core/import/obj/obj.h"
#include "core/import/obj/statements.h"

namespace restir::obj {
namespace {

struct Map {
    std::filesystem::path file;
    Texture texture;
    float bump_scale = 1;
};

/// The statements of one material, by lower-case keyword.
struct Definition {
    std::map<std::string, Rgb, std::less<>> values;
    std::map<std::string, Map, std::less<>> maps;

    bool has(const std::string& key) const { return values.contains(key) || maps.contains("map_" + key); }
    float number(std::string_view key, float absent) const {
        const auto found = values.find(key);
        return found == values.end() ? absent : found->second.x;
    }
};

Vec2 read_option_numbers(Statements& in, float absent) {
    Vec2 value{in.number(), absent};
    if (to_number(in.peek())) value.y = in.number();
    if (to_number(in.peek())) in.word();
    return value;
}

Map read_map(Statements& in, const std::filesystem::path& folder, ImportContext& context) {
    Map map;
    Vec2 scale{1, 1}, offset{};
    while (in.peek().starts_with('-')) {
        const std::string option(in.word());
        if (option == "-s") {
            scale = read_option_numbers(in, 1);
        } else if (option == "-o") {
            offset = read_option_numbers(in, 0);
        } else if (option == "-bm") {
            map.bump_scale = in.number();
        } else if (option == "-clamp") {
            map.texture.wrap_s = map.texture.wrap_t = in.word() == "on" ? Wrap::clamp : Wrap::repeat;
        } else if (option == "-imfchan") {
            const size_t channel = std::string_view("rgbm").find(in.word());
            map.texture.channel = channel < 4 ? Channel(size_t(Channel::red) + channel) : Channel::luminance;
        } else if (option == "-mm" || option == "-t") {
            const Vec2 value = read_option_numbers(in, option == "-mm" ? 1 : 0);
            if (value.x != 0 || value.y != (option == "-mm" ? 1.0F : 0.0F)) {
                context.unsupported(in.place(), "texture option " + option, "the plain texture");
            }
        } else {
            in.word();  // -blendu, -blendv, -boost, -cc, -texres and -type only steer a viewer's filtering
        }
    }
    map.texture.map = {{scale.x, 0}, {0, -scale.y}, {offset.x, 1 - offset.y}};
    map.file = context.find_file(in.name(), folder, in.place());
    return map;
}

void read_statement(std::string keyword, Statements& in, const std::filesystem::path& folder, Definition& definition,
                    ImportContext& context) {
    static const std::set<std::string> values = {"kd", "ks", "ke", "tf", "ns",  "ni",   "d",
                                                 "tr", "pr", "pm", "pc", "pcr", "illum"};
    static const std::set<std::string> maps = {"map_kd", "map_ks", "map_ke", "map_ns",   "map_d",
                                               "map_pr", "map_pm", "norm",   "map_bump", "map_refl"};
    if (keyword == "bump") keyword = "map_bump";
    if (maps.contains(keyword)) {
        definition.maps[keyword] = read_map(in, folder, context);
    } else if (keyword == "disp") {
        context.unsupported(in.place(), "displacement map", "an undisplaced surface");
    } else if (values.contains(keyword)) {
        if (in.peek() == "spectral" || in.peek() == "xyz" || in.peek() == "-halo") {
            return context.unsupported(in.place(), fmt::format("'{} {}'", keyword, in.peek()), "its default");
        }
        const float first = in.number();
        const Rgb value = in.peek().empty() ? splat(first) : Rgb{first, in.number(), in.number()};
        if (max_component(-value) > 0) throw InputError("{}: '{}' cannot be negative", in.place(), keyword);
        definition.values[keyword] = value;
    }
}

class Builder {
public:
    Builder(const Definition& definition, ImportContext& context) : definition_(definition), context_(context) {}

    Appearance build(const std::string& name) {
        Material material = surface();
        material.relief = relief();
        if (material.type != MaterialType::dielectric) {
            material.opacity = constant(saturate(definition_.number("d", 1 - definition_.number("tr", 0))));
            if (definition_.maps.contains("map_d")) material.opacity.texture = texture("map_d", Use::opacity);
        }
        Appearance appearance{context_.scene.add_material(material, name)};
        appearance.emission.radiance = param("ke", 0, Use::color);
        return appearance;
    }

private:
    enum class Use : uint8_t { color, number, opacity, normal };

    Material surface() {
        Material material;
        const float model = definition_.number("illum", 2);
        const bool physical = definition_.has("pr") || definition_.has("pm");
        const float ior = definition_.number("ni", 0);
        if (ior > 1) material.ior = ior;
        if (!physical && (model == 6 || model == 7)) {
            material.type = MaterialType::dielectric;
            material.color = reflectance("tf", 1);
            return material;
        }
        if (!physical && (model == 5 || model == 8)) {
            material.type = MaterialType::conductor;
            material.schlick = true;
            material.color = reflectance("ks", 1);
            return material;
        }
        material.color = reflectance("kd", 0.8F);
        // Ks 0.5 is the reflectance that the index of refraction implies.
        Param specular = param("ks", physical ? 0.5F : 0, Use::color);
        if (!physical && (model < 2 || is_black(specular.value))) return material;
        specular.value *= 2;
        material.type = MaterialType::metallic_roughness;
        material.roughness_scale = RoughnessScale::squared;
        material.specular_color = specular;
        material.metallic = reflectance(definition_.maps.contains("map_refl") ? "refl" : "pm", 0, Use::number);
        // A Phong exponent n is about as wide as α² = 2/(n + 2) (Walter et al. 2007).
        const float from_exponent = std::pow(2 / (definition_.number("ns", 30) + 2), 0.25F);
        material.roughness = reflectance("pr", from_exponent, Use::number);
        if (definition_.maps.contains("map_ns") && !definition_.has("pr")) {
            material.roughness = param("ns", 0, Use::number);
        }
        material.coat = reflectance("pc", 0, Use::number);
        material.coat_roughness = reflectance("pcr", 0, Use::number);
        return material;
    }

    /// A map stands in place of the constant.
    Param param(const std::string& key, float absent, Use use) {
        if (definition_.maps.contains("map_" + key)) return {splat(1), texture("map_" + key, use)};
        const auto found = definition_.values.find(key);
        return found == definition_.values.end() ? constant(absent) : Param{found->second};
    }

    Param reflectance(const std::string& key, float absent, Use use = Use::color) {
        const Param found = param(key, absent, use);
        return {saturate(found.value), found.texture};
    }

    Relief relief() {
        const std::string key = definition_.maps.contains("norm") ? "norm" : "map_bump";
        if (!definition_.maps.contains(key)) return {};
        const Map& map = definition_.maps.at(key);
        Relief relief;
        // Exporters name normal maps under `map_Bump` too. Unlike heights, they are not grey.
        if (key == "norm" || !is_grey(image(map))) {
            relief.type = Relief::Type::normal_map;
            relief.map = {splat(1), texture(key, Use::normal)};
            relief.scale = {map.bump_scale, map.bump_scale};
        } else {
            relief.type = Relief::Type::bump;
            relief.map = {splat(map.bump_scale * default_bump_height), texture(key, Use::number)};
        }
        return relief;
    }

    static bool is_grey(const Bitmap& bitmap) {
        if (bitmap.channels < 3) return true;
        const size_t stride = bitmap.bytes.size() / (size_t(bitmap.width) * bitmap.height);
        const size_t size = stride / bitmap.channels;
        for (size_t at = 0; at < bitmap.bytes.size(); at += stride) {
            if (!std::equal(&bitmap.bytes[at], &bitmap.bytes[at + 2 * size], &bitmap.bytes[at + size])) return false;
        }
        return true;
    }

    const Bitmap& image(const Map& map) { return *context_.scene.images[context_.add_image(map.file)]; }

    int32_t texture(const std::string& key, Use use) {
        const Map& map = definition_.maps.at(key);
        const Bitmap& bitmap = image(map);
        Texture texture = map.texture;
        texture.image = context_.add_image(map.file);
        if (use == Use::color && bitmap.type != TexelType::float32) texture.encoding = Encoding::srgb;
        if (texture.channel == Channel::rgb && use == Use::number) texture.channel = Channel::luminance;
        if (texture.channel == Channel::rgb && use == Use::opacity) {
            texture.channel = has_varying_alpha(bitmap) ? Channel::alpha : Channel::luminance;
        }
        return context_.scene.add_texture(texture);
    }

    static bool has_varying_alpha(const Bitmap& bitmap) {
        if (bitmap.channels % 2 != 0) return false;
        const size_t stride = bitmap.bytes.size() / (size_t(bitmap.width) * bitmap.height);
        const size_t size = stride / bitmap.channels;
        const uint8_t* const first = &bitmap.bytes[stride - size];
        for (size_t at = stride - size; at < bitmap.bytes.size(); at += stride) {
            if (!std::equal(first, first + size, &bitmap.bytes[at])) return true;
        }
        return false;
    }

    /// MTL gives heights no unit. White stands this many scene units above black, times `-bm`.
    static constexpr float default_bump_height = 0.01F;

    const Definition& definition_;
    ImportContext& context_;
};

}  // namespace

void read_materials(const std::filesystem::path& file, std::map<std::string, Appearance>& wanted,
                    ImportContext& context) {
    std::map<std::string, Definition> definitions;
    Definition* current = nullptr;
    Statements in(file);
    for (std::string_view word = in.next(); !word.empty(); word = in.next()) {
        const std::string keyword = OIIO::Strutil::lower(word);
        if (keyword == "newmtl") {
            const std::string name = in.name();
            current = wanted.contains(name) ? &(definitions[name] = {}) : nullptr;
        } else if (current != nullptr) {
            read_statement(keyword, in, file.parent_path(), *current, context);
        }
    }
    for (const auto& [name, definition] : definitions) {
        for (const auto& [key, map] : definition.maps) context.add_image(map.file);
    }
    context.read_pending();
    for (const auto& [name, definition] : definitions) wanted[name] = Builder(definition, context).build(name);
}

}  // namespace restir::obj
