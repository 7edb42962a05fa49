// Ray queries through Embree.
#pragma once

#include <embree4/rtcore.h>

#include <span>

#include "core/scene/view.h"

namespace restir {

/// What the callbacks for analytic shapes need to know.
struct EmbreeContext {
    RTCRayQueryContext base;
    const SceneView* scene;

    explicit EmbreeContext(const SceneView& view) : scene(&view) { rtcInitRayQueryContext(&base); }
};

inline RTCRay embree_ray(const Ray& ray, RayMask mask) {
    return {ray.origin.x,
            ray.origin.y,
            ray.origin.z,
            ray.t_min,
            ray.direction.x,
            ray.direction.y,
            ray.direction.z,
            0,
            ray.t_max,
            mask,
            0,
            0};
}

inline RTCScene embree_scene(const BvhHandles::Tree& tree) {
    return static_cast<RTCScene>(const_cast<void*>(tree.nodes));
}

/// The geometry of the analytic shapes stands for no one instance, and its hits name theirs as the primitive.
inline void record_embree_hit(Hit& hit, const BvhHandles::Tree& tree, uint32_t placed, uint32_t geometry,
                              uint32_t primitive, Vec2 uv, float t) {
    if (geometry == RTC_INVALID_GEOMETRY_ID) return;
    const int32_t instance =
        static_cast<const int32_t*>(tree.primitives)[placed != RTC_INVALID_GEOMETRY_ID ? placed : geometry];
    hit = instance == none ? Hit{{int32_t(primitive), 0, uv}, t} : Hit{{instance, primitive, uv}, t};
}

[[gnu::always_inline]] inline Hit embree_closest(const SceneView& scene, const Ray& ray, RayMask mask) {
    EmbreeContext context(scene);
    RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.context = &context.base;
    RTCRayHit query;
    query.ray = embree_ray(ray, mask);
    Hit hit;
    for (const BvhHandles::Tree& tree : {scene.bvh.flat, scene.bvh.placed}) {
        if (tree.nodes == nullptr) continue;
        query.hit.geomID = query.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
        rtcIntersect1(embree_scene(tree), &query, &arguments);
        const RTCHit& found = query.hit;
        record_embree_hit(hit, tree, found.instID[0], found.geomID, found.primID, {found.u, found.v}, query.ray.tfar);
    }
    return hit;
}

[[gnu::always_inline]] inline bool embree_occluded(const SceneView& scene, const Ray& ray) {
    EmbreeContext context(scene);
    RTCOccludedArguments arguments;
    rtcInitOccludedArguments(&arguments);
    arguments.context = &context.base;
    RTCRay query = embree_ray(ray, solid_surfaces);
    for (const BvhHandles::Tree& tree : {scene.bvh.flat, scene.bvh.placed}) {
        if (tree.nodes != nullptr && query.tfar >= 0) rtcOccluded1(embree_scene(tree), &query, &arguments);
    }
    return query.tfar < 0;
}

/// The same, in packets.
void embree_closest(const SceneView& scene, std::span<const Ray* const> rays, Hit* hits, bool coherent);
void embree_occluded(const SceneView& scene, std::span<const Ray* const> rays, bool* blocked);

}  // namespace restir
