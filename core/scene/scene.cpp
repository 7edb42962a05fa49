#include "core/scene/scene.h"

#include "core/error.h"

namespace restir {

int32_t Scene::add_material(const Material& material, std::string name) {
    materials.push_back(material);
    material_names.push_back(std::move(name));
    return int32_t(materials.size()) - 1;
}

int32_t Scene::add_texture(const Texture& texture) {
    textures.push_back(texture);
    return int32_t(textures.size()) - 1;
}

int32_t Scene::find_light(const std::string& light_name) {
    for (; indexed_lights_ < lights.size(); ++indexed_lights_)
        light_indices_.try_emplace(lights[indexed_lights_].name, int32_t(indexed_lights_));
    const auto found = light_indices_.find(light_name);
    return found == light_indices_.end() ? none : found->second;
}

void Scene::erase_lights(size_t first, size_t count) {
    lights.erase(lights.begin() + ptrdiff_t(first), lights.begin() + ptrdiff_t(first + count));
    light_indices_ = {};
    indexed_lights_ = 0;
    ++lights_revision;
}

Transform Scene::node_to_world(int32_t node, double time) const {
    Transform result = Transform::Identity();
    for (; node >= 0; node = nodes[node].parent) result = nodes[node].at(time) * result;
    return result;
}

bool Scene::node_moves(int32_t node) const {
    for (; node >= 0; node = nodes[node].parent) {
        if (nodes[node].moves()) return true;
    }
    return false;
}

Transform Scene::camera_to_world(const Camera& view, double time) const {
    const Transform parent = node_to_world(view.node, time);
    const Vector position = view.position.at(time);
    const Vector forward = (parent.linear() * (view.target.at(time) - position)).normalized();
    const Vector side = forward.cross((parent.linear() * view.up.at(time)).normalized());
    if (!(side.norm() > 1e-9)) {
        throw InputError("camera: at {} s, 'target' is at 'position' or straight along 'up' from it", time);
    }
    const Vector right = side.normalized();
    Transform result = Transform::Identity();
    result.linear() << (view.mirrored ? -right : right), right.cross(forward), -forward;
    result.translation() = parent * position;
    return result;
}

Eigen::AlignedBox3d Scene::bounds(double time) const {
    std::vector<Box> boxes;
    boxes.reserve(meshes.size());
    for (const auto& mesh : meshes) boxes.push_back(mesh_bounds(*mesh));
    Eigen::AlignedBox3d all;
    for (const Instance& instance : instances) {
        const Box own = instance.shape == ShapeType::mesh ? boxes[instance.mesh] : unit_bounds(instance.shape);
        if (own.empty()) continue;
        const Transform to_world = node_to_world(instance.node, time) * instance.transform;
        all.extend(Eigen::AlignedBox3d(to_vector(own.low), to_vector(own.high)).transformed(to_world));
    }
    return all;
}

size_t Scene::triangle_count() const {
    size_t count = 0;
    for (const Instance& instance : instances) {
        if (instance.shape == ShapeType::mesh) count += meshes[instance.mesh]->triangles.size();
    }
    return count;
}

Box mesh_bounds(const Mesh& mesh) {
    Box box;
    if (mesh.triangles.empty()) return box;
    for (const Vec3 position : mesh.positions) box.add(position);
    return box;
}

}  // namespace restir
