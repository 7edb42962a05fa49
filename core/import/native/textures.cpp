#include "core/import/native/textures.h"

#include "core/import/native/values.h"

namespace restir::native {
namespace {

UvMap read_uv_map(JsonObject& object) {
    Vec2 scale{1, 1};
    Vec2 offset{};
    float angle = 0;
    if (const auto value = object.find("uv_scale")) scale = read_pair(*value);
    if (const auto value = object.find("uv_rotation")) angle = float(value->number()) * pi / 180;
    if (const auto value = object.find("uv_offset")) offset = read_pair(*value);
    return {Vec2{std::cos(angle), std::sin(angle)} * scale.x, Vec2{-std::sin(angle), std::cos(angle)} * scale.y,
            offset};
}

Channel read_channel(JsonObject& object, Use use) {
    const auto value = object.find("channel");
    if (value) return Channel(value->choice({"rgb", "red", "green", "blue", "alpha", "mean", "luminance"}));
    return use == Use::scalar || use == Use::opacity ? Channel::mean : Channel::rgb;
}

Wrap read_wrap(const JsonValue& value) { return Wrap(value.choice({"repeat", "clamp", "mirror", "black"})); }

}  // namespace

std::filesystem::path find_file(ImportContext& context, const JsonValue& name) {
    return context.find_file(expand_path(name.text(), name.where()), name.place().folder, name.where());
}

Param TextureReader::read(const JsonValue& value, Use use, double high) {
    if (value.json().is_string()) return named(value.text(), value, use);
    if (value.json().is_object() && !value.json().contains("blackbody")) {
        return definitions_.nested(value, [&] { return read_texture(value, use); });
    }
    if (use == Use::scalar || use == Use::opacity) return constant(float(value.number(0, high)));
    return {to_vec3(read_color(value, high))};
}

Param TextureReader::named(const std::string& name, const JsonValue& user, Use use) {
    if (const auto found = known_[name].find(use); found != known_[name].end()) return found->second;
    return known_[name][use] =
               definitions_.resolve(name, user, [&](const JsonValue& value) { return read(value, use); });
}

void TextureReader::read_image(JsonObject& object, Use use, Texture& texture) {
    const size_t index = context_.scene.textures.size();
    texture.image = context_.add_image(find_file(context_, object.at("file")));
    texture.channel = read_channel(object, use);
    if (use == Use::opacity && !object.find("channel")) alpha_if_present_.push_back(index);
    const auto encoding = object.find("encoding");
    if (encoding && encoding->json().is_number()) {
        texture.encoding = Encoding::gamma;
        texture.gamma = float(encoding->positive());
    } else if (encoding) {
        texture.encoding = Encoding(encoding->choice({"linear", "srgb"}));
    } else if (use == Use::color) {
        texture.encoding = Encoding::srgb;
        linear_if_float_.push_back(index);
    }
    if (const auto value = object.find("wrap")) {
        const bool each = value->json().is_array() && value->size(2) == 2;
        texture.wrap_s = read_wrap(each ? (*value)[0] : *value);
        texture.wrap_t = read_wrap(each ? (*value)[1] : *value);
    }
    if (const auto value = object.find("filter")) texture.nearest = value->choice({"bilinear", "nearest"}) == 1;
    texture.map = with_v_upwards(read_uv_map(object));
}

Param TextureReader::read_texture(const JsonValue& value, Use use) {
    JsonObject object(value);
    Texture texture;
    // A file alone says that it is an image.
    if (object.find("type") || !value.find("file")) {
        texture.type =
            TextureType(object.at("type").choice({"image", "checkerboard", "vertex_color", "product", "mix"}));
    }
    const auto operand = [&](std::string_view key, float fallback) {
        const auto given = object.find(key);
        return given ? read(*given, use) : constant(fallback);
    };
    switch (texture.type) {
        case TextureType::image: read_image(object, use, texture); break;
        case TextureType::checkerboard:
            texture.a = operand("a", 0.8F);
            texture.b = operand("b", 0.2F);
            texture.map = read_uv_map(object);
            break;
        case TextureType::vertex_color: texture.channel = read_channel(object, use); break;
        case TextureType::mix: texture.amount = read(object.at("amount"), Use::scalar, 1); [[fallthrough]];
        case TextureType::product: texture.a = read(object.at("a"), use); texture.b = read(object.at("b"), use);
    }
    if (texture.type == TextureType::image || texture.type == TextureType::checkerboard) {
        if (const auto set = object.find("uv_set")) texture.uv_set = uint8_t(set->integer(0, 1));
    }
    const auto scale = object.find("scale");
    object.finish();
    return {scale ? to_vec3(read_color(*scale)) : splat(1), context_.scene.add_texture(texture)};
}

void TextureReader::finish() {
    for (const std::string& name : definitions_.names()) {
        if (!known_.contains(name)) named(name, root_, Use::color);
    }
    context_.read_pending();
    Scene& scene = context_.scene;
    for (const size_t index : linear_if_float_) {
        Texture& texture = scene.textures[index];
        if (scene.images[texture.image]->type == TexelType::float32) texture.encoding = Encoding::linear;
    }
    for (const size_t index : alpha_if_present_) {
        Texture& texture = scene.textures[index];
        if (has_transparency(*scene.images[texture.image])) texture.channel = Channel::alpha;
    }
}

}  // namespace restir::native
