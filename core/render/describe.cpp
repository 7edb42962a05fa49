#include "core/render/describe.h"

#include "core/import/import.h"

namespace restir {
namespace {

bool emits(const Instance& instance) {
    const Rgb radiance = instance.emission.radiance.value;
    return !instance.emission.camera_only && (radiance.x > 0 || radiance.y > 0 || radiance.z > 0);
}

Json count_lights(const Scene& scene) {
    const auto count = [&](Light::Type type) { return std::ranges::count(scene.lights, type, &Light::type); };
    size_t emissive_triangles = 0;
    for (const Instance& instance : scene.instances) {
        if (instance.shape == ShapeType::mesh && emits(instance)) {
            emissive_triangles += scene.meshes[instance.mesh]->triangles.size();
        }
    }
    return {{"area", std::ranges::count_if(scene.instances, emits)},
            {"emissive_triangles", emissive_triangles},
            {"point", count(Light::Type::point)},
            {"spot", count(Light::Type::spot)},
            {"laser", count(Light::Type::laser)},
            {"distant", count(Light::Type::distant)},
            {"environment", count(Light::Type::environment)}};
}

}  // namespace

bool is_animated(const Scene& scene, const Camera& camera) {
    const auto light_moves = [](const Light& light) {
        return light.position.moves() || light.direction.moves() || light.strength.moves();
    };
    return camera.position.moves() || camera.target.moves() || camera.up.moves() || camera.fov.moves() ||
           camera.lens_radius.moves() || camera.focus_distance.moves() ||
           std::ranges::any_of(scene.nodes, &Node::moves) || std::ranges::any_of(scene.lights, light_moves) ||
           std::ranges::any_of(scene.instances, [](const Instance& one) { return one.emission.scale.moves(); });
}

Json describe_scene(const Scene& scene) {
    const auto triple = [](const Vector& v) { return Json{v.x(), v.y(), v.z()}; };
    const Eigen::AlignedBox3d box = scene.bounds(0);
    std::vector<std::string> files;
    files.reserve(scene.files.size());
    for (const auto& file : scene.files) files.push_back(file.string());
    return {{"triangles", scene.triangle_count()},
            {"meshes", scene.meshes.size()},
            {"instances", scene.instances.size()},
            {"materials", scene.materials.size()},
            {"material_names", scene.material_names},
            {"textures", scene.textures.size()},
            {"images", scene.images.size()},
            {"media", scene.media.size()},
            {"lights", count_lights(scene)},
            {"animated", is_animated(scene, scene.camera)},
            {"bounds", box.isEmpty() ? Json() : Json{triple(box.min()), triple(box.max())}},
            {"camera", camera_to_json(scene)},
            {"defaults",
             {{"size", {scene.defaults.width, scene.defaults.height}},
              {"max_bounces", scene.defaults.max_bounces},
              {"spp", scene.defaults.spp},
              {"filter", scene.defaults.filter.name()}}},
            {"files", files},
            {"notes", scene.notes},
            {"approximations", scene.approximations}};
}

std::vector<std::string> scene_remarks(const Scene& scene) {
    std::vector<std::string> lines;
    lines.reserve(scene.notes.size() + scene.approximations.size());
    for (const std::string& note : scene.notes) lines.push_back("note: " + note);
    for (const std::string& approximation : scene.approximations) lines.push_back("approximated: " + approximation);
    return lines;
}

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace restir
