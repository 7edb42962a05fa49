// The one path walk: next-event estimation and BSDF sampling under MIS, with roulette.
#pragma once

#include "core/lights/light_sampler.h"
#include "core/render/frame.h"
#include "core/render/transport.h"

namespace restir {

struct WalkSettings {
    int32_t max_bounces;
    int32_t roulette_start;  ///< the first bounce that may be denied
    LightSampler light_sampler;
    bool sample_lights, hit_lights;  ///< the two techniques
};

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
        if (!segment.media.empty()) throughput *= segment.transmittance(scene, hit.point.exists() ? hit.t : far_away);
        if (!hit.point.exists()) {
            for_each_sky(scene, segment.ray.direction, found);
            return Arrival::left_scene;
        }
        const InstanceView& instance = scene.instances[hit.point.instance];
        surface = surface_at(scene, hit.point);
        if (bounces > 0 || !is_culled(instance, surface, segment.ray.direction)) {
            if (instance.first_light != none) found(light_at(scene, hit.point));
            if (instance.unlit && bounces == 0) seen(unlit_color(scene, hit.point));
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

/// The radiance that a ray from `receiver` finds on a light, under MIS. `bsdf_pdf` is 0 if light sampling had no
/// chance.
RESTIR_HD_CALL Rgb weighted_emission(const SceneView& scene, LightSampler sampler, LightPoint light, Receiver receiver,
                                     float bsdf_pdf) {
    const LightConnection connection = connect(scene, light, receiver.position);
    if (bsdf_pdf == 0 || is_black(connection.radiance)) return connection.radiance;
    const float light_pdf =
        light_probability(scene.lights, sampler, receiver, light.light) * connection.solid_angle_pdf;
    return connection.radiance * mis_weight(bsdf_pdf, light_pdf);
}

/// Next-event estimation at one vertex.
template <class Rays>
RESTIR_HD Rgb sample_direct_light(const SceneView& scene, const WalkSettings& settings, const Vertex& vertex,
                                  const BounceNumbers& numbers, Rays& rays) {
    const Receiver receiver = receiver_of(vertex);
    const LightChoice choice = choose_light(scene.lights, settings.light_sampler, receiver, numbers.light_choice());
    if (choice.light == none) return {};
    const LightPoint point = sample_light_point(scene, choice.light, receiver.position, numbers.light_point());
    const LightConnection light = connect(scene, point, receiver.position);
    const float light_pdf = choice.probability * light.solid_angle_pdf;
    if (is_black(light.radiance) || !(light_pdf > 0)) return {};
    const BsdfValue bsdf = vertex.bsdf.evaluate(light.direction);
    if (is_black(bsdf.value)) return {};
    const float weight = light.hittable && settings.hit_lights ? mis_weight(light_pdf, bsdf.solid_angle_pdf) : 1;
    return bsdf.value * light.radiance * (weight / light_pdf) * vertex.visibility(scene, light, rays);
}

struct PathPass {
    SceneView scene;
    FrameSeed seed;
    Film film;
    WalkSettings settings;

    struct State {
        Walk walk;
        Rgb radiance;
        uint32_t pixel;
        // Of the last vertex, for MIS.
        Vec3 receiver_normal;
        float bsdf_pdf;
        float compression;  ///< the product of η², which the throughput has lost and will regain

        RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
    };

    RESTIR_HD State begin(uint32_t pixel) const {
        return {begin_walk(scene, pixel, seed.key(pixel)), {}, pixel, {}, 0, 1};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& rays) const {
        const bool goes_on = bounce(path, hit, rays);
        if (!goes_on) film.add(path.pixel, path.radiance);
        return goes_on;
    }

    template <class Rays>
    RESTIR_HD bool bounce(State& path, const Hit& hit, Rays& rays) const {
        Walk& walk = path.walk;
        const auto add = [&](Rgb radiance) { path.radiance += walk.throughput * radiance; };
        const auto add_light = [&](LightPoint light) {
            if (path.bsdf_pdf > 0 && !settings.hit_lights) return;
            add(weighted_emission(scene, settings.light_sampler, light, {path.ray().origin, path.receiver_normal},
                                  path.bsdf_pdf));
        };
        Surface surface;
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add);
        if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
        if (walk.bounces >= settings.max_bounces) return false;

        const BounceNumbers numbers(walk.key, walk.bounces);
        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, hit.point, surface, -path.ray().direction, walk.segment.media, lobes);
        if (vertex.bsdf.has_smooth_part && settings.sample_lights)
            add(sample_direct_light(scene, settings, vertex, numbers, rays));

        const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        if (!sample.exists()) return false;
        walk.throughput *= sample.weight;
        path.compression *= square(sample.eta);
        if (++walk.bounces >= settings.roulette_start) {
            const float survival =
                min(max_component(abs(walk.throughput)) * path.compression / scene.camera.gain, 1.0F);
            if (numbers.roulette() >= survival) return false;
            walk.throughput *= 1 / survival;
        }
        path.receiver_normal = receiver_of(vertex).normal;
        path.bsdf_pdf = settings.sample_lights ? sample.solid_angle_pdf : 0;
        walk.segment = vertex.leave(scene, sample.direction);
        return true;
    }
};

}  // namespace restir
