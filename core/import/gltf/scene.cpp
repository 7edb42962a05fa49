// glTF 2.0: what the nodes carry.
#include <numbers>

#include "core/import/gltf/materials.h"
#include "core/import/gltf/nodes.h"
#include "core/import/gltf/primitive.h"

namespace restir {
namespace {

using namespace gltf;

constexpr double degrees_per_radian = 180 / std::numbers::pi;

void check_extensions(const Document& document) {
    static const std::set<std::string> understood = {"EXT_mesh_gpu_instancing",
                                                     "EXT_texture_webp",
                                                     "KHR_lights_punctual",
                                                     "KHR_materials_clearcoat",
                                                     "KHR_materials_emissive_strength",
                                                     "KHR_materials_ior",
                                                     "KHR_materials_specular",
                                                     "KHR_materials_transmission",
                                                     "KHR_materials_unlit",
                                                     "KHR_materials_variants",
                                                     "KHR_materials_volume",
                                                     "KHR_mesh_quantization",
                                                     "KHR_texture_transform",
                                                     "KHR_xmp_json_ld"};
    for (const JsonValue& value : elements(document.root(), "extensionsRequired")) {
        const std::string name = excerpt(value.text());
        if (name.ends_with("_compression") || name == "KHR_texture_basisu") {
            value.fail(fmt::format("{} cannot be decoded; export the file without compression", name));
        }
        if (!understood.contains(name)) document.context.unsupported(value.where(), name, "if it were absent");
    }
    for (const JsonValue& value : elements(document.root(), "extensionsUsed")) {
        if (!understood.contains(value.text()))
            document.context.note(fmt::format("the extension {} is not applied", excerpt(value.text())));
    }
}

class Importer {
public:
    Importer(const std::filesystem::path& file, ImportContext& context)
        : document_(file, context), context_(context), scene_(context.scene), materials_(document_) {}

    void read() {
        check_extensions(document_);
        const std::vector<JsonValue> nodes = read_nodes(document_);
        std::vector<std::pair<int64_t, int32_t>> cameras;
        for (int32_t id = 0; id < int32_t(nodes.size()); ++id) {
            const JsonValue& node = nodes[id];
            if (const auto index = node.find("mesh")) add_mesh(document_.item("meshes", *index), node, id);
            if (const auto light = extension(node, "KHR_lights_punctual")) add_light(light->at("light"), id);
            if (const auto index = node.find("camera")) cameras.emplace_back(index->integer(0, INT_MAX), id);
        }
        context_.read_pending();  // while the document's buffers are alive
        if (cameras.empty()) {
            context_.frame_camera();
        } else {
            const int32_t id = std::ranges::min(cameras).second;
            read_camera(document_.item("cameras", nodes[id].at("camera")), id);
            if (cameras.size() > 1) context_.note(fmt::format("{} cameras: using the first", cameras.size()));
        }
        context_.light_if_dark();
    }

private:
    /// A mesh's primitives, as instances that are not yet placed.
    const std::vector<Instance>& parts_of(const JsonValue& mesh) {
        const auto [entry, is_new] = meshes_.try_emplace(&mesh.json());
        if (!is_new) return entry->second;
        for (const JsonValue& primitive : elements(mesh, "primitives")) {
            const int32_t index = read_primitive(document_, primitive);
            if (index != none) entry->second.emplace_back(materials_.surface(primitive)).mesh = index;
        }
        return entry->second;
    }

    void add_mesh(const JsonValue& mesh, const JsonValue& node, int32_t id) {
        if (node.find("skin")) context_.unsupported(node.where(), "skinning", "the mesh at rest");
        const std::vector<JsonValue> weights = elements(node.find("weights") ? node : mesh, "weights");
        if (std::ranges::any_of(weights, [](const JsonValue& weight) { return weight.number() != 0; })) {
            context_.unsupported(node.where(), "morph targets", "the mesh at rest");
        }
        const std::vector<Instance>& parts = parts_of(mesh);
        const std::vector<Transform> copies = read_copies(document_, node);
        if (scene_.instances.size() + copies.size() * parts.size() > max_instances) {
            node.fail(fmt::format("passes the limit of {} placed shapes", max_instances));
        }
        for (const Transform& copy : copies) {
            for (const Instance& part : parts) {
                Instance& instance = scene_.instances.emplace_back(part);
                instance.name = scene_.nodes[id].name;
                instance.node = id;
                instance.transform = copy;
            }
        }
    }

    /// Candela and lux are taken as intensity and irradiance, on the scale where emission of 1 cd/m² has radiance 1.
    void add_light(const JsonValue& index, int32_t id) {
        const auto table = extension(document_.root(), "KHR_lights_punctual");
        const JsonValue description = Document::element(table ? table->find("lights") : std::nullopt, index);
        Light light;
        light.type = Light::Type(description.at("type").choice({"point", "spot", "directional"}));
        const auto color = description.find("color");
        light.strength =
            Vector((color ? color->numbers<3>(0) : Vector::Ones()) * number_or(description, "intensity", 1, 0));
        light.range = number_or(description, "range", 0, 0);
        light.falloff = Falloff::squared_cosine;
        light.inner_angle = 0;
        light.outer_angle = 45;
        if (const auto cone = description.find("spot")) {
            light.outer_angle =
                number_or(*cone, "outerConeAngle", std::numbers::pi / 4, 0, std::numbers::pi) * degrees_per_radian;
            light.inner_angle =
                std::min(number_or(*cone, "innerConeAngle", 0, 0) * degrees_per_radian, light.outer_angle);
        }
        if (scene_.node_moves(id)) {
            light.node = id;
        } else {
            const Transform to_world = scene_.node_to_world(id, 0);
            light.position = Vector(to_world.translation());
            if (to_world.linear().col(2).norm() > 0) light.direction = Vector(-to_world.linear().col(2).normalized());
        }
        light.name = scene_.nodes[id].name.empty() ? name_of(description) : scene_.nodes[id].name;
        if (light.name.empty()) light.name = fmt::format("light_{}", scene_.lights.size());
        while (!light_names_.insert(light.name).second) light.name += fmt::format("_{}", scene_.lights.size());
        scene_.lights.push_back(std::move(light));
    }

    void read_camera(const JsonValue& description, int32_t id) {
        Camera& camera = scene_.camera;
        camera.orthographic = description.at("type").choice({"perspective", "orthographic"}) == 1;
        const JsonValue lens = description.at(description.at("type").text());
        double aspect = number_or(lens, "aspectRatio", 0, 0);
        if (camera.orthographic) {
            camera.extent = 2 * lens.at("ymag").positive();
            aspect = lens.at("xmag").positive() / lens.at("ymag").positive();
        } else {
            camera.fov = lens.at("yfov").number(1e-8, 3.14159) * degrees_per_radian;
        }
        camera.near_clip = number_or(lens, "znear", 0, 0);
        camera.far_clip = number_or(lens, "zfar", far_away, camera.near_clip);
        if (aspect > 0)
            scene_.defaults.width =
                int(std::clamp<double>(std::round(scene_.defaults.height * aspect), 1, max_film_side));

        camera.node = id;
        if (scene_.node_moves(id)) return;
        if (!(std::abs(scene_.node_to_world(id, 0).linear().determinant()) > 0))
            description.fail("its node's transform is singular");
        const Transform pose = scene_.camera_to_world(camera, 0);
        camera.node = none;
        camera.place(pose * Eigen::Scaling(1.0, 1.0, -1.0));
    }

    Document document_;
    ImportContext& context_;
    Scene& scene_;
    Materials materials_;
    std::map<const Json*, std::vector<Instance>> meshes_;
    std::set<std::string> light_names_;
};

}  // namespace

void import_gltf(const std::filesystem::path& file, ImportContext& context) { Importer(file, context).read(); }

}  // namespace restir
