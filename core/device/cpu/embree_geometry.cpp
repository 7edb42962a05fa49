#include "core/device/cpu/embree_geometry.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/device/cpu/embree_rays.h"
#include "core/device/embree_handles.h"
#include "core/scene/shapes.h"

namespace restir {
namespace {

using Object = GeometryInput::Object;

Hit intersect_lane(const void* objects, uint32_t primitive, const RTCRayQueryContext* context, RTCRayN* rays,
                   uint32_t size, uint32_t lane) {
    const Object& object = (*static_cast<const std::vector<Object>*>(objects))[primitive];
    if ((RTCRayN_mask(rays, size, lane) & object.mask) == 0) return {};
    const Ray ray{{RTCRayN_org_x(rays, size, lane), RTCRayN_org_y(rays, size, lane), RTCRayN_org_z(rays, size, lane)},
                  RTCRayN_tnear(rays, size, lane),
                  {RTCRayN_dir_x(rays, size, lane), RTCRayN_dir_y(rays, size, lane), RTCRayN_dir_z(rays, size, lane)},
                  RTCRayN_tfar(rays, size, lane)};
    return intersect_shape(*reinterpret_cast<const EmbreeContext*>(context)->scene, object.instance, ray);
}

void intersect_shapes(const RTCIntersectFunctionNArguments* query) {
    const uint32_t size = query->N;
    RTCRayN* rays = RTCRayHitN_RayN(query->rayhit, size);
    RTCHitN* hits = RTCRayHitN_HitN(query->rayhit, size);
    for (uint32_t lane = 0; lane < size; ++lane) {
        if (query->valid[lane] == 0) continue;
        const Hit hit = intersect_lane(query->geometryUserPtr, query->primID, query->context, rays, size, lane);
        if (!hit.point.exists()) continue;
        RTCRayN_tfar(rays, size, lane) = hit.t;
        RTCHitN_u(hits, size, lane) = hit.point.uv.x;
        RTCHitN_v(hits, size, lane) = hit.point.uv.y;
        RTCHitN_primID(hits, size, lane) = uint32_t(hit.point.instance);
        RTCHitN_geomID(hits, size, lane) = query->geomID;
        RTCHitN_instID(hits, size, lane, 0) = RTC_INVALID_GEOMETRY_ID;
    }
}

void occlude_shapes(const RTCOccludedFunctionNArguments* query) {
    for (uint32_t lane = 0; lane < query->N; ++lane) {
        if (query->valid[lane] != 0 &&
            intersect_lane(query->geometryUserPtr, query->primID, query->context, query->ray, query->N, lane)
                .point.exists()) {
            RTCRayN_tfar(query->ray, query->N, lane) = -std::numeric_limits<float>::infinity();
        }
    }
}

void bound_shape(const RTCBoundsFunctionArguments* query) {
    const Object& object = (*static_cast<const std::vector<Object>*>(query->geometryUserPtr))[query->primID];
    const Box box = transformed(object.to_world, object.own_bounds);
    *query->bounds_o = {box.low.x, box.low.y, box.low.z, 0, box.high.x, box.high.y, box.high.z, 0};
}

/// An Embree scene, with the instance that each of its geometries stands for.
class EmbreeTree {
public:
    EmbreeTree(RTCDevice device, RTCBuildQuality quality, RTCSceneFlags flags)
        : device_(device), scene_(rtcNewScene(device)) {
        rtcSetSceneBuildQuality(scene_.get(), quality);
        rtcSetSceneFlags(scene_.get(), flags | RTC_SCENE_FLAG_ROBUST);
    }

    void add_mesh(const GeometryInput::Mesh& mesh, int32_t instance, RayMask mask) {
        RTCGeometry geometry = add(RTC_GEOMETRY_TYPE_TRIANGLE, instance, mask);
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, mesh.positions.data(), 0,
                                   sizeof(Vec3), mesh.positions.size());
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, mesh.triangles.data(), 0,
                                   sizeof(Triangle), mesh.triangles.size());
        rtcCommitGeometry(geometry);
    }

    /// `shapes` must stay where it is.
    RTCGeometry add_shapes(std::vector<Object>& shapes, RTCBuildQuality quality) {
        if (shapes.empty()) return nullptr;
        RTCGeometry geometry = add(RTC_GEOMETRY_TYPE_USER, none, all_surfaces);
        rtcSetGeometryUserPrimitiveCount(geometry, uint32_t(shapes.size()));
        rtcSetGeometryUserData(geometry, &shapes);
        rtcSetGeometryBoundsFunction(geometry, bound_shape, &shapes);
        rtcSetGeometryIntersectFunction(geometry, intersect_shapes);
        rtcSetGeometryOccludedFunction(geometry, occlude_shapes);
        rtcSetGeometryBuildQuality(geometry, quality);
        rtcCommitGeometry(geometry);
        return geometry;
    }

    RTCGeometry add_instance(const EmbreeTree& prototype, const Object& object) {
        RTCGeometry geometry = add(RTC_GEOMETRY_TYPE_INSTANCE, object.instance, object.mask);
        rtcSetGeometryInstancedScene(geometry, prototype.scene_.get());
        place(geometry, object.to_world);
        return geometry;
    }

    static void place(RTCGeometry instance, const Affine& to_world) {
        (to_world.is_invertible() ? rtcEnableGeometry : rtcDisableGeometry)(instance);
        rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, &to_world);
        rtcCommitGeometry(instance);
    }

    void commit() {
        rtcCommitScene(scene_.get());
        check_embree(device_);
    }

    BvhHandles::Tree handle() const {
        return instances_.empty() ? BvhHandles::Tree{} : BvhHandles::Tree{scene_.get(), instances_.data()};
    }

private:
    RTCGeometry add(RTCGeometryType type, int32_t instance, RayMask mask) {
        const EmbreeOwned<RTCGeometry> geometry(rtcNewGeometry(device_, type));
        rtcSetGeometryMask(geometry.get(), mask);
        rtcAttachGeometryByID(scene_.get(), geometry.get(), uint32_t(instances_.size()));
        check_embree(device_);
        instances_.push_back(instance);
        return rtcGetGeometry(scene_.get(), uint32_t(instances_.size() - 1));
    }

    RTCDevice device_;
    EmbreeOwned<RTCScene> scene_;
    std::vector<int32_t> instances_;
};

class EmbreeTopLevel final : public TopLevel {
public:
    EmbreeTopLevel(RTCDevice device, const std::vector<Object>& objects,
                   const std::map<int32_t, EmbreeTree>& prototypes, BvhHandles::Tree flat)
        : flat_(flat), tree_(device, RTC_BUILD_QUALITY_LOW, RTC_SCENE_FLAG_DYNAMIC) {
        for (const Object& object : objects) {
            const bool is_shape = object.mesh == none;
            members_.push_back(
                {is_shape ? nullptr : tree_.add_instance(prototypes.at(object.mesh), object), shapes_.size()});
            if (is_shape) shapes_.push_back(object);
        }
        shape_geometry_ = tree_.add_shapes(shapes_, RTC_BUILD_QUALITY_REFIT);
        tree_.commit();
    }

    BvhHandles refit(const SceneView& /*scene*/, std::span<const std::pair<uint32_t, Affine>> moved) override {
        for (const auto& [index, to_world] : moved) {
            const Member& member = members_[index];
            if (member.instance != nullptr) {
                EmbreeTree::place(member.instance, to_world);
            } else {
                shapes_[member.shape].to_world = to_world;
            }
        }
        if (shape_geometry_ != nullptr) rtcCommitGeometry(shape_geometry_);
        tree_.commit();
        return {flat_, tree_.handle()};
    }

private:
    struct Member {
        RTCGeometry instance;  ///< null for an analytic shape
        size_t shape;
    };

    BvhHandles::Tree flat_;
    std::vector<Object> shapes_;
    std::vector<Member> members_;
    EmbreeTree tree_;
    RTCGeometry shape_geometry_ = nullptr;
};

/// Splitting triangles speeds rays up by several percent, but takes too long and too much memory in a huge scene.
RTCBuildQuality quality_for(size_t triangles) {
    return triangles < 2'000'000 ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM;
}

/// Embree can be compiled in ways that would silently change what rays find.
void check_build_options(RTCDevice device) {
    if (rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_RAY_MASK_SUPPORTED) == 0 ||
        rtcGetDeviceProperty(device, RTC_DEVICE_PROPERTY_BACKFACE_CULLING_ENABLED) != 0)
        throw std::runtime_error("Embree must be built with EMBREE_RAY_MASK, and without EMBREE_BACKFACE_CULLING");
}

class EmbreeGeometry final : public Geometry {
public:
    explicit EmbreeGeometry(GeometryInput input) : placed_(std::move(input.placed)) {
        check_build_options(device_.get());
        size_t triangles = 0;
        for (const GeometryInput::Mesh& mesh : input.meshes) triangles += mesh.triangles.size();
        const RTCBuildQuality quality = quality_for(triangles);
        flat_.emplace(device_.get(), quality, RTC_SCENE_FLAG_NONE);
        for (const Object& object : input.flat) {
            if (object.mesh == none) {
                flat_shapes_.push_back(object);
            } else {
                flat_->add_mesh(input.meshes[object.mesh], object.instance, object.mask);
            }
        }
        flat_->add_shapes(flat_shapes_, RTC_BUILD_QUALITY_MEDIUM);
        flat_->commit();
        for (const Object& object : placed_) {
            if (object.mesh == none || prototypes_.contains(object.mesh)) continue;
            EmbreeTree& tree =
                prototypes_.try_emplace(object.mesh, device_.get(), quality, RTC_SCENE_FLAG_NONE).first->second;
            tree.add_mesh(input.meshes[object.mesh], object.instance, all_surfaces);
            tree.commit();
        }
    }

    std::unique_ptr<TopLevel> make_top_level() override {
        return std::make_unique<EmbreeTopLevel>(device_.get(), placed_, prototypes_, flat_->handle());
    }

private:
    EmbreeOwned<RTCDevice> device_ = make_embree_device();
    std::vector<Object> placed_;
    std::vector<Object> flat_shapes_;
    std::optional<EmbreeTree> flat_;
    std::map<int32_t, EmbreeTree> prototypes_;
};

}  // namespace

std::unique_ptr<Geometry> build_embree_geometry(GeometryInput input) {
    return std::make_unique<EmbreeGeometry>(std::move(input));
}

}  // namespace restir
