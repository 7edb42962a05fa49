#include "core/import/mitsuba/importer.h"

namespace restir::mitsuba {
namespace {

/// `name` and `to_world` say the same thing, so only one may be given.
Vector own_or(Object& emitter, std::string_view name, const Vector& from_transform) {
    if (emitter.has(name) && emitter.has("to_world")) {
        throw InputError("{}: give '{}' or 'to_world', not both", emitter.place, name);
    }
    return emitter.vector(name, from_transform);
}

Vector unit_direction(const Vector& direction, const Object& emitter) {
    if (direction.isZero(0)) throw InputError("{}: the direction of {} is zero", emitter.place, emitter.title());
    return direction.normalized();
}

/// The rotation or mirror in `to_world`. A uniform scale changes nothing; any other would warp the light.
Eigen::Matrix3d orientation_of(Object& emitter, ImportContext& context) {
    const Eigen::Matrix3d linear = emitter.transform("to_world").linear();
    const Vector z = unit_direction(linear.col(2), emitter);
    Eigen::Matrix3d unit = linear / linear.col(2).norm();
    if (unit.isUnitary(1e-3)) return unit;
    context.unsupported(emitter.place_of("to_world"), "unevenly scaled " + emitter.title(), "an unscaled one");
    return basis_around(z);
}

}  // namespace

Emission Importer::emission(Object& emitter) {
    Emission result;
    if (emitter.type != "area") {
        refuse_type(emitter, {"area"}, {"directionalarea"}, "no light");
        return result;
    }
    result.radiance = param(emitter, "radiance", 1, Quantity::emission);
    emitter.ignore({"sampling_weight"});
    emitter.reject_unread();
    return result;
}

void Importer::read_spot(Object& emitter, Light& light) {
    light.type = Light::Type::spot;
    light.position = Vector(emitter.transform("to_world").translation());
    light.direction = Vector(orientation_of(emitter, context_).col(2));
    light.falloff = Falloff::linear_angle;
    light.outer_angle = emitter.number("cutoff_angle", 20, 0, 180);
    light.inner_angle = emitter.number("beam_width", 0.75 * light.outer_angle, 0, light.outer_angle);
    light.strength = to_vector(color(emitter, "intensity", 1, Quantity::emission) *
                               color(emitter, "texture", 1, Quantity::coefficient));
}

void Importer::add_light(Object& emitter) {
    const std::string& type = emitter.type;
    const Transform to_world = emitter.transform("to_world");
    const auto strength = [&](std::string_view name) { return to_vector(color(emitter, name, 1, Quantity::emission)); };
    Light light;
    if (type == "point") {
        light.position = own_or(emitter, "position", to_world.translation());
        light.strength = strength("intensity");
    } else if (type == "spot") {
        read_spot(emitter, light);
    } else if (type == "directional") {
        light.type = Light::Type::distant;
        light.direction = unit_direction(own_or(emitter, "direction", to_world.linear().col(2)), emitter);
        light.strength = strength("irradiance");
    } else if (type == "constant") {
        light.type = Light::Type::environment;
        light.strength = strength("radiance");
    } else if (type == "envmap") {
        light.type = Light::Type::environment;
        light.strength = Vector(Vector::Constant(emitter.number("scale", 1, 0)));
        light.orientation = orientation_of(emitter, context_);
        light.texture = add_image_texture(emitter, {.wrap_t = Wrap::clamp}, false);
        emitter.ignore({"mis_compensation", "cache"});
    } else if (type == "area") {
        throw InputError("{}: an area emitter must stand inside a shape", emitter.place);
    } else {
        const bool is_sky = type.ends_with("sky");
        refuse_type(emitter, {"point", "spot", "directional", "constant", "envmap"},
                    {"projector", "collimated", "sun", "sky", "sunsky", "timed_sunsky"},
                    is_sky ? "a uniform sky" : "no light");
        if (!is_sky) return;
        light.type = Light::Type::environment;
        emitter.properties.clear();
    }
    emitter.children("medium");  // a path learns its media from the surfaces that it crosses
    emitter.ignore({"sampling_weight"});
    emitter.reject_unread();

    light.name = emitter.id.empty() ? fmt::format("{}{}", type, scene_.lights.size()) : emitter.id;
    while (!light_names_.insert(light.name).second) light.name += '_';
    scene_.lights.push_back(std::move(light));
}

}  // namespace restir::mitsuba
