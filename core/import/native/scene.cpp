// The native scene: its sections, and its tree of objects.
#include "core/import/native/materials.h"
#include "core/import/native/meshes.h"
#include "core/import/native/parents.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

using namespace native;

Vector read_scale(const JsonValue& value) {
    return value.json().is_number() ? Vector::Constant(value.number()) : value.numbers<3>();
}

Transform read_matrix(const JsonValue& value) {
    if (value.size() != 3) value.size(4);
    Transform matrix = Transform::Identity();
    for (size_t row = 0; row < value.size(); ++row) matrix.matrix().row(Eigen::Index(row)) = value[row].numbers<4>();
    if (matrix.matrix().row(3) != Eigen::RowVector4d::UnitW()) value[3].fail("the last row must be [0, 0, 0, 1]");
    return matrix;
}

/// Turns +z to `front`, and keeps +y as near to vertical as it can.
Eigen::Quaterniond turn_to_face(const Vector& front) {
    const Vector z = front.normalized();
    const Vector side = Vector::UnitY().cross(z);
    const Vector x = side.norm() > 1e-9 ? side.normalized() : Vector::UnitX();
    return Eigen::Quaterniond((Eigen::Matrix3d() << x, z.cross(x), z).finished());
}

Node read_pose(JsonObject& object) {
    Node node;
    if (const auto value = object.find("position")) node.translation = animated_point(*value);
    const auto rotation = object.find("rotation");
    if (rotation) node.rotation = animated_rotation(*rotation);
    if (const auto value = object.find("facing")) {
        if (rotation) value->fail("give 'rotation' or 'facing', not both");
        node.rotation = turn_to_face(read_direction(*value));
    }
    if (const auto value = object.find("scale")) node.scale = read_animated<Vector>(*value, read_scale);
    if (const auto value = object.find("matrix")) node.matrix = read_matrix(*value);
    return node;
}

class ObjectReader {
public:
    ObjectReader(ImportContext& context, TextureReader& textures, JsonObject& root)
        : context_(context),
          scene_(context.scene),
          textures_(textures),
          materials_(context.scene, textures, root.find("materials")),
          parents_(context.scene) {
        const auto table = root.find("meshes");
        if (!table) return;
        for (const std::string& name : table->keys()) {
            JsonObject object(table->at(name));
            meshes_[name] = read_mesh(context, object);
            object.finish();
        }
    }

    void read_list(const JsonValue& list, int32_t parent) {
        for (size_t i = 0; i < list.size(); ++i) read_object(list[i], parent);
    }

private:
    void read_object(const JsonValue& value, int32_t parent) {
        static const std::vector<std::string> type_names = {"mesh", "rectangle", "box",  "sphere",
                                                            "disk", "cylinder",  "group"};
        JsonObject object(value);
        const std::string& type = type_names[object.at("type").choice(type_names)];
        Node node = read_pose(object);
        node.parent = parent;
        if (const auto other = object.find("parent")) {
            if (parent != none) other->fail("an object among 'children' already has a parent");
            node.parent = parents_.find(*other);
        }
        if (const auto name = object.find("name")) {
            node.name = name->text();
            if (!names_.insert(node.name).second) name->fail(fmt::format("the name '{}' is taken", excerpt(node.name)));
        }
        const auto children = object.find("children");
        const bool needs_node = children || node.moves() || !node.name.empty();
        const auto own_node = int32_t(scene_.nodes.size());
        if (needs_node) scene_.nodes.push_back(node);

        if (type != "group") {
            Instance instance{.name = node.name, .node = needs_node ? own_node : node.parent};
            read_shape(type, object, instance);
            if (!needs_node) instance.transform = node.at(0) * instance.transform;
            read_surface(object, instance);
            scene_.instances.push_back(std::move(instance));
        }
        object.finish();
        if (children) read_list(*children, own_node);
    }

    void read_shape(const std::string& type, JsonObject& object, Instance& instance) {
        const auto length = [&](std::string_view key) {
            const auto value = object.find(key);
            return value ? value->number(0) : 1;
        };
        if (type == "mesh") {
            const auto name = object.find("mesh");
            instance.mesh = name ? named_mesh(*name) : read_mesh(context_, object);
        } else if (type == "rectangle" || type == "box") {
            const bool flat = type == "rectangle";
            instance.mesh = context_.add_mesh("unit " + type, flat ? unit_rectangle : unit_box);
            const auto size = object.find("size");
            Vector edges = Vector::Ones();
            const size_t axes = flat ? 2 : 3;
            for (size_t i = 0; size && i < axes; ++i) {
                const bool each = !size->json().is_number() && size->size(axes) == axes;
                edges[Eigen::Index(i)] = each ? size->number_at(i, 0) : size->number(0);
            }
            instance.transform.scale(edges);
        } else if (type == "cylinder") {
            const double radius = length("radius");
            instance.shape = ShapeType::cylinder;
            instance.transform.scale(Vector(radius, radius, length("height"))).translate(Vector(0, 0, -0.5));
        } else {
            instance.shape = type == "sphere" ? ShapeType::sphere : ShapeType::disk;
            instance.transform.scale(length("radius"));
            if (type == "sphere") instance.uv_map = with_v_upwards({});
        }
    }

    int32_t named_mesh(const JsonValue& name) const {
        if (const auto found = meshes_.find(name.text()); found != meshes_.end()) return found->second;
        name.fail(unknown_name("mesh", name.text(), names_in(meshes_)));
    }

    void read_surface(JsonObject& object, Instance& instance) {
        const auto material = object.find("material");
        const Substance substance = material ? materials_.read(*material) : materials_.fallback();
        instance.material = substance.material;
        instance.inside = substance.inside;
        if (const auto value = object.find("outside")) instance.outside = read_medium(scene_, *value);
        if (const auto value = object.find("flipped")) instance.flipped = value->boolean();
        if (const auto value = object.find("emission")) instance.emission = read_emission(*value);
    }

    Emission read_emission(const JsonValue& value) {
        Emission emission;
        const auto read_radiance = [&](const JsonValue& radiance) {
            emission.radiance = has_keys(radiance) ? constant(1) : textures_.read(radiance, Use::color);
            if (has_keys(radiance)) emission.scale = animated_color(radiance);
        };
        const auto has = [&](const char* key) { return value.json().contains(key); };
        if (!value.json().is_object() || has("keys") || has("type") || has("file") || has("blackbody")) {
            read_radiance(value);
            return emission;
        }
        JsonObject object(value);
        read_radiance(object.at("radiance"));
        if (const auto scale = object.find("scale")) {
            if (emission.scale.moves()) scale->fail("'radiance' has keys, so it cannot have a 'scale' too");
            emission.radiance.value *= to_vec3(emission.scale.value);
            emission.scale = animated_color(*scale);
        }
        if (const auto flag = object.find("two_sided")) emission.two_sided = flag->boolean();
        if (const auto flag = object.find("camera_only")) emission.camera_only = flag->boolean();
        object.finish();
        return emission;
    }

    ImportContext& context_;
    Scene& scene_;
    TextureReader& textures_;
    MaterialReader materials_;
    Parents parents_;
    std::map<std::string, int32_t> meshes_;
    std::set<std::string> names_ = {"camera"};
};

SceneDefaults read_defaults(const JsonValue& value) {
    JsonObject object(value);
    SceneDefaults defaults;
    if (const auto size = object.find("size")) {
        size->size(2);
        defaults.width = int((*size)[0].integer(1, max_film_side));
        defaults.height = int((*size)[1].integer(1, max_film_side));
    }
    if (const auto count = object.find("max_bounces")) defaults.max_bounces = read_bounces(*count);
    if (const auto count = object.find("spp")) defaults.spp = int(count->integer(1, INT_MAX));
    if (const auto name = object.find("filter")) defaults.filter = read_filter(*name);
    object.finish();
    return defaults;
}

}  // namespace

Scene scene_from_json(const Json& description, const JsonPlace& place, const ImportOptions& options) {
    JsonObject root(JsonValue(description, place));
    for (const char* key : {"camera", "render", "textures", "materials", "meshes", "objects", "lights"}) root.find(key);
    root.finish();

    ImportContext context(options);
    Scene& scene = context.scene;
    if (const auto value = root.find("render")) scene.defaults = read_defaults(*value);
    TextureReader textures(context, root.value(), root.find("textures"));
    ObjectReader objects(context, textures, root);
    if (const auto list = root.find("objects")) objects.read_list(*list, none);
    textures.finish();
    if (const auto list = root.find("lights"); list && list->size() > 0) set_light(scene, list->json(), list->place());

    const auto camera = root.find("camera");
    if (!camera || !(camera->find("position") || camera->find("target") || camera->find("parent")))
        context.frame_camera();
    if (camera) {
        override_camera(scene, camera->json(), camera->place());
        const Vector ahead = scene.camera.target.at(0) - scene.camera.position.at(0);
        if (!camera->find("focus_distance")) scene.camera.focus_distance = ahead.norm();
    }
    return context.finish();
}

}  // namespace restir
