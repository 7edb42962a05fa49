// Shapes, their instances and the media inside them.
#include <fmt/ranges.h>

#include "core/import/mitsuba/importer.h"

namespace restir::mitsuba {
namespace {

Transform cylinder_frame(Object& shape) {
    const Vector start = shape.vector("p0", Vector::Zero());
    const Vector axis = shape.vector("p1", Vector::UnitZ()) - start;
    if (axis.isZero(0)) throw InputError("{}: a cylinder's 'p0' and 'p1' must differ", shape.place);
    const double radius = shape.positive("radius", 1);
    Transform frame(Eigen::Translation3d{start});
    frame.linear() = basis_around(axis.normalized()) * Vector(radius, radius, axis.norm()).asDiagonal();
    return frame;
}

/// The part of a linear map that changes how normals are averaged. Rotation and uniform scale do not, and a mesh can
/// be shared among placements that differ only by them.
Eigen::Matrix3d stretch_of(const Eigen::Matrix3d& linear) {
    const double determinant = linear.determinant();
    if (!(std::abs(determinant) > 0)) return Eigen::Matrix3d::Identity();
    Eigen::Matrix3d unit = linear / std::cbrt(std::abs(determinant));
    return unit.isUnitary(1e-4) ? Vector(determinant < 0 ? -1 : 1, 1, 1).asDiagonal() : unit;
}

}  // namespace

void Importer::add_shapes(const std::vector<Object*>& shapes) {
    std::map<const Object*, std::vector<Instance>> groups;
    std::vector<std::pair<const std::vector<Instance>*, Transform>> placements;
    size_t count = 0;
    for (Object* shape : shapes) {
        if (shape->type == "shapegroup") continue;
        const bool is_instance = shape->type == "instance";
        Object* const group = is_instance ? shape->child("shape") : shape;
        if (is_instance && (group == nullptr || group->type != "shapegroup")) {
            throw InputError("{}: an instance needs a <ref> to a shapegroup", shape->place);
        }
        const auto [entry, is_new] = groups.try_emplace(group);
        if (is_new) entry->second = members_of(*group);
        placements.emplace_back(&entry->second, is_instance ? shape->transform("to_world") : Transform::Identity());
        if (is_instance) shape->reject_unread();
        count += entry->second.size();
        if (count > max_instances) throw InputError("{}: past the limit of {} shapes", shape->place, max_instances);
    }
    scene_.instances.reserve(count);
    for (const auto& [members, to_world] : placements) {
        for (const Instance& member : *members) {
            scene_.instances.emplace_back(member).transform = to_world * member.transform;
        }
    }
}

std::vector<Instance> Importer::members_of(Object& group) {
    const bool is_group = group.type == "shapegroup" || group.type == "merge";
    const std::vector<Object*> shapes = is_group ? group.children("shape") : std::vector{&group};
    if (is_group) group.reject_unread();
    std::vector<Instance> members;
    for (Object* shape : shapes) {
        if (shape->type == "instance" || shape->type == "shapegroup" || shape->type == "merge") {
            throw InputError("{}: {} cannot stand inside {}", shape->place, shape->title(), group.title());
        }
        if (std::optional<Instance> member = convert_shape(*shape)) members.push_back(std::move(*member));
    }
    return members;
}

std::optional<Instance> Importer::convert_shape(Object& shape) {
    Instance instance;
    instance.name = shape.id;
    Object* const emitter = shape.child("emitter");
    if (emitter != nullptr) instance.emission = emission(*emitter);
    const PlacedMaterial material = material_of(shape, emitter != nullptr);
    instance.material = material.index;
    instance.inside = medium(shape, "interior");
    instance.outside = medium(shape, "exterior");
    instance.flipped = shape.flag("flip_normals", false);
    for (const char* kind : {"subsurface", "sensor"}) {
        if (const Object* child = shape.child(kind)) context_.unsupported(child->place, child->title(), "nothing");
    }
    if (!read_geometry(shape, instance, material.textured || instance.emission.radiance.texture != none)) return {};
    shape.ignore({"silhouette_sampling_weight"});
    shape.reject_unread();
    return instance;
}

bool Importer::read_geometry(Object& shape, Instance& instance, bool textured) {
    const std::string& type = shape.type;
    const Transform to_world = shape.transform("to_world");
    instance.transform = to_world;
    if (type == "sphere") {
        instance.shape = ShapeType::sphere;
        instance.transform.translate(shape.vector("center", Vector::Zero())).scale(shape.positive("radius", 1));
        // Of the analytic shapes, Mitsuba turns only the sphere inside out under a mirror.
        instance.flipped ^= to_world.linear().determinant() < 0;
    } else if (type == "disk") {
        instance.shape = ShapeType::disk;
        instance.uv_map = {{0, 1}, {1, 0}};
    } else if (type == "cylinder") {
        instance.shape = ShapeType::cylinder;
        instance.transform = to_world * cylinder_frame(shape);
    } else if (type == "rectangle" || type == "cube") {
        shape.ignore({"face_normals"});
        instance.mesh = context_.add_mesh(type, type == "cube" ? unit_cube : unit_rectangle);
    } else if (type == "obj" || type == "ply" || type == "serialized") {
        instance.mesh = add_mesh(shape, stretch_of(to_world.linear()), textured);
    } else {
        refuse_type(shape,
                    {"obj", "ply", "serialized", "rectangle", "cube", "sphere", "disk", "cylinder", "instance", "merge",
                     "shapegroup"},
                    {"bsplinecurve", "linearcurve", "sdfgrid", "ellipsoids", "ellipsoidsmesh", "blender", "hair",
                     "heightfield", "deformable"},
                    "nothing");
        return false;
    }
    return true;
}

int32_t Importer::add_mesh(Object& shape, const Eigen::Matrix3d& stretch, bool textured) {
    const std::filesystem::path file = file_of(shape);
    const std::string type = shape.type;
    const bool face_normals = shape.flag("face_normals", false);
    const bool flip_v = type != "serialized" && shape.flag("flip_tex_coords", type == "obj");
    const int index = type == "serialized" ? shape.integer("shape_index", 0, 0, std::numeric_limits<int>::max()) : 0;
    if (shape.before_version_2) {
        shape.ignore({"collapse", "srgb"});
        if (shape.has("max_smooth_angle"))
            context_.unsupported(shape.place, "maxSmoothAngle", "the mesh's own normals");
        if (type == "obj" && shape.has("shape_index")) {
            context_.unsupported(shape.place, "shapeIndex in an OBJ file", "the whole file");
        }
        if (type == "obj" && shape.flag("load_materials", true) && shape.children("bsdf").empty()) {
            note_change(shape, "an OBJ shape's own materials are not read");
        }
    }
    const std::string key = fmt::format("{} {} {} {} {} {} {}", file.string(), type, index, face_normals, flip_v,
                                        textured, fmt::join(stretch.data(), stretch.data() + stretch.size(), " "));
    const auto read = [=] {
        Mesh mesh = type == "obj" ? read_obj(file) : type == "ply" ? read_ply(file) : read_serialized(file, index);
        if (flip_v) {
            for (Vec2& uv : mesh.uvs) uv.y = 1 - uv.y;
        }
        mesh.colors = {};
        set_normals(mesh, face_normals, stretch);
        if (textured && mesh.uvs.empty()) set_barycentric_uvs(mesh);
        if (mesh.normals.empty() && stretch.determinant() < 0) {
            for (auto& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
        }
        return mesh;
    };
    return context_.add_mesh(key, read, file.string());
}

Importer::PlacedMaterial Importer::material_of(Object& shape, bool emits) {
    if (Object* const object = shape.child("bsdf")) {
        return once<PlacedMaterial, const Object*>(materials_, object, *object, [&] {
            const Bsdf converted = bsdf(*object);
            return PlacedMaterial{scene_.add_material(converted.material, object->id), converted.textured};
        });
    }
    if (shape.has("interior") || shape.has("exterior")) note_change(shape, "a medium's boundary is diffuse by default");
    const auto [entry, is_new] = default_materials_.try_emplace(emits, none);
    if (is_new) entry->second = scene_.add_material({.back = BackFace::black, .color = constant(emits ? 0 : 0.5F)});
    return {entry->second, false};
}

int32_t Importer::medium(Object& parent, std::string_view name) {
    const Property* const property = parent.find(name);
    if (property == nullptr) return none;
    Object* const* const object = std::get_if<Object*>(&property->value);
    if (object == nullptr || (*object)->kind != "medium") reject_value(*property, "a <medium>");
    return medium(**object);
}

int32_t Importer::medium(Object& object) {
    if (!renders_media_) {
        context_.note("media are ignored, as they are by the file's integrator");
        return none;
    }
    return once<int32_t, const Object*>(media_, &object, object, [&] { return convert_medium(object); });
}

int32_t Importer::convert_medium(Object& object) {
    if (object.type != "homogeneous") {
        refuse_type(object, {"homogeneous"}, {"heterogeneous"}, "vacuum");
        return none;
    }
    if (object.before_version_2 && object.has("material")) {
        context_.unsupported(object.place, "scattering medium", "vacuum");
        return none;
    }
    Rgb absorption{};
    Rgb scattering{};
    if (object.before_version_2 && (object.has("sigma_a") || object.has("sigma_s"))) {
        absorption = color(object, "sigma_a", 0, Quantity::coefficient);
        scattering = color(object, "sigma_s", 0, Quantity::coefficient);
    } else {
        const Rgb extinction = color(object, "sigma_t", 1, Quantity::coefficient);
        scattering = extinction * color(object, "albedo", 0.75F, Quantity::reflectance);
        absorption = extinction - scattering;
    }
    const auto scale = float(object.number("scale", 1, 0));
    if (!is_black(scattering * scale)) context_.unsupported(object.place, "scattering medium", "its absorption alone");
    object.children("phase");
    object.ignore({"has_spectral_extinction", "sample_emitters", "g", "strategy", "sampling_density"});
    object.reject_unread();
    scene_.media.push_back({absorption * scale});
    return int32_t(scene_.media.size()) - 1;
}

}  // namespace restir::mitsuba
