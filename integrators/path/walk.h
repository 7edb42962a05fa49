// The one path walk: from the camera, and from each vertex to the next.
#pragma once

#include "core/lights/light_sampler.h"
#include "core/render/frame.h"
#include "core/render/transport.h"

namespace restir {

RESTIR_HD Receiver receiver_of(const Vertex& vertex) {
    return {vertex.lit_position(), vertex.bsdf.only_reflects ? vertex.bsdf.side : splat(0)};
}

/// Veach's power heuristic.
RESTIR_HD float mis_weight(float own_pdf, float other_pdf) { return 1 / (1 + square(other_pdf / own_pdf)); }

/// A path between two vertices.
struct Walk {
    Segment segment;
    SampleKey key;
    Rgb throughput;
    int32_t bounces;

    /// Takes the walk to the end of its ray. Calls `found(LightPoint)` for each light there, and `seen(Rgb)` for an
    /// unlit surface, with the throughput up to date.
    enum class Arrival : uint8_t { left_scene, passed_through, at_vertex };
    template <class Found, class Seen>
    RESTIR_HD Arrival arrive(const SceneView& scene, const Hit& hit, Surface& surface, const Found& found,
                             const Seen& seen) {
        if (!segment.media.empty()) [[unlikely]]
            throughput *= segment.transmittance(scene, hit.point.exists() ? hit.t : far_away);
        if (!hit.point.exists()) [[unlikely]] {
            const InfiniteLights skies = sky_lights(scene.lights);
            for (int32_t i = 0; i < skies.count; ++i) found(sky_at(scene, skies.first + i, segment.ray.direction));
            return Arrival::left_scene;
        }
        const InstanceView& instance = scene.instances[hit.point.instance];
        surface = surface_at(scene, hit.point);
        if (bounces > 0 || !is_culled(instance, surface, segment.ray.direction)) {
            if (instance.first_light != none) [[unlikely]]
                found(light_at(scene, hit.point));
            if (instance.unlit && bounces == 0) [[unlikely]]
                seen(unlit_color(scene, hit.point));
            if (!passes_through(scene, hit.point, segment, key, bounces)) return Arrival::at_vertex;
        }
        segment.cross(scene, hit, surface);
        return Arrival::passed_through;
    }
};

RESTIR_HD Walk begin_walk(const SceneView& scene, uint32_t pixel, SampleKey key) {
    const CameraNumbers numbers(key);
    const CameraRay camera = scene.camera.sample(pixel, numbers.filter(), numbers.lens());
    return {{camera.ray, scene.camera.media}, key, splat(camera.weight), 0};
}

/// The MIS weight of a ray of density `bsdf_pdf` that found this light. That is 0 if light sampling had no chance.
RESTIR_HD float hit_weight(const SceneView& scene, LightSampler sampler, int32_t light, float light_point_pdf,
                           const Receiver& receiver, float bsdf_pdf) {
    if (bsdf_pdf == 0) return 1;
    return mis_weight(bsdf_pdf, light_probability(scene.lights, sampler, receiver, light) * light_point_pdf);
}

/// A light that a ray has found.
struct FoundLight {
    Rgb radiance;
    float mis;
    float solid_angle;       ///< per unit of the light's own measure
    float distance_squared;  ///< `far_away` for a sky
};

RESTIR_HD float distance_squared_to(const LightConnection& light, Vec3 from) {
    return light.finite ? length_squared(light.end - from) : far_away;
}

RESTIR_HD_CALL FoundLight find_light(const SceneView& scene, LightSampler sampler, LightPoint light, Receiver receiver,
                                     float bsdf_pdf) {
    const LightConnection connection = connect(scene, light, receiver);
    if (is_black(connection.radiance)) return {};
    return {connection.radiance,
            hit_weight(scene, sampler, light.light, connection.solid_angle_pdf, receiver, bsdf_pdf),
            connection.solid_angle, distance_squared_to(connection, receiver.position)};
}

RESTIR_HD Rgb weighted_emission(const SceneView& scene, LightSampler sampler, LightPoint light, Receiver receiver,
                                float bsdf_pdf) {
    // Many camera rays see only the sky, and need neither its density nor their direction back.
    if (bsdf_pdf == 0 && uint32_t(light.light) >= scene.lights.finite_count)
        return sky_radiance(scene, scene.lights.records[light.light], light.uv);
    const FoundLight found = find_light(scene, sampler, light, receiver, bsdf_pdf);
    return found.radiance * found.mis;
}

}  // namespace restir
