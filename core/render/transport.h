// Following light in a straight line: across see-through surfaces and absorbing media, to a vertex or to a light.
#pragma once

#include "core/lights/emitters.h"
#include "core/shading/make_bsdf.h"

namespace restir {

/// The fixed dimensions of a path: one block for the camera, and one for each bounce.
struct CameraNumbers : SobolBlock {
    RESTIR_HD explicit CameraNumbers(SampleKey key) : SobolBlock(key, 0) {}
    RESTIR_HD Vec2 filter() const { return pair(0); }
    RESTIR_HD Vec2 lens() const { return pair(1); }
};

/// The second pair of a block picks a point on a light, and the numbers beside it pick the light.
struct LightNumbers : SobolBlock {
    using SobolBlock::SobolBlock;
    RESTIR_HD Vec2 light_point() const { return pair(1); }
    RESTIR_HD Vec2 light_choice() const { return {third(1), spare(1)}; }
};

struct BounceNumbers : LightNumbers {
    RESTIR_HD BounceNumbers(SampleKey key, int bounce) : LightNumbers(key, uint32_t(bounce) + 1) {}
    RESTIR_HD Vec2 direction() const { return pair(0); }
    RESTIR_HD float lobe() const { return third(0); }
    RESTIR_HD float roulette() const { return spare(0); }
};

/// The share of light that a see-through instance lets by undeflected. `media` is the stack on either side of it.
RESTIR_HD_CALL float transparency_at(const SceneView& scene, SurfacePoint point, MediumStack media) {
    const InstanceView& instance = scene.instances[point.instance];
    if (scene.materials[instance.material].type == MaterialType::interface) return 1;
    const MediumView* around = media.around(scene.media, instance.inside);
    if (around != nullptr && around->priority > scene.media[instance.inside].priority) return 1;
    return 1 - opacity_at(scene, point);
}

/// A straight piece of a path, on its way to the next vertex.
struct Segment {
    static constexpr int max_crossings = 4096;

    Ray ray;  ///< from the last surface that it crossed
    MediumStack media;
    int32_t crossings = 0;

    /// What the medium lets through up to `t`.
    RESTIR_HD Rgb transmittance(const SceneView& scene, float t) const {
        return media.transmittance(scene.media, t - ray.t_min);
    }

    /// Makes it a shadow ray.
    RESTIR_HD void end_at(const LightConnection& light) {
        if (!light.finite) return;
        const Vec3 span = light.end - ray.origin;
        ray.t_max = max(length(span) * (1 - 0x1p-18F), 1e-30F);
        ray.direction = normalize_or(span, light.direction);
    }

    RESTIR_HD void cross(const SceneView& scene, const Hit& hit, const Surface& surface) {
        const InstanceView& instance = scene.instances[hit.point.instance];
        media = media.across(scene.media, instance.inside, instance.outside, dot(surface.normal, ray.direction) < 0);
        const Vec3 origin = surface.origin_toward(ray.direction);
        if (ray.t_max < far_away) {
            // It must still end where it did, just clear of a light.
            const Vec3 rest = ray.origin - origin + ray.direction * ray.t_max;
            ray.t_max = max(dot(rest, ray.direction), 0.0F);
            ray.direction = ray.t_max > 0 && ray.t_max < 1e18F ? normalize_or(rest, ray.direction) : ray.direction;
        }
        ray.origin = origin;
        ray.t_min = 0;
        if (++crossings >= max_crossings) ray.t_max = 0;
    }
};

template <class Rays>
RESTIR_HD_CALL Rgb see_through_transmittance(const SceneView& scene, Segment segment, Rays& rays) {
    Rgb passed = splat(1);
    while (!is_black(passed)) {
        const Hit hit = rays.closest_apart(scene, segment.ray, see_through_surfaces);
        if (!hit.point.exists()) return passed * segment.transmittance(scene, segment.ray.t_max);
        passed *= segment.transmittance(scene, hit.t) * transparency_at(scene, hit.point, segment.media);
        segment.cross(scene, hit, surface_at(scene, hit.point));
    }
    return passed;
}

/// Calls `trace` with a ray provider of its own, so that the caller's can stay in a register.
template <class Rays, class Trace>
RESTIR_HD auto apart(Rays& rays, const Trace& trace) {
    Rays own;
    const auto result = trace(own);
    rays.count += own.count;
    return result;
}

/// What gets along a shadow ray that no solid surface blocks.
template <class Rays>
RESTIR_HD Rgb unblocked_transmittance(const SceneView& scene, const Segment& segment, Rays& rays) {
    if (!scene.has_see_through) return segment.transmittance(scene, segment.ray.t_max);
    return apart(rays, [&](Rays& own) { return see_through_transmittance(scene, segment, own); });
}

/// A place where a path scatters.
struct Vertex {
    SurfacePoint point;
    Surface surface;
    Bsdf bsdf;
    MediumStack media;  ///< on the side that the path came from

    /// Lights are seen from just off the surface, on the viewer's side.
    RESTIR_HD Vec3 lit_position() const { return surface.position + bsdf.side * surface.epsilon; }

    RESTIR_HD MediumStack media_toward(const SceneView& scene, Vec3 direction) const {
        if (dot(direction, bsdf.side) > 0) [[likely]]
            return media;
        const InstanceView& instance = scene.instances[point.instance];
        return media.across(scene.media, instance.inside, instance.outside, dot(direction, surface.normal) < 0);
    }

    RESTIR_HD Segment leave(const SceneView& scene, Vec3 direction) const {
        return {{surface.origin_toward(direction), 0, direction, far_away}, media_toward(scene, direction)};
    }

    RESTIR_HD Segment shadow_segment(const SceneView& scene, const LightConnection& light) const {
        Segment segment = leave(scene, light.direction);
        segment.end_at(light);
        return segment;
    }

    /// The share of a light's radiance that arrives here.
    template <class Rays>
    RESTIR_HD Rgb visibility(const SceneView& scene, const LightConnection& light, Rays& rays) const {
        const Segment segment = shadow_segment(scene, light);
        return rays.occluded(scene, segment.ray) ? Rgb{} : unblocked_transmittance(scene, segment, rays);
    }
};

RESTIR_HD Vertex make_vertex(const SceneView& scene, const SurfacePoint& point, const Surface& surface,
                             Vec3 toward_viewer, MediumStack media, LobeStorage& lobes) {
    return {point, surface, make_bsdf(scene, point, surface, toward_viewer, media, lobes), media};
}

/// Whether a camera ray looks through the back of this surface.
RESTIR_HD bool is_culled(const InstanceView& instance, const Surface& surface, Vec3 direction) {
    return instance.culled && dot(surface.normal, direction) > 0;
}

/// Decides the null lobe: whether a path goes on past this hit undeflected, at no cost in bounces. The number that
/// decides belongs to the path, its bounce and the crossing.
RESTIR_HD bool passes_through(const SceneView& scene, const SurfacePoint& point, const Segment& segment, SampleKey key,
                              int bounce) {
    if (!scene.instances[point.instance].see_through) [[likely]]
        return false;

    return RandomStream(key, hash(uint32_t(segment.crossings) + 1, uint32_t(bounce))).next() <
           transparency_at(scene, point, segment.media);
}

/// The light that a hit lies on, if any.
RESTIR_HD LightPoint light_at(const SceneView& scene, const SurfacePoint& point) {
    const int32_t first = scene.instances[point.instance].first_light;
    return {first == none ? none : first + int32_t(point.primitive), point.uv};
}

/// Where a ray that leaves the scene meets a sky.
RESTIR_HD LightPoint sky_at(const SceneView& scene, int32_t light, Vec3 direction) {
    return {light, sky_coordinates(scene.lights.skies[scene.lights.records[light].owner], direction)};
}

/// What the camera sees of an unlit surface.
RESTIR_HD Rgb unlit_color(const SceneView& scene, const SurfacePoint& point) {
    const InstanceView& instance = scene.instances[point.instance];
    return instance.emission.value * scene.placement(instance).emission_scale * emission_pattern(scene, point);
}

}  // namespace restir
