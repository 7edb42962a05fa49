// The part of a scene on a device that all instants share: meshes, materials, textures and their hierarchies.
#pragma once

#include "core/device/buffer.h"
#include "core/scene/scene.h"

namespace restir {

class SceneAssets {
public:
    SceneAssets(const Scene& scene, std::shared_ptr<Device> owner);

    /// An instance that moves or changes its emission. Its position in `movers` is its moving placement.
    struct Mover {
        int32_t instance;
        int32_t placed;  ///< its index among the placed objects, or `none` if only its emission changes
    };

    const std::shared_ptr<Device> device;
    const uint64_t revision;
    const Eigen::AlignedBox3d bounds;
    /// The world position that kernels call zero.
    const Vector origin;
    /// The scene at time 0, without lights or camera.
    SceneView view{};
    std::vector<Mover> movers;
    bool geometry_moves = false;
    bool emitters_change = false;
    bool has_nested_media = false;
    /// The instance of each light on a surface.
    Buffer<int32_t> light_owners;

    std::vector<Placement> moving_placements(const Scene& scene, double time) const;
    std::unique_ptr<TopLevel> make_top_level() const { return geometry_->make_top_level(); }

private:
    struct Outline {
        Box bounds;
        Vec3 normal;  ///< of a flat shape; else zero
    };

    Transform pose(const Scene& scene, const Instance& instance, double time) const;
    Placement placement(const Scene& scene, const Instance& instance, double time) const;
    InstanceView describe(const Scene& scene, const Instance& instance, bool flat);
    GeometryInput gather_geometry(const Scene& scene, std::vector<InstanceView>& instances);

    // The host's arrays, which the CPU device reads in place, are kept alive here whatever happens to the scene.
    std::vector<std::shared_ptr<const Mesh>> meshes_;
    std::vector<std::shared_ptr<const Bitmap>> images_;
    std::vector<std::vector<Vec3>> positions_;
    ArrayStore store_;
    std::vector<InstanceView> mesh_views_;
    std::vector<Outline> outlines_;
    int highest_priority_ = 0;
    std::unique_ptr<Geometry> geometry_;
    std::unique_ptr<TopLevel> top_level_;
};

}  // namespace restir
