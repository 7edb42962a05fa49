// The geometry of a scene as small as the Cornell box. Testing every primitive, 8 at a time and with no branch to
// mispredict, is faster than searching a hierarchy.
#pragma once

#include "core/device/device.h"

namespace restir {

/// Whether there are so few triangles and shapes.
bool suits_short_list(const GeometryInput& input);
std::unique_ptr<Geometry> build_short_list(GeometryInput input);

class ShortList {
public:
    /// The list that holds all of a view's geometry, or null. Its handles name one node, and no primitives beside it.
    static const ShortList* of(const SceneView& scene) {
        return scene.bvh.flat.primitives == nullptr ? static_cast<const ShortList*>(scene.bvh.flat.nodes) : nullptr;
    }
    BvhHandles handles() const { return {{this, nullptr}}; }

    virtual ~ShortList() = default;
    virtual Hit closest(const SceneView& scene, const Ray& ray, RayMask mask) const = 0;
    virtual bool occluded(const SceneView& scene, const Ray& ray) const = 0;
};

}  // namespace restir
