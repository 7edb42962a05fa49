// Path tracing: next-event estimation and BSDF sampling under MIS, with roulette.
#pragma once

#include "integrators/path/walk.h"

namespace restir {

struct WalkSettings {
    int32_t max_bounces;
    int32_t roulette_start;  ///< the first bounce that may be denied
    LightSampler light_sampler;
    bool sample_lights, hit_lights;  ///< the two techniques
};

/// Next-event estimation with one of the light samplers.
struct SampledLights {
    RESTIR_HD LightDraw draw(const SceneView& scene, LightSampler sampler, const Vertex& vertex, const Walk& /*walk*/,
                             const BounceNumbers& numbers) const {
        return draw_of(choose_light(scene.lights, sampler, receiver_of(vertex), numbers.light_choice()),
                       numbers.light_point());
    }
};

/// What a light draw adds, if nothing stands on `shadow`.
RESTIR_HD Rgb unshadowed_light(const SceneView& scene, const WalkSettings& settings, const Vertex& vertex,
                               const LightDraw& draw, Segment& shadow) {
    if (draw.light == none) return {};
    const Vec3 from = vertex.lit_position();
    const LightConnection light = connect(scene, sample_light_point(scene, draw.light, from, draw.u), from);
    if (is_black(light.radiance) || !(light.solid_angle_pdf > 0)) return {};
    const float light_pdf = draw.probability * light.solid_angle_pdf;
    const BsdfValue bsdf = vertex.bsdf.evaluate(light.direction);
    if (is_black(bsdf.value)) return {};
    const float weight = light.hittable && settings.hit_lights ? mis_weight(light_pdf, bsdf.solid_angle_pdf) : 1;
    shadow = vertex.shadow_segment(scene, light);
    return bsdf.value * light.radiance * (weight * draw.weight / light.solid_angle_pdf);
}

template <class Lights>
struct PathPass {
    SceneView scene;
    FrameSeed seed;
    Film film;
    WalkSettings settings;
    Lights lights;

    struct State {
        Walk walk;
        Rgb radiance;
        uint32_t pixel;
        // Of the last vertex, for MIS.
        Vec3 receiver_position, receiver_normal;
        float bsdf_pdf;
        float compression;  ///< the product of η², which the throughput has lost and will regain

        Segment to_light;
        Rgb unshadowed;

        RESTIR_HD const Ray& ray() const { return walk.segment.ray; }
        RESTIR_HD const Ray& shadow() const { return to_light.ray; }
    };

    RESTIR_HD State begin(uint32_t pixel) const {
        const Walk walk = begin_walk(scene, pixel, seed.key(pixel));
        return {walk, {}, pixel, walk.segment.ray.origin, {}, 0, 1, {}, {}};
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& rays) const {
        path.radiance += path.unshadowed * unblocked_transmittance(scene, path.to_light, rays);
    }

    RESTIR_HD void finish(const State& path) const { film.add(path.pixel, path.radiance); }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& /*rays*/) const {
        path.to_light.ray.t_max = 0;
        Walk& walk = path.walk;
        const auto add = [&](Rgb radiance) { path.radiance += walk.throughput * radiance; };
        const auto add_light = [&](LightPoint light) {
            if (path.bsdf_pdf > 0 && !settings.hit_lights) return;
            add(weighted_emission(scene, settings.light_sampler, light, {path.receiver_position, path.receiver_normal},
                                  path.bsdf_pdf));
        };
        Surface surface;
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add);
        if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
        if (walk.bounces >= settings.max_bounces) return false;

        const BounceNumbers numbers(walk.key, walk.bounces);
        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, hit.point, surface, -path.ray().direction, walk.segment.media, lobes);
        const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        if (vertex.bsdf.has_smooth_part && settings.sample_lights) {
            const LightDraw draw = lights.draw(scene, settings.light_sampler, vertex, walk, numbers);
            path.unshadowed = walk.throughput * unshadowed_light(scene, settings, vertex, draw, path.to_light);
        }
        if (++walk.bounces == settings.max_bounces && !scene.lights.any_hittable) return false;

        // The state is completed even if the path ends, which is cheaper than a branch that cannot be predicted.
        walk.throughput *= sample.weight;
        path.compression *= square(sample.eta);
        const float worth = max_component(abs(walk.throughput)) * path.compression / scene.camera.gain;
        const float survival = min(walk.bounces >= settings.roulette_start ? worth : worth * far_away, 1.0F);
        walk.throughput *= 1 / survival;
        path.receiver_normal = receiver_of(vertex).normal;
        path.bsdf_pdf = settings.sample_lights ? sample.solid_angle_pdf : 0;
        walk.segment = vertex.leave(scene, sample.direction);
        path.receiver_position = path.ray().origin;
        return numbers.roulette() < survival;
    }
};

}  // namespace restir
