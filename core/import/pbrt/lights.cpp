#include "core/import/pbrt/lights.h"

#include <OpenImageIO/color.h>

#include <cstring>

namespace restir::pbrt {
namespace {

float texel_luminance(const Bitmap& bitmap, Encoding encoding, size_t texel) {
    const auto channel = [&](size_t index) {
        const size_t at = texel * bitmap.channels + (bitmap.channels < 3 ? 0 : index);
        const auto stored = [&]<class T>(T value) {
            std::memcpy(&value, &bitmap.bytes[at * sizeof(T)], sizeof(T));
            return float(value);
        };
        if (bitmap.type == TexelType::float32) return stored(float());
        const float value = bitmap.type == TexelType::uint8 ? stored(uint8_t()) / 255 : stored(uint16_t()) / 65535;
        return encoding == Encoding::srgb ? OIIO::sRGB_to_linear(value) : value;
    };
    return luminance({channel(0), channel(1), channel(2)});
}

/// The mean over an image of its luminance times `weight(u, v)`.
template <class Weight>
double mean_luminance(const Source& source, const Texture& texture, Weight weight) {
    source.context.read_pending();
    const Bitmap& bitmap = *source.context.scene.images[texture.image];
    double sum = 0;
    for (int y = 0; y < bitmap.height; ++y) {
        for (int x = 0; x < bitmap.width; ++x) {
            sum += texel_luminance(bitmap, texture.encoding, size_t(y) * bitmap.width + x) *
                   weight((x + 0.5) / bitmap.width, (y + 0.5) / bitmap.height);
        }
    }
    return sum / bitmap.width / bitmap.height;
}

/// The image of a light that takes either `L` or `filename`.
std::optional<Texture> read_image(const Textures& textures, Statement& statement) {
    if (statement.text("filename").empty()) return {};
    if (statement.find("L", {"rgb", "spectrum", "blackbody"}) != nullptr)
        statement.place.fail("give a light 'L' or 'filename', not both");
    Texture texture = textures.image(statement.require("filename", "string"));
    texture.wrap_s = texture.wrap_t = Wrap::clamp;
    return texture;
}

/// The factor that brings a light that gives `present` to the `power` or `illuminance` asked for, if any.
double normalization(Statement& statement, std::string_view name, double present) {
    const float wanted = statement.real(name, -1);
    return wanted > 0 && present > 0 ? wanted / present : 1;
}

/// The rotation or reflection in `to_world`, without its scale.
Eigen::Matrix3d orientation(const Source& source, const Place& place, const Transform& to_world) {
    const Eigen::Matrix3d axes = to_world.linear() / std::cbrt(std::abs(to_world.linear().determinant()));
    if (!axes.allFinite()) place.fail("the light's transform is singular");
    if (!axes.isUnitary(1e-2)) source.unsupported(place, "light under an uneven scale", "an unscaled one");
    Eigen::Matrix3d result;
    result.col(2) = axes.col(2).normalized();
    result.col(1) = (axes.col(1) - result.col(2) * result.col(2).dot(axes.col(1))).normalized();
    result.col(0) = result.col(1).cross(result.col(2)) * (axes.determinant() < 0 ? -1 : 1);
    return result;
}

void read_direction(Statement& statement, const Transform& to_world, Light& light) {
    const Vector direction =
        to_world.linear() * (statement.point("to", Vector::UnitZ()) - statement.point("from", Vector::Zero()));
    if (!(direction.norm() > 0)) statement.place.fail("the light's 'from' and 'to' give no direction");
    light.direction = Vector(direction.normalized());
}

/// Returns the factor for `illuminance`.
double read_sky(const Source& source, const Textures& textures, Statement& statement, const Transform& to_world,
                Light& light) {
    if (statement.find("portal", {"point3"}) != nullptr)
        source.unsupported(statement.place, "light portal", "the whole sky");
    std::optional<Texture> texture = read_image(textures, statement);
    if (!texture) return normalization(statement, "illuminance", pi);
    texture->map = {};
    texture->nearest = true;
    light.texture = source.context.scene.add_texture(*texture);
    light.layout = SkyLayout::octahedral;
    light.orientation = orientation(source, statement.place, to_world);
    source.context.read_pending();
    const Bitmap& bitmap = *source.context.scene.images[texture->image];
    if (bitmap.width != bitmap.height) {
        statement.place.fail(fmt::format(
            "the image is {}x{}, but must be a square, equal-area map; convert it with imgtool makeequiarea",
            bitmap.width, bitmap.height));
    }
    if (statement.real("illuminance", -1) <= 0) return 1;
    // In this map z = 1 − r², with r the L1 distance from the centre. pbrt takes the square to cover 2π, not 4π.
    const double mean = mean_luminance(source, *texture, [](double u, double v) {
        const double r = std::abs(2 * u - 1) + std::abs(2 * v - 1);
        return std::max(1 - r * r, 0.0);
    });
    return normalization(statement, "illuminance", 2 * pi * mean);
}

}  // namespace

void add_light(const Source& source, const Textures& textures, Statement& statement, const Transform& to_world) {
    statement.check_kind("light", {"point", "spot", "distant", "infinite", "goniometric", "projection"});
    const std::string& kind = statement.kind;
    Light light;
    double scale = statement.real("scale", 1, 0);
    if (kind == "infinite") {
        light.type = Light::Type::environment;
        scale *= read_sky(source, textures, statement, to_world, light);
    } else if (kind == "distant") {
        light.type = Light::Type::distant;
        read_direction(statement, to_world, light);
        scale *= normalization(statement, "illuminance", 1);
    } else if (kind == "spot") {
        light.type = Light::Type::spot;
        read_direction(statement, to_world, light);
        orientation(source, statement.place, to_world);
        light.outer_angle = statement.real("coneangle", 30, 0, 180);
        // pbrt takes the cosine of a negative inner angle as it comes.
        light.inner_angle =
            std::min(std::abs(light.outer_angle - statement.real("conedeltaangle", 5, 0)), light.outer_angle);
        const double mean_cosine =
            (std::cos(light.inner_angle * pi / 180) + std::cos(light.outer_angle * pi / 180)) / 2;
        scale *= normalization(statement, "power", 2 * pi * (1 - mean_cosine));
    } else {
        scale *= normalization(statement, "power", 4 * pi);
    }
    const bool is_local = light.type == Light::Type::point || light.type == Light::Type::spot;
    if (is_local) light.position = Vector(to_world * statement.point("from", Vector::Zero()));
    light.strength = Vector(to_vector(source.color(statement, is_local ? "I" : "L", 1, Role::light)) * scale);
    if (kind == "goniometric" || kind == "projection") {
        source.unsupported(statement.place, kind + " light", "a point light");
    } else {
        statement.finish();
    }
    std::vector<Light>& lights = source.context.scene.lights;
    light.name = fmt::format("light_{}", lights.size());
    lights.push_back(std::move(light));
}

AreaLight::AreaLight(const Source& source, const Textures& textures, Statement& statement) {
    statement.check_kind("area light", {"diffuse"});
    emission.two_sided = statement.boolean("twosided", false);
    by_power = statement.real("power", -1) > 0;
    double unit_power = emission.two_sided ? 2 * pi : pi;
    if (const std::optional<Texture> texture = read_image(textures, statement)) {
        emission.radiance.texture = source.context.scene.add_texture(*texture);
        if (by_power) unit_power *= mean_luminance(source, *texture, [](double, double) { return 1; });
    }
    const double scale = statement.real("scale", 1, 0) * normalization(statement, "power", unit_power);
    emission.radiance.value = source.color(statement, "L", 1, Role::light) * float(scale);
    statement.finish();
}

Emission AreaLight::on(const Shape& shape, Scene& scene, Textures& textures) const {
    Emission result = emission;
    if (!by_power) return result;
    const int32_t weights = shape.areas_vary ? scene.add_texture({.type = TextureType::vertex_color}) : none;
    result.radiance = textures.product(emission.radiance, {splat(float(shape.inverse_area)), weights});
    return result;
}

}  // namespace restir::pbrt
