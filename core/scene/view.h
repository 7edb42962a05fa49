// The scene at one instant, as kernels read it: flat arrays in device memory. Positions are relative to the stage's
// origin, which lies near the camera, so that float precision is spent where it is seen.
#pragma once

#include "core/lights/light_view.h"
#include "core/scene/camera_view.h"
#include "core/scene/kinds.h"
#include "core/scene/ray.h"
#include "core/shading/material.h"
#include "core/shading/texture.h"

namespace restir {

struct Triangle {
    uint32_t a, b, c;
};

struct Placement {
    Affine to_world, to_object;
    Rgb emission_scale;
};

/// What does not change about an instance. The fields that every hit reads come first.
struct alignas(64) InstanceView {
    const Triangle* triangles;
    const Vec3* positions;
    const Vec3* normals;
    const Vec2* uvs;
    int32_t material;
    int32_t first_light;  ///< that of primitive 0, or `none`
    uint32_t placement;
    int32_t inside, outside;
    ShapeType shape;
    bool flat;     ///< `positions` are in world space
    bool rotated;  ///< normals need transforming
    bool moves;
    bool flipped;
    bool see_through;
    bool culled;
    bool two_sided_emission;
    bool unlit;

    const Vec2* second_uvs;
    const Vec4* tangents;
    const Vec4* colors;
    Param emission;
    float u_max, v_min, v_max;
    UvMap uv_map;

    RESTIR_HD RayMask mask() const { return see_through ? see_through_surfaces : solid_surfaces; }
    RESTIR_HD bool is_partial() const { return u_max < 1 || v_min > 0 || v_max < 1; }
};

struct SceneView {
    BvhHandles bvh;
    const InstanceView* instances;
    const Placement* still_placements;
    const Placement* moving_placements;
    const Material* materials;
    TextureSet textures;
    const float* coat_tables;
    const MediumView* media;
    bool has_see_through;
    Box bounds;  ///< of the geometry at time 0
    LightSet lights;
    CameraView camera;

    RESTIR_HD const Placement& placement(const InstanceView& instance) const {
        return (instance.moves ? moving_placements : still_placements)[instance.placement];
    }
};

}  // namespace restir
