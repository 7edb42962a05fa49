// Colours, spectra and textures.
#include "core/import/mitsuba/importer.h"
#include "core/import/numbers.h"

namespace restir::mitsuba {
namespace {

Rgb to_rgb(const Spectrum& spectrum, Quantity quantity) {
    if (quantity == Quantity::emission) return emission_rgb(spectrum);
    return quantity == Quantity::reflectance ? saturate(reflectance_rgb(spectrum)) : reflectance_rgb(spectrum);
}

/// Mitsuba 0.6 has a mode for each axis, and two more names.
Wrap wrap_mode(Object& object, std::string_view axis) {
    constexpr std::array modes = {Wrap::repeat, Wrap::mirror, Wrap::clamp, Wrap::black, Wrap::black};
    const bool has_both = object.has("wrap_mode");
    return modes[object.choice(object.has(axis) || !has_both ? axis : "wrap_mode",
                               {"repeat", "mirror", "clamp", "zero", "black"})];
}

}  // namespace

Param Importer::param(Object& object, std::string_view name, float absent, Quantity quantity) {
    const Property* const property = object.find(name);
    if (property == nullptr) return constant(absent);
    Param result;
    if (const auto* number = std::get_if<double>(&property->value)) {
        result = constant(float(*number));
    } else if (const auto* rgb = std::get_if<RgbValue>(&property->value)) {
        result = {rgb->rgb};
    } else if (const auto* flat = std::get_if<FlatSpectrum>(&property->value)) {
        result = constant(flat->value);
        if (quantity == Quantity::emission) {
            result.value *= emission_rgb({{360, 1}, {830, 1}});
            note_change(object, "a light's <spectrum> of one number is the equal-energy white, which is reddish");
        }
    } else if (const auto* spectrum = std::get_if<Spectrum>(&property->value)) {
        result = {to_rgb(*spectrum, quantity)};
    } else if (const auto* child = std::get_if<Object*>(&property->value); child && (*child)->kind == "texture") {
        result = texture(**child, quantity);
    } else if (child != nullptr && (*child)->type == "constvolume") {
        result = once(textures_, {*child, quantity}, **child, [&] { return param(**child, "value", 1, quantity); });
    } else {
        reject_value(*property, "a <float>, <rgb>, <spectrum> or <texture>");
    }
    if (quantity == Quantity::scalar && result.value != splat(result.value.x)) result.value = splat(mean(result.value));
    if (!is_finite(result.value)) reject_value(*property, "finite");
    if (quantity != Quantity::scalar && max_component(-result.value) > 0) reject_value(*property, "at least 0");
    if (quantity == Quantity::reflectance && result.texture == none && max_component(result.value) > 1) {
        context_.unsupported(property->place, "reflectance above 1", "1");
        result.value = saturate(result.value);
    }
    return result;
}

Rgb Importer::color(Object& object, std::string_view name, float absent, Quantity quantity) {
    const Param value = param(object, name, absent, quantity);
    if (value.texture == none) return value.value;
    context_.unsupported(object.place_of(name), fmt::format("texture for the '{}' of {}", name, object.title()),
                         "a constant");
    return splat(absent);
}

Param Importer::texture(Object& object, Quantity quantity) {
    return once(textures_, {&object, quantity}, object, [&] { return convert_texture(object, quantity); });
}

Param Importer::convert_texture(Object& object, Quantity quantity) {
    const std::string& type = object.type;
    Param result;
    if (type == "bitmap") {
        result = bitmap(object, quantity);
    } else if (type == "checkerboard") {
        const UvMap map = uv_map(object);                   // its unit square holds two checks each way
        const bool swapped = quantity == Quantity::scalar;  // Mitsuba's checks trade places when read as a number
        if (swapped) note_change(object, "a checkerboard's colours trade places where it gives a number");
        const Param first = param(object, "color0", 0.4F, quantity);
        const Param second = param(object, "color1", 0.2F, quantity);
        result = {splat(1), scene_.add_texture({.type = TextureType::checkerboard,
                                                .map = {map.u_axis * 2, map.v_axis * 2, map.offset * 2},
                                                .a = swapped ? second : first,
                                                .b = swapped ? first : second})};
    } else if (type == "scale") {
        const Rgb factor = color(object, "scale", 1, Quantity::coefficient);
        Object* const nested = object.child("texture");
        result = nested != nullptr ? texture(*nested, quantity) : param(object, "value", 1, quantity);
        result.value *= factor;
    } else if (type == "srgb" || type == "d65") {
        object.ignore({"unbounded"});
        result = param(object, "color", 1, quantity);
        result.value *= float(object.number("scale", 1, 0));
    } else if (type == "uniform" || type == "blackbody" || type == "regular" || type == "irregular") {
        result = spectrum_plugin(object, quantity);
    } else {
        refuse_type(
            object, {"bitmap", "checkerboard", "scale", "srgb", "d65", "uniform", "blackbody", "regular"},
            {"mesh_attribute", "volume", "rawconstant", "gridtexture", "vertexcolors", "wireframe", "curvature"},
            "grey");
        return constant(0.5F);
    }
    object.reject_unread();
    return result;
}

Param Importer::spectrum_plugin(Object& object, Quantity quantity) {
    const double low = object.number("wavelength_min", 360, 0);
    const double high = object.number("wavelength_max", 830, low);
    if (object.type == "uniform") return constant(float(object.number("value", 1)));
    if (object.type == "blackbody") {
        object.require("temperature");
        Spectrum spectrum = blackbody(object.positive("temperature", 0));
        std::erase_if(spectrum,
                      [&](SpectrumSample sample) { return sample.nanometres < low || sample.nanometres > high; });
        return {to_rgb(spectrum, quantity)};
    }
    const auto list = [&](std::string_view name) {
        return parse_numbers(object.text(name, ""), object.place_of(name));
    };
    const std::vector<double> values = list("values");
    const std::vector<double> wavelengths = list("wavelengths");
    if (object.type == "irregular" && wavelengths.size() != values.size()) {
        throw InputError("{}: {} wavelengths, but {} values", object.place, wavelengths.size(), values.size());
    }
    std::vector<double> pairs;
    for (size_t i = 0; i < values.size(); ++i) {
        const double evenly_spaced = std::lerp(low, high, double(i) / double(values.size() - 1));
        pairs.insert(pairs.end(), {object.type == "irregular" ? wavelengths[i] : evenly_spaced, values[i]});
    }
    return {to_rgb(spectrum_from_pairs(pairs, object.place), quantity)};
}

UvMap Importer::uv_map(Object& object) {
    if (object.before_version_2 && !object.has("to_uv")) {
        const double both = object.number("uvscale", 1);
        const Vec2 scale{float(object.number("uscale", both)), float(object.number("vscale", both))};
        const Vec2 offset{float(object.number("uoffset", 0)), float(object.number("voffset", 0))};
        const Vec2 scaled{offset.x * scale.x, offset.y * scale.y};
        if (scaled.x != offset.x || scaled.y != offset.y) note_change(object, "a texture's offset is scaled too");
        return {{scale.x, 0}, {0, scale.y}, scaled};
    }
    const Affine map = to_affine(object.transform("to_uv"));
    return {{map.x.x, map.x.y}, {map.y.x, map.y.y}, {map.origin.x, map.origin.y}};
}

Param Importer::bitmap(Object& object, Quantity quantity) {
    Texture texture;
    texture.map = uv_map(object);
    texture.nearest = object.choice("filter_type", {"bilinear", "nearest", "trilinear", "ewa"}) == 1;
    texture.wrap_s = wrap_mode(object, "wrap_mode_u");
    texture.wrap_t = wrap_mode(object, "wrap_mode_v");
    if (quantity == Quantity::scalar) texture.channel = Channel::luminance;
    if (const size_t channel = object.choice("channel", {"", "r", "g", "b", "a"}); channel > 0) {
        texture.channel = Channel(channel);
    }
    object.ignore({"accel", "format", "max_anisotropy", "cache"});
    return {splat(1), add_image_texture(object, texture, object.flag("raw", false))};
}

int32_t Importer::add_image_texture(Object& object, Texture texture, bool raw) {
    texture.image = context_.add_image(file_of(object));
    const double gamma = object.before_version_2 ? object.number("gamma", 0, -1) : 0;
    if (gamma < 0) texture.encoding = Encoding::srgb;
    if (gamma > 0 && gamma != 1) {
        texture.encoding = Encoding::gamma;
        texture.gamma = float(gamma);
    }
    const int32_t index = scene_.add_texture(texture);
    if (!raw && gamma == 0) srgb_unless_float_.push_back(index);
    return index;
}

}  // namespace restir::mitsuba
