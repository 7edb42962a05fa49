#include "integrators/caustics/casters.h"

#include "core/scene/assets.h"
#include "integrators/caustics/manifold.h"

namespace restir {
namespace {

float share_of(const Material& material) {
    if (material.type == MaterialType::coated_diffuse) return 0.05F;
    return material.type == MaterialType::metallic_roughness && !may_refract(material) ? 0.3F : 1;
}

Caster sphere_about(const Mesh& mesh) {
    Caster sphere{mesh_bounds(mesh).center(), 0};
    for (const Vec3 position : mesh.positions) sphere.radius = max(sphere.radius, length(position - sphere.center));
    return sphere;
}

Caster sphere_about(ShapeType shape) {
    const Box box = unit_bounds(shape);
    return {box.center(), shape == ShapeType::cylinder ? 0.5F * length(box.size()) : 1};
}

Caster placed(Caster caster, const Scene& scene, double time, const Vector& origin) {
    const Instance& instance = scene.instances[caster.instance];
    const Transform pose = scene.node_to_world(instance.node, time) * instance.transform;
    caster.center = to_vec3(pose * to_vector(caster.center) - origin);
    caster.radius *= 1.01F * float(pose.linear().colwise().norm().maxCoeff());
    return caster;
}

}  // namespace

bool has_delta_lobes(const Material& material) {
    const auto smooth = [&](const Param& roughness) { return may_be_smooth(material, roughness); };
    switch (material.type) {
        case MaterialType::thin_dielectric: return true;
        case MaterialType::conductor:
        case MaterialType::dielectric:
        case MaterialType::coated_diffuse: return smooth(material.roughness);
        case MaterialType::coated_conductor: return smooth(material.roughness) || smooth(material.coat_roughness);
        case MaterialType::metallic_roughness:
            return smooth(material.roughness) || (!is_black(material.coat.value) && smooth(material.coat_roughness));
        default: return false;
    }
}

Casters::Casters(const Scene& scene) {
    std::map<int32_t, Caster> meshes;
    std::vector<std::pair<float, Caster>> sized;
    for (size_t i = 0; i < scene.instances.size(); ++i) {
        const Instance& instance = scene.instances[i];
        const Material& material = scene.materials[instance.material];
        if (!has_delta_lobes(material)) continue;
        const bool is_mesh = instance.shape == ShapeType::mesh;
        if (is_mesh && !meshes.contains(instance.mesh))
            meshes[instance.mesh] = sphere_about(*scene.meshes[instance.mesh]);
        Caster caster = is_mesh ? meshes[instance.mesh] : sphere_about(instance.shape);
        caster.instance = int32_t(i);
        caster.share = share_of(material);
        const float size = caster.share * square(placed(caster, scene, 0, Vector::Zero()).radius);
        if (size > 0) sized.emplace_back(size, caster);
    }
    std::ranges::stable_sort(sized, std::greater(), &std::pair<float, Caster>::first);
    for (size_t i = 0; i < std::min(sized.size(), most); ++i) own_.push_back(sized[i].second);
}

std::span<const Caster> Casters::place(Device& device, const FrameState& frame) {
    if (placed_.size() == 0 || frame.assets->geometry_moves) {
        std::vector<Caster> casters = own_;
        for (Caster& caster : casters) caster = placed(caster, *frame.host_scene, frame.time, frame.assets->origin);
        placed_.ensure(device, casters.size());
        placed_.upload(casters);
    }
    return {placed_.data(), placed_.size()};
}

}  // namespace restir
