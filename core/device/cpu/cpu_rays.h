// The CPU's ray provider.
#pragma once

#include "core/device/cpu/embree_rays.h"
#include "core/device/cpu/short_list.h"

namespace restir {

struct CpuRays {
    uint64_t count = 0;

    [[gnu::always_inline]] Hit closest(const SceneView& scene, const Ray& ray, RayMask mask = all_surfaces) {
        ++count;
        if (const ShortList* list = ShortList::of(scene)) return list->closest(scene, ray, mask);
        return embree_closest(scene, ray, mask);
    }

    /// The same, for call sites off the common path.
    [[gnu::noinline]] Hit closest_apart(const SceneView& scene, const Ray& ray, RayMask mask) {
        return closest(scene, ray, mask);
    }

    /// Whether a solid surface is in the way.
    [[gnu::always_inline]] bool occluded(const SceneView& scene, const Ray& ray) {
        ++count;
        if (const ShortList* list = ShortList::of(scene)) return list->occluded(scene, ray);
        return embree_occluded(scene, ray);
    }

    /// Many at once. `coherent` rays start near each other and point the same way.
    void closest(const SceneView& scene, std::span<const Ray* const> rays, Hit* hits, bool coherent) {
        count += rays.size();
        const ShortList* list = ShortList::of(scene);
        if (list == nullptr) return embree_closest(scene, rays, hits, coherent);
        for (const Ray* ray : rays) new (hits++) Hit(list->closest(scene, *ray, all_surfaces));
    }

    void occluded(const SceneView& scene, std::span<const Ray* const> rays, bool* blocked) {
        count += rays.size();
        const ShortList* list = ShortList::of(scene);
        if (list == nullptr) return embree_occluded(scene, rays, blocked);
        for (const Ray* ray : rays) *blocked++ = list->occluded(scene, *ray);
    }
};

}  // namespace restir
