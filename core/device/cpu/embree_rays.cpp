#include "core/device/cpu/embree_rays.h"

#include <algorithm>

namespace restir {
namespace {

/// With AVX2, Embree would take a wider packet apart.
constexpr size_t width = 8;

/// Lanes past the last ray repeat the first. They are not valid, nor is a ray that has no length.
void fill(RTCRay8& packet, int* valid, std::span<const Ray* const> rays, RayMask mask) {
    for (size_t i = 0; i < width; ++i) {
        const Ray& ray = *rays[i < rays.size() ? i : 0];
        valid[i] = i < rays.size() && ray.t_max >= ray.t_min ? -1 : 0;
        packet.org_x[i] = ray.origin.x;
        packet.org_y[i] = ray.origin.y;
        packet.org_z[i] = ray.origin.z;
        packet.dir_x[i] = ray.direction.x;
        packet.dir_y[i] = ray.direction.y;
        packet.dir_z[i] = ray.direction.z;
        packet.tnear[i] = ray.t_min;
        packet.tfar[i] = ray.t_max;
    }
    std::ranges::fill(packet.time, 0);
    std::ranges::fill(packet.mask, mask);
    std::ranges::fill(packet.flags, 0);
}

}  // namespace

void embree_closest(const SceneView& scene, std::span<const Ray* const> rays, Hit* hits, bool coherent) {
    EmbreeContext context(scene);
    RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.context = &context.base;
    if (coherent) arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;
    std::fill_n(hits, rays.size(), Hit{});
    for (size_t first = 0; first < rays.size(); first += width) {
        const std::span some = rays.subspan(first, std::min(width, rays.size() - first));
        alignas(64) int valid[width];
        RTCRayHit8 query;
        fill(query.ray, valid, some, all_surfaces);
        for (const BvhHandles::Tree& tree : {scene.bvh.flat, scene.bvh.placed}) {
            if (tree.nodes == nullptr) continue;
            RTCHit8& found = query.hit;
            std::ranges::fill(found.geomID, RTC_INVALID_GEOMETRY_ID);
            std::ranges::fill(found.instID[0], RTC_INVALID_GEOMETRY_ID);
            rtcIntersect8(valid, embree_scene(tree), &query, &arguments);
            for (size_t i = 0; i < some.size(); ++i) {
                record_embree_hit(hits[first + i], tree, found.instID[0][i], found.geomID[i], found.primID[i],
                                  {found.u[i], found.v[i]}, query.ray.tfar[i]);
            }
        }
    }
}

void embree_occluded(const SceneView& scene, std::span<const Ray* const> rays, bool* blocked) {
    EmbreeContext context(scene);
    RTCOccludedArguments arguments;
    rtcInitOccludedArguments(&arguments);
    arguments.context = &context.base;
    for (size_t first = 0; first < rays.size(); first += width) {
        const std::span some = rays.subspan(first, std::min(width, rays.size() - first));
        alignas(64) int valid[width];
        RTCRay8 query;
        fill(query, valid, some, solid_surfaces);
        for (const BvhHandles::Tree& tree : {scene.bvh.flat, scene.bvh.placed}) {
            if (tree.nodes != nullptr) rtcOccluded8(valid, embree_scene(tree), &query, &arguments);
        }
        for (size_t i = 0; i < some.size(); ++i) blocked[first + i] = query.tfar[i] < 0;
    }
}

}  // namespace restir
