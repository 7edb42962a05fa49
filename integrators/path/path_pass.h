// Path tracing: next-event estimation and BSDF sampling under MIS, with roulette.
#pragma once

#include "integrators/path/roulette.h"
#include "integrators/path/walk.h"

namespace restir {

struct WalkSettings {
    int32_t max_bounces;
    Roulette roulette;
    LightSampler light_sampler;
    bool sample_lights, hit_lights;  ///< the two techniques
};

/// Next-event estimation with one of the light samplers.
struct SampledLights {
    RESTIR_HD LightDraw draw(const SceneView& scene, LightSampler sampler, const Vertex& vertex, const Walk& /*walk*/,
                             const BounceNumbers& numbers, uint32_t /*pixel*/) const {
        return draw_of(choose_light(scene.lights, sampler, receiver_of(vertex), numbers.light_choice()),
                       numbers.light_point());
    }
};

/// A light draw, as a vertex sees it.
struct NextEvent {
    LightPoint point;
    LightConnection light;
    BsdfValue bsdf;
    float mis = 0;
    float per_solid_angle = 0;  ///< an estimate of 1 / its density

    RESTIR_HD bool exists() const { return per_solid_angle > 0; }
    /// If nothing stands in the way.
    RESTIR_HD Rgb value() const { return bsdf.value * light.radiance * (mis * per_solid_angle); }
};

RESTIR_HD NextEvent next_event(const SceneView& scene, const WalkSettings& settings, const Vertex& vertex,
                               const LightDraw& draw) {
    if (draw.light == none) return {};
    const Receiver receiver = receiver_of(vertex);
    const LightPoint point = sample_light_point(scene, draw.light, receiver, draw.u);
    const LightConnection light = connect(scene, point, receiver);
    if (is_black(light.radiance) || !(light.solid_angle_pdf > 0)) return {};
    const BsdfValue bsdf = vertex.bsdf.evaluate(light.direction);
    if (is_black(bsdf.value)) return {};
    const float light_pdf = draw.probability * light.solid_angle_pdf;
    const float mis = light.hittable && settings.hit_lights ? mis_weight(light_pdf, bsdf.solid_angle_pdf) : 1;
    return {point, light, bsdf, mis, draw.weight / light.solid_angle_pdf};
}

/// A walk that gathers light.
struct Path {
    Walk walk;
    // Of the last vertex, for MIS.
    Vec3 receiver_position, receiver_normal;
    float bsdf_pdf;
    float compression;  ///< the product of η², which the throughput has lost and will regain

    Segment to_light;
    Rgb unshadowed;

    RESTIR_HD static Path from(const Walk& start) { return {start, start.segment.ray.origin, {}, 0, 1, {}, {}}; }

    RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
    RESTIR_HD const Ray& shadow() const { return to_light.ray; }
    RESTIR_HD Receiver receiver() const { return {receiver_position, receiver_normal}; }

    /// What the light sample brings, once no solid surface has blocked it.
    template <class Rays>
    RESTIR_HD Rgb unblocked_light(const SceneView& scene, Rays& rays) const {
        return unshadowed * unblocked_transmittance(scene, to_light, rays);
    }

    /// Leaves a vertex. The state is completed even if the sample failed, which is cheaper than a branch that cannot be
    /// predicted.
    RESTIR_HD void scatter(const SceneView& scene, const Vertex& vertex, const BsdfSample& sample) {
        walk.throughput *= sample.weight;
        compression *= square(sample.eta);
        receiver_normal = receiver_of(vertex).normal;
        bsdf_pdf = sample.solid_angle_pdf;
        walk.segment = vertex.leave(scene, sample.direction);
        receiver_position = vertex.surface.origin_toward(sample.direction);
    }

    /// The probability of going on, for a path that carries `share` of the light that it finds.
    RESTIR_HD float survival(const WalkSettings& settings, Rgb share) const {
        // After a narrow lobe the ray also brings the vertex's direct light, so it is worth more.
        const float lobe_worth = bsdf_pdf == 0 || bsdf_pdf > 10 ? 4 : 1;
        return settings.roulette.survival(walk.bounces, max_component(abs(share)) * compression * lobe_worth);
    }
};

/// Is told of a path's steps, and may take some of its light away. See caustics/handover.h for one that does.
struct NoWatcher {
    RESTIR_HD bool keeps_seen() const { return true; }
    RESTIR_HD bool keeps(const SceneView& /*scene*/, LightPoint /*light*/, Rgb /*value*/) const { return true; }
    RESTIR_HD void cross() const {}
    RESTIR_HD void reach(const Vertex& /*vertex*/, const Walk& /*walk*/, Rgb /*throughput*/, float /*boost*/,
                         const NextEvent& /*event*/) const {}
    RESTIR_HD void scatter(const Bsdf& /*bsdf*/, const BsdfSample& /*sample*/) const {}
};

/// Takes a path to the end of its ray, and adds the light there to `radiance`.
template <class Watcher = NoWatcher>
RESTIR_HD Walk::Arrival gather_step(const SceneView& scene, const WalkSettings& settings, Path& path, const Hit& hit,
                                    Surface& surface, Rgb& radiance, const Watcher& watcher = {}) {
    path.to_light.ray.t_max = 0;
    Walk& walk = path.walk;
    const auto add_light = [&](LightPoint light) {
        if (path.bsdf_pdf > 0 && !settings.hit_lights) return;
        const Rgb value = walk.throughput * weighted_emission(scene, settings.light_sampler, light, path.receiver(),
                                                              settings.sample_lights ? path.bsdf_pdf : 0);
        if (watcher.keeps(scene, light, value)) radiance += value;
    };
    const auto add_unlit = [&](Rgb color) {
        if (watcher.keeps_seen()) radiance += walk.throughput * color;
    };
    const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add_unlit);
    if (arrival == Walk::Arrival::passed_through) watcher.cross();
    return arrival;
}

/// The path tracer's work at a vertex: a light sample, a BSDF sample and roulette. Returns whether the path goes on.
/// `gain` is the throughput of a camera ray.
template <class Lights, class Watcher = NoWatcher>
RESTIR_HD bool shade_step(const SceneView& scene, const WalkSettings& settings, const Lights& lights, float gain,
                          uint32_t pixel, Path& path, const SurfacePoint& point, const Surface& surface,
                          const Watcher& watcher = {}) {
    Walk& walk = path.walk;
    if (walk.bounces >= settings.max_bounces) return false;

    const BounceNumbers numbers(walk.key, walk.bounces);
    LobeStorage lobes;
    const Vertex vertex = make_vertex(scene, point, surface, -path.ray().direction, walk.segment.media, lobes);
    const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
    if (vertex.bsdf.has_smooth_part && settings.sample_lights) {
        const NextEvent event = next_event(scene, settings, vertex,
                                           lights.draw(scene, settings.light_sampler, vertex, walk, numbers, pixel));
        watcher.reach(vertex, walk, walk.throughput, 1, event);
        if (event.exists()) {
            path.to_light = vertex.shadow_segment(scene, event.light);
            path.unshadowed = walk.throughput * event.value();
        }
    }
    if (++walk.bounces == settings.max_bounces && !scene.lights.any_hittable) return false;

    watcher.scatter(vertex.bsdf, sample);
    path.scatter(scene, vertex, sample);
    const float survival = path.survival(settings, walk.throughput / gain);
    walk.throughput *= 1 / survival;
    return numbers.roulette() < survival;
}

/// Both steps.
template <class Lights, class Watcher = NoWatcher>
RESTIR_HD bool trace_step(const SceneView& scene, const WalkSettings& settings, const Lights& lights, float gain,
                          uint32_t pixel, Path& path, const Hit& hit, Rgb& radiance, const Watcher& watcher = {}) {
    Surface surface;
    const Walk::Arrival arrival = gather_step(scene, settings, path, hit, surface, radiance, watcher);
    if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
    return shade_step(scene, settings, lights, gain, pixel, path, hit.point, surface, watcher);
}

template <class Lights>
struct PathPass {
    SceneView scene;
    FrameSeed seed;
    Film film;
    WalkSettings settings;
    Lights lights;

    struct State : Path {
        Rgb radiance;
        uint32_t pixel;
    };

    RESTIR_HD State begin(uint32_t pixel) const {
        return {Path::from(begin_walk(scene, pixel, seed.key(pixel))), {}, pixel};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& /*rays*/) const {
        return trace_step(scene, settings, lights, scene.camera.gain, path.pixel, path, hit, path.radiance);
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& rays) const {
        path.radiance += path.unblocked_light(scene, rays);
    }

    RESTIR_HD void finish(const State& path) const { film.add(path.pixel, path.radiance); }
};

}  // namespace restir
