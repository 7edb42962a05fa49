// A camera path that keeps to delta lobes, and gathers the lights that it sees.
#pragma once

#include "integrators/path/walk.h"

namespace restir {

/// Samples the delta lobes alone. Glass reflects more often than Fresnel has it, since a light may lie either way.
RESTIR_HD BsdfSample sample_deltas(const Bsdf& bsdf, float u) {
    float total = 0;
    for (int i = 0; i < bsdf.count; ++i) total += bsdf.lobes[i].is_delta() ? bsdf.lobes[i].probability : 0;
    u *= total;
    for (int i = 0; i < bsdf.count; ++i) {
        const Lobe& lobe = bsdf.lobes[i];
        if (!lobe.is_delta()) continue;
        if (u >= lobe.probability) {
            u -= lobe.probability;
            continue;
        }
        float u_split = u / lobe.probability;
        float weight = total;
        if (lobe.type == LobeType::glass && !lobe.tilted) {
            const float fresnel = GlassSplit(lobe, bsdf.wo.z).reflection_probability;
            const float chance = fresnel > 0 && fresnel < 0.2F ? 0.2F : fresnel;
            weight *= u_split < chance ? fresnel / chance : (1 - fresnel) / (1 - chance);
            u_split = u_split < chance ? 0 : 1;
        }
        BsdfSample sample = bsdf.sample_direction(i, {}, u_split);
        sample.weight *= weight;
        return sample;
    }
    return {};
}

/// Says which way a walk goes, and which lights are its own to add. This one takes them all.
struct AnyRoute {
    RESTIR_HD static bool plays_roulette() { return true; }
    RESTIR_HD static bool counts(int32_t /*light*/) { return true; }
    RESTIR_HD static BsdfSample sample(const Bsdf& bsdf, float u) { return sample_deltas(bsdf, u); }
};

struct DeltaWalk {
    Walk walk;
    float compression = 1;
    float gloss = 0;  ///< the share of light that its first vertex passed on

    RESTIR_HD const Ray& ray() const { return walk.segment.ray; }

    /// Adds the light at the end of its ray to `sum`, and returns whether it goes on.
    template <class Route>
    RESTIR_HD bool step(const SceneView& scene, int max_bounces, const Hit& hit, Route&& route, Rgb& sum) {
        const auto add_light = [&](LightPoint light) {
            if (route.counts(light.light))
                sum += walk.throughput * weighted_emission(scene, {}, light, {ray().origin}, 0);
        };
        const auto add_unlit = [&](Rgb color) {
            if (route.counts(none)) sum += walk.throughput * color;
        };
        Surface surface;
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add_unlit);
        if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
        if (walk.bounces >= max_bounces) return false;

        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, hit.point, surface, -ray().direction, walk.segment.media, lobes);
        const BounceNumbers numbers(walk.key, walk.bounces);
        const BsdfSample sample = route.sample(vertex.bsdf, numbers.lobe());
        if (!sample.exists()) return false;
        walk.throughput *= sample.weight;
        compression *= square(sample.eta);
        const float worth = max_component(abs(walk.throughput)) * compression / scene.camera.gain;
        if (walk.bounces == 0) gloss = worth;
        walk.segment = vertex.leave(scene, sample.direction);
        const float survival = ++walk.bounces > 1 && route.plays_roulette() ? min(8 * worth, 1.0F) : 1;
        walk.throughput *= 1 / survival;
        return numbers.roulette() < survival;
    }
};

}  // namespace restir
