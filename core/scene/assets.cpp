#include "core/scene/assets.h"

#include <tbb/parallel_for.h>

#include <numeric>

#include "core/error.h"
#include "core/scene/flat_materials.h"

namespace restir {
namespace {

constexpr double max_coordinate = 1e9;  // fourth powers of lengths must fit a float

/// The point of the scene's bounds that is nearest to the camera.
Vector choose_origin(const Scene& scene, const Eigen::AlignedBox3d& bounds) {
    const Vector eye = scene.camera_to_world(scene.camera, 0).translation();

    if (bounds.isEmpty()) return eye;
    if (!(bounds.sizes().maxCoeff() < max_coordinate)) {
        throw InputError("{}: the scene is {:g} units across, and the limit is {:g}", scene.name(),
                         bounds.sizes().maxCoeff(), max_coordinate);
    }
    return eye.cwiseMax(bounds.min()).cwiseMin(bounds.max());
}

/// One flat hierarchy traces fastest. So still meshes are copied into it, the cheapest first, up to a budget.
std::vector<bool> meshes_to_flatten(const Scene& scene) {
    constexpr size_t extra_triangles = 2'000'000;
    constexpr size_t cost_of_a_copy = 32;
    std::vector<size_t> uses(scene.meshes.size());
    for (const Instance& instance : scene.instances) {
        if (instance.shape == ShapeType::mesh && !scene.node_moves(instance.node)) ++uses[instance.mesh];
    }
    const auto extra = [&](size_t mesh) {
        return uses[mesh] < 2 ? 0 : (uses[mesh] - 1) * (scene.meshes[mesh]->triangles.size() + cost_of_a_copy);
    };
    std::vector<size_t> order(uses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, extra);
    std::vector<bool> flatten(uses.size());
    size_t spent = 0;
    for (const size_t mesh : order) {
        spent += extra(mesh);
        flatten[mesh] = spent <= extra_triangles;
    }
    return flatten;
}

std::span<const Triangle> triangles_of(const Mesh& mesh) {
    return {reinterpret_cast<const Triangle*>(mesh.triangles.data()), mesh.triangles.size()};
}

bool emits(const Instance& instance) { return !is_black(instance.emission.radiance.value); }

/// The normal on the front of a mesh that lies in one plane; else zero.
Vec3 common_normal(const Mesh& mesh) {
    Vec3 common{};
    for (const auto& [a, b, c] : mesh.triangles) {
        Vec3 normal =
            normalize_or(cross(mesh.positions[b] - mesh.positions[a], mesh.positions[c] - mesh.positions[a]), {});
        if (is_black(normal)) continue;
        if (!mesh.normals.empty()) normal = facing(normal, mesh.normals[a] + mesh.normals[b] + mesh.normals[c]);
        if (is_black(common)) common = normal;
        if (dot(normal, common) < 0.9999F) return {};
    }
    return common;
}

}  // namespace

SceneAssets::SceneAssets(const Scene& scene, std::shared_ptr<Device> owner)
    : device(std::move(owner)),
      revision(scene.content_revision),
      bounds(scene.bounds(0)),
      origin(choose_origin(scene, bounds)),
      meshes_(scene.meshes),
      images_(scene.images),
      store_(*device) {
    flatten_materials(scene, store_, view);
    view.bounds = bounds.isEmpty() ? Box{{}, {}} : Box{to_vec3(bounds.min() - origin), to_vec3(bounds.max() - origin)};
    for (const Medium& medium : scene.media) {
        if (!medium.nested) continue;
        highest_priority_ = has_nested_media ? std::max(highest_priority_, medium.priority) : medium.priority;
        has_nested_media = true;
    }
    for (const auto& mesh : meshes_) {
        InstanceView& arrays = mesh_views_.emplace_back();
        arrays.triangles = reinterpret_cast<const Triangle*>(store_.share(mesh->triangles));
        arrays.normals = store_.share(mesh->normals);
        arrays.uvs = store_.share(mesh->uvs);
        arrays.second_uvs = store_.share(mesh->second_uvs);
        arrays.tangents = store_.share(mesh->tangents);
        arrays.colors = store_.share(mesh->colors);
        outlines_.push_back({mesh_bounds(*mesh), common_normal(*mesh)});
    }

    const std::vector<bool> flatten = meshes_to_flatten(scene);
    std::vector<InstanceView> instances;
    std::vector<Placement> still;
    std::vector<Placement> moving;
    std::vector<int32_t> owners;
    for (const Instance& instance : scene.instances) {
        const auto id = int32_t(instances.size());
        const bool is_mesh = instance.shape == ShapeType::mesh;
        const bool travels = scene.node_moves(instance.node);
        InstanceView& flat =
            instances.emplace_back(describe(scene, instance, !travels && (!is_mesh || flatten[instance.mesh])));
        flat.moves = travels || (emits(instance) && instance.emission.scale.moves());
        std::vector<Placement>& placements = flat.moves ? moving : still;
        flat.placement = uint32_t(placements.size());
        placements.push_back(placement(scene, instance, 0));
        const Affine& map = placements.back().to_world;
        flat.rotated = flat.moves || map.x != Vec3{1, 0, 0} || map.y != Vec3{0, 1, 0} || map.z != Vec3{0, 0, 1};
        if (flat.moves) movers.push_back({id, none});
        geometry_moves |= travels;
        view.has_see_through |= flat.see_through;
        if (emits(instance) && !instance.emission.camera_only) {
            flat.first_light = int32_t(owners.size());
            owners.insert(owners.end(), is_mesh ? meshes_[instance.mesh]->triangles.size() : 1, id);
            emitters_change |= flat.moves;
        }
    }
    GeometryInput input = gather_geometry(scene, instances);
    view.instances = store_.copy(instances);
    view.still_placements = store_.copy(still);
    view.moving_placements = store_.copy(moving);
    light_owners = Buffer<int32_t>(*device, owners);
    geometry_ = device->build(std::move(input));
    top_level_ = geometry_->make_top_level();
    view.bvh = top_level_->refit(view, {});
}

Transform SceneAssets::pose(const Scene& scene, const Instance& instance, double time) const {
    Transform to_world = Eigen::Translation3d(-origin) * scene.node_to_world(instance.node, time) * instance.transform;
    const Outline outline =
        instance.shape == ShapeType::mesh
            ? outlines_[instance.mesh]
            : Outline{unit_bounds(instance.shape), {0, 0, instance.shape == ShapeType::disk ? 1.0F : 0.0F}};
    if (is_black(outline.normal)) return to_world;
    // A flat object may have a scale of zero on the axis that it does not use.
    auto axes = to_world.linear();
    for (int i = 0; i < 3; ++i) {
        if (outline.bounds.low[i] == 0 && outline.bounds.high[i] == 0 && axes.col(i).isZero(0)) {
            axes.col(i) = axes.col((i + 1) % 3).cross(axes.col((i + 2) % 3)).normalized();
        }
    }
    // Shadow rays reach a panel that is flush with a ceiling, so other rays must too. It moves a few roundings forward.
    if (emits(instance) && !instance.emission.two_sided && axes.determinant() != 0) {
        const Vector front = (Eigen::Matrix3d(axes).inverse().transpose() * to_vector(outline.normal)).normalized();
        const double size =
            (to_world * to_vector(outline.bounds.center())).norm() + (axes * to_vector(outline.bounds.size())).norm();
        to_world.translation() += front * (instance.flipped ? -size : size) * 0x1p-19;
    }
    return to_world;
}

Placement SceneAssets::placement(const Scene& scene, const Instance& instance, double time) const {
    const Transform to_world = pose(scene, instance, time);
    if (!(to_world.matrix().cwiseAbs().maxCoeff() < max_coordinate)) {
        throw InputError("{}: at {} s, the transform of '{}' is past the limit of {:g}", scene.name(), time,
                         instance.name, max_coordinate);
    }
    // What has been flattened to nothing has no inverse. Unless it is a still mesh, no ray finds it, so it must not
    // emit.
    const Transform inverse = to_world.inverse();
    const bool invertible = inverse.matrix().allFinite() && inverse.matrix().cwiseAbs().maxCoeff() < 1e18;
    const bool hidden = !invertible && (instance.shape != ShapeType::mesh || scene.node_moves(instance.node));
    return {to_affine(to_world), invertible ? to_affine(inverse) : Affine{{}, {}, {}, {}},
            hidden ? Rgb{} : to_vec3(instance.emission.scale.at(time))};
}

std::vector<Placement> SceneAssets::moving_placements(const Scene& scene, double time) const {
    std::vector<Placement> placements(movers.size());
    tbb::parallel_for(tbb::blocked_range<size_t>(0, movers.size(), 256), [&](const auto& range) {
        for (size_t i = range.begin(); i < range.end(); ++i)
            placements[i] = placement(scene, scene.instances[movers[i].instance], time);
    });
    return placements;
}

InstanceView SceneAssets::describe(const Scene& scene, const Instance& instance, bool flat) {
    const Material& material = scene.materials[instance.material];
    const bool can_be_overridden = instance.inside != none && scene.media[instance.inside].nested &&
                                   scene.media[instance.inside].priority < highest_priority_;
    InstanceView result = instance.shape == ShapeType::mesh ? mesh_views_[instance.mesh] : InstanceView{};
    result.material = instance.material;
    result.first_light = none;
    result.inside = instance.inside;
    result.outside = instance.outside;
    result.shape = instance.shape;
    result.flat = flat;
    result.flipped = instance.flipped;
    result.see_through = material.type == MaterialType::interface || material.opacity.texture != none ||
                         material.opacity.value.x < 1 || material.opacity_cutoff > 1 || can_be_overridden;
    result.culled = material.back == BackFace::culled;
    result.two_sided_emission = instance.emission.two_sided;
    result.unlit = emits(instance) && instance.emission.camera_only;
    result.emission = instance.emission.radiance;
    result.u_max = instance.u_max;
    result.v_min = instance.v_min;
    result.v_max = instance.v_max;
    result.uv_map = instance.uv_map;
    return result;
}

GeometryInput SceneAssets::gather_geometry(const Scene& scene, std::vector<InstanceView>& instances) {
    struct Copy {
        const Mesh* mesh;
        Transform transform;
    };
    std::vector<Copy> copies;
    std::map<int32_t, std::pair<int32_t, Box>> prototypes;
    GeometryInput input;
    for (size_t id = 0; id < instances.size(); ++id) {
        const Instance& instance = scene.instances[id];
        const InstanceView& flat = instances[id];
        GeometryInput::Object object{int32_t(id), none, flat.mask(), unit_bounds(instance.shape),
                                     placement(scene, instance, 0).to_world};
        if (instance.shape == ShapeType::mesh) {
            const Mesh& mesh = *meshes_[instance.mesh];
            if (mesh.triangles.empty()) continue;
            object.mesh = int32_t(copies.size());
            if (flat.flat) {
                copies.push_back({&mesh, pose(scene, instance, 0)});
            } else {
                if (!prototypes.contains(instance.mesh)) {
                    prototypes[instance.mesh] = {object.mesh, outlines_[instance.mesh].bounds};
                    copies.push_back({&mesh, Transform::Identity()});
                }
                std::tie(object.mesh, object.own_bounds) = prototypes[instance.mesh];
            }
        }
        if (flat.moves && !flat.flat) movers[flat.placement].placed = int32_t(input.placed.size());
        (flat.flat ? input.flat : input.placed).push_back(object);
    }

    positions_.resize(copies.size());
    tbb::parallel_for(size_t(0), copies.size(), [&](size_t i) {
        const std::vector<Vec3>& own = copies[i].mesh->positions;
        positions_[i].resize(own.size() + 1);
        tbb::parallel_for(tbb::blocked_range<size_t>(0, own.size(), 1 << 16), [&](const auto& range) {
            for (size_t v = range.begin(); v < range.end(); ++v)
                positions_[i][v] = to_vec3(copies[i].transform * to_vector(own[v]));
        });
    });
    std::vector<const Vec3*> on_device;
    for (size_t i = 0; i < copies.size(); ++i) {
        input.meshes.push_back(
            {std::span(positions_[i]).first(positions_[i].size() - 1), triangles_of(*copies[i].mesh)});
        on_device.push_back(store_.share(positions_[i]));
    }
    for (const auto* objects : {&input.flat, &input.placed}) {
        for (const GeometryInput::Object& object : *objects) {
            if (object.mesh != none) instances[object.instance].positions = on_device[object.mesh];
        }
    }
    return input;
}

}  // namespace restir
