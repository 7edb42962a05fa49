#include <charconv>
#include <unordered_set>

#include "core/import/context.h"
#include "core/import/native/parents.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

using namespace native;

const std::vector<std::string> type_names = {"point", "spot", "distant", "environment", "laser"};
const std::vector<std::string> falloff_names = {"smoothstep", "linear_angle", "squared_cosine"};
const std::vector<std::string> layout_names = {"latitude_longitude", "octahedral"};
constexpr std::array strength_names = {"intensity", "intensity", "irradiance", "radiance", "power"};

/// The way from `position` to `target`, with a key wherever either has one.
Animated<Vector> aim(const Animated<Vector>& position, const JsonValue& source) {
    const Animated<Vector> target = animated_point(source);
    const auto at = [&](double time) {
        Vector direction = target.at(time) - position.at(time);
        if (!(direction.norm() > 0)) source.fail("the target is at the light's position");
        return direction;
    };
    if (!position.moves() && !target.moves()) return at(0);
    Keys<Vector> keys;
    bool linear = true;
    for (const auto* track : {&position, &target}) {
        if (!track->moves()) continue;
        keys.times.insert(keys.times.end(), track->keys->times.begin(), track->keys->times.end());
        linear &= track->keys->interpolation == Interpolation::linear;
    }
    std::ranges::sort(keys.times);
    // Curves are followed in short straight pieces, and a jump gets a key just before it.
    for (size_t i = 1, count = keys.times.size(); i < count && !linear; ++i) {
        constexpr int pieces = 64;
        for (int j = 1; j < pieces; ++j)
            keys.times.push_back(std::lerp(keys.times[i - 1], keys.times[i], double(j) / pieces));
        keys.times.push_back(std::nextafter(keys.times[i], keys.times[i - 1]));
    }
    std::ranges::sort(keys.times);
    keys.times.erase(std::ranges::unique(keys.times).begin(), keys.times.end());
    for (const double time : keys.times) keys.values.push_back(at(time));
    return Animated<Vector>(std::move(keys));
}

void read_aim(JsonObject& object, Light& light) {
    const auto target = object.find("target");
    if (target && object.find("direction")) target->fail("give 'direction' or 'target', not both");
    light.direction =
        target ? aim(light.position, *target) : read_animated<Vector>(object.at("direction"), read_direction);
}

void read_laser(JsonObject& object, Light& light) {
    if (const auto value = object.find("position")) light.position = animated_point(*value);
    // On the camera it points where the camera looks, unless it is aimed.
    if (light.node != Light::on_camera || object.find("direction") || object.find("target")) read_aim(object, light);
    const auto angle = object.find("angle");
    light.outer_angle = angle ? angle->number(0, 180) : 0;
}

void read_cone(JsonObject& object, Light& light) {
    read_aim(object, light);
    if (const auto value = object.find("outer_angle")) light.outer_angle = value->number(0, 180);
    const auto inner = object.find("inner_angle");
    light.inner_angle = inner ? inner->number(0, light.outer_angle) : light.outer_angle * 5 / 6;
    if (const auto value = object.find("falloff")) light.falloff = Falloff(value->choice(falloff_names));
}

int32_t add_sky_image(Scene& scene, const JsonValue& name) {
    const std::filesystem::path file =
        ImportContext({}).find_file(expand_path(name.text(), name.where()), name.place().folder, name.where());
    scene.images.push_back(std::make_shared<const Bitmap>(read_bitmap(file)));
    if (std::ranges::count(scene.files, file) == 0) scene.files.push_back(file);
    ++scene.content_revision;
    return scene.add_texture(
        {.encoding = scene.images.back()->type == TexelType::float32 ? Encoding::linear : Encoding::srgb,
         .wrap_t = Wrap::clamp,
         .image = int32_t(scene.images.size()) - 1});
}

void read_sky(Scene& scene, JsonObject& object, Light& light) {
    if (const auto value = object.find("layout")) light.layout = SkyLayout(value->choice(layout_names));
    if (const auto value = object.find("matrix")) {
        value->size(3);
        for (int row = 0; row < 3; ++row) light.orientation.row(row) = (*value)[row].numbers<3>();
        if (!light.orientation.isUnitary(1e-3)) value->fail("must be a rotation or a reflection");
    }
    if (const auto value = object.find("rotation")) {
        const auto rotation = animated_rotation(*value);
        if (rotation.moves()) value->fail("to turn an environment over time, give it a 'parent' that turns");
        light.orientation = rotation.value * light.orientation;
    }
    const auto file = object.find("file");
    const auto texture = object.find("texture");
    object.finish();
    if (file) {
        light.texture = add_sky_image(scene, *file);
        if (light.layout == SkyLayout::octahedral) scene.textures.back().wrap_s = Wrap::clamp;
    } else if (texture) {
        light.texture = int32_t(texture->integer(0, int64_t(scene.textures.size()) - 1));
        if (scene.textures[light.texture].type != TextureType::image) texture->fail("is not an image texture");
    }
}

Light read_light(Scene& scene, Parents& parents, const JsonValue& description) {
    JsonObject object(description);
    Light light;
    light.type = Light::Type(object.at("type").choice(type_names));
    if (const auto value = object.find("name")) light.name = value->text();
    if (const auto value = object.find("parent")) {
        light.node = value->json() == "camera" ? Light::on_camera : parents.find(*value);
    }
    if (const auto value = object.find(strength_names[size_t(light.type)])) light.strength = animated_color(*value);
    if (light.type == Light::Type::point || light.type == Light::Type::spot) {
        if (const auto value = object.find("position")) light.position = animated_point(*value);
        if (const auto value = object.find("size")) light.size = value->number(0);
        if (const auto value = object.find("range")) light.range = value->number(0);
    }
    if (light.type == Light::Type::spot) read_cone(object, light);
    if (light.type == Light::Type::laser) read_laser(object, light);
    if (light.type == Light::Type::distant)
        light.direction = read_animated<Vector>(object.at("direction"), read_direction);
    if (light.type == Light::Type::environment) read_sky(scene, object, light);
    object.finish();
    return light;
}

/// Names the lights that have no name "light_N", with numbers above any in use.
void name_lights(const Scene& scene, std::vector<Light>& added) {
    constexpr std::string_view prefix = "light_";
    uint64_t next = 0;
    for (const auto* lights : {&scene.lights, &std::as_const(added)}) {
        for (const Light& light : *lights) {
            if (!light.name.starts_with(prefix)) continue;
            uint64_t number = 0;
            std::from_chars(light.name.data() + prefix.size(), light.name.data() + light.name.size(), number);
            next = std::max(next, number + 1);
        }
    }
    for (Light& light : added) {
        if (light.name.empty()) light.name = fmt::format("{}{}", prefix, next++);
    }
}

}  // namespace

void set_light(Scene& scene, const Json& description, const JsonPlace& place) {
    const JsonValue value(description, place);
    Parents parents(scene);
    std::vector<Light> added;
    std::unordered_set<std::string> named;
    const size_t count = description.is_array() ? description.size() : 1;
    added.reserve(count);
    for (size_t i = 0; i < count; ++i) {
        const JsonValue one = description.is_array() ? value[i] : value;
        const std::string& name = added.emplace_back(read_light(scene, parents, one)).name;
        if (!name.empty() && !named.insert(name).second) {
            one.fail(fmt::format("another light is already named '{}'", excerpt(name)));
        }
    }
    if (named.size() < count) name_lights(scene, added);

    for (Light& light : added) {
        const int32_t index = named.contains(light.name) ? scene.find_light(light.name) : none;
        (index == none ? scene.lights.emplace_back() : scene.lights[index]) = std::move(light);
    }
    ++scene.lights_revision;
}

Json light_to_json(const Scene& scene, const Light& light) {
    Json result = {{"name", light.name}, {"type", type_names[size_t(light.type)]}};
    result[strength_names[size_t(light.type)]] = to_json(light.strength);
    if (light.node != none) {
        result["parent"] = light.node == Light::on_camera ? Json("camera") : parent_to_json(scene, light.node);
    }
    if (light.type == Light::Type::point || light.type == Light::Type::spot) {
        result["position"] = to_json(light.position);
        if (light.size > 0) result["size"] = light.size;
        if (light.range > 0) result["range"] = light.range;
    }
    if (light.type == Light::Type::spot || light.type == Light::Type::distant)
        result["direction"] = to_json(light.direction);
    if (light.type == Light::Type::spot) {
        result["inner_angle"] = light.inner_angle;
        result["outer_angle"] = light.outer_angle;
        result["falloff"] = falloff_names[size_t(light.falloff)];
    }
    if (light.type == Light::Type::laser) {
        result["position"] = to_json(light.position);
        result["direction"] = to_json(light.direction);
        result["angle"] = light.outer_angle;
    }
    if (light.texture != none) {
        result["texture"] = light.texture;
        result["layout"] = layout_names[size_t(light.layout)];
        for (int row = 0; row < 3; ++row) result["matrix"].push_back(to_json(Vector(light.orientation.row(row))));
    }
    return result;
}

void remove_lights(Scene& scene) {
    scene.erase_lights(0, scene.lights.size());
    for (Instance& instance : scene.instances) {
        if (!instance.emission.camera_only) instance.emission = {};
    }
    ++scene.content_revision;
}

}  // namespace restir
