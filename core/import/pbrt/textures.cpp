#include "core/import/pbrt/textures.h"

#include "core/import/numbers.h"
#include "core/import/pbrt/primaries.h"

namespace restir::pbrt {

void Textures::define(const std::string& name, const std::string& type, Statement statement) {
    if (type != "float" && type != "spectrum") {
        statement.place.fail(unknown_name("texture type", type, {"float", "spectrum"}));
    }
    statement.check_kind("texture", {"imagemap", "constant", "scale", "mix", "checkerboard", "bilerp", "directionmix",
                                     "dots", "fbm", "marble", "ptex", "windy", "wrinkled"});
    (type == "float" ? scalars_ : colors_).define(name, std::move(statement));
}

Param Textures::scalar(const Parameter& parameter) {
    if (parameter.sized(1).type == "float") return constant(parameter.reals[0]);
    return scalars_.get(parameter.strings[0], parameter.place, [&](Statement& texture) { return read(texture, true); });
}

std::optional<Param> Textures::find_scalar(Statement& statement, std::string_view name) {
    const Parameter* parameter = statement.find(name, {"float", "texture"});
    if (parameter == nullptr) return {};
    return scalar(*parameter);
}

std::optional<Param> Textures::find_color(Statement& statement, std::string_view name, Role role) {
    const Parameter* parameter = statement.find(name, {"rgb", "spectrum", "blackbody", "texture"});
    if (parameter == nullptr) return {};
    if (parameter->type != "texture") return Param{source_.color(*parameter, role)};
    Param value = colors_.get(parameter->sized(1).strings[0], parameter->place,
                              [&](Statement& texture) { return read(texture, false); });
    if (role == Role::reflectance && value.texture == none) value.value = saturate(value.value);
    return value;
}

Param Textures::product(const Param& a, const Param& b) {
    if (a.texture == none || b.texture == none) return {a.value * b.value, std::max(a.texture, b.texture)};
    return {splat(1), source_.context.scene.add_texture({.type = TextureType::product, .a = a, .b = b})};
}

Param Textures::read(Statement& statement, bool is_scalar) {
    const auto operand = [&](std::string_view name, float fallback) {
        return is_scalar ? scalar(statement, name, fallback) : color(statement, name, fallback, Role::unbounded);
    };
    const auto pair = [&](TextureType type, float first, float second) {
        return Texture{.type = type, .a = operand("tex1", first), .b = operand("tex2", second)};
    };
    Scene& scene = source_.context.scene;
    Param result;
    if (statement.kind == "constant") {
        result = operand("value", 1);
    } else if (statement.kind == "scale") {
        const Param texture = operand("tex", 1);
        result = product(texture, scalar(statement, "scale", 1));
    } else if (statement.kind == "mix") {
        Texture texture = pair(TextureType::mix, 0, 1);
        texture.amount = scalar(statement, "amount", 0.5F);
        result = {splat(1), scene.add_texture(texture)};
    } else if (statement.kind == "checkerboard" && statement.integer("dimension", 2, 2, 3) == 2) {
        Texture texture = pair(TextureType::checkerboard, 1, 0);
        texture.map = read_mapping(statement);
        result = {splat(1), scene.add_texture(texture)};
    } else if (statement.kind == "imagemap") {
        result = read_image(statement, is_scalar);
    } else {
        const std::string_view kind =
            statement.kind == "checkerboard" ? "3D checkerboard" : std::string_view(statement.kind);
        source_.unsupported(statement.place, fmt::format("{} texture", kind), "a constant 0.5");
        return constant(0.5F);
    }
    statement.finish();
    return result;
}

UvMap Textures::read_mapping(Statement& statement) const {
    const std::string mapping = statement.choice("mapping", {"uv", "spherical", "cylindrical", "planar"});
    if (mapping != "uv") {
        source_.unsupported(statement.place, mapping + " texture mapping", "the surface's own coordinates");
        statement.ignore({"v1", "v2"});
    }
    return {{statement.real("uscale", 1), 0},
            {0, statement.real("vscale", 1)},
            {statement.real("udelta", 0), statement.real("vdelta", 0)}};
}

Texture Textures::image(const Parameter& filename, Encoding encoding) const {
    const std::filesystem::path file = source_.file(filename);
    const std::string format = format_of(file);
    if (format != ".png") encoding = Encoding::srgb;
    constexpr size_t qoi_linear_flag = 13;
    if (format == ".qoi" && read_file(file).find('\1', qoi_linear_flag) == qoi_linear_flag) encoding = Encoding::linear;
    const auto read = format == ".exr" ? read_exr_as_rec709 : read_bitmap;
    return {.encoding = encoding,
            .image = source_.context.add_image(file.string(), [=] { return read(file); }),
            .map = with_v_upwards({})};
}

Param Textures::read_image(Statement& statement, bool is_scalar) {
    const Parameter& filename = statement.require("filename", "string");
    const std::string encoding = statement.text("encoding", "sRGB");
    const double gamma = encoding.starts_with("gamma ") ? to_number(encoding.substr(6)).value_or(0) : 0;
    if (gamma <= 0) statement.choice("encoding", {"sRGB", "linear", "gamma 2.2"});
    Texture texture = image(filename, gamma > 0              ? Encoding::gamma
                                      : encoding == "linear" ? Encoding::linear
                                                             : Encoding::srgb);
    if (gamma > 0) texture.gamma = float(gamma);
    texture.map = with_v_upwards(read_mapping(statement));

    const std::string wrap = statement.choice("wrap", {"repeat", "clamp", "black", "octahedralsphere"});
    if (wrap == "octahedralsphere") source_.unsupported(statement.place, "octahedral texture wrapping", "clamping");
    texture.wrap_s = texture.wrap_t = wrap == "repeat" ? Wrap::repeat : wrap == "black" ? Wrap::black : Wrap::clamp;
    texture.nearest = statement.choice("filter", {"bilinear", "point", "trilinear", "ewa", "EWA"}) == "point";
    statement.ignore({"maxanisotropy"});

    Scene& scene = source_.context.scene;
    if (is_scalar) texture.channel = Channel::mean;
    const Param value{splat(statement.real("scale", 1)), scene.add_texture(texture)};
    const std::string format = format_of(filename.strings[0]);
    if (is_scalar && (format == ".png" || format == ".exr" || format == ".qoi"))
        alpha_if_present_.push_back(value.texture);
    if (!statement.boolean("invert", false)) return value;
    const Param limited{min(value.value, splat(1)), value.texture};
    if (limited.value != value.value)
        source_.unsupported(statement.place, "inverted image with a scale above 1", "a scale of 1");
    return {splat(1),
            scene.add_texture({.type = TextureType::mix, .a = constant(1), .b = constant(0), .amount = limited})};
}

void Textures::finish() {
    source_.context.read_pending();
    Scene& scene = source_.context.scene;
    for (Texture& texture : scene.textures) {
        if (texture.image != none && scene.images[texture.image]->type == TexelType::float32)
            texture.encoding = Encoding::linear;
    }
    for (const int32_t index : alpha_if_present_) {
        Texture& texture = scene.textures[index];
        if (has_transparency(*scene.images[texture.image])) texture.channel = Channel::alpha;
    }
}

}  // namespace restir::pbrt
