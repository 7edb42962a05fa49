// The candidates of the 2021 form of ReSTIR GI, and its sample validation.
#pragma once

#include "integrators/path/path_pass.h"
#include "integrators/restir_gi/domain.h"

namespace restir {

/// Estimates the light that leaves each slot's sample, by path tracing from it with its key.
struct GiRadiancePass {
    SceneView scene;
    WalkSettings settings;
    const Reservoir<GiSample>* reservoirs;
    Rgb* radiances;

    struct State : Path {
        Rgb radiance;
        uint32_t slot;
        bool at_sample;
    };

    RESTIR_HD State begin(uint32_t slot) const {
        const GiSample& sample = reservoirs[slot].sample;
        const Walk walk{{{{}, 0, reservoirs[slot].empty() ? Vec3{0, 0, 1} : -sample.toward_viewer, -1}, sample.media},
                        sample.key,
                        splat(1),
                        1};
        return {Path::from(walk), {}, slot, true};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& rays) const {
        if (!path.at_sample)
            return trace_step(scene, settings, SampledLights{}, 1, path.slot, path, hit, path.radiance);
        --rays.count;  // that ray had no length
        path.at_sample = false;
        if (reservoirs[path.slot].empty()) return false;
        const SurfacePoint point = reservoirs[path.slot].sample.point;
        return shade_step(scene, settings, SampledLights{}, 1, path.slot, path, point, surface_at(scene, point));
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& rays) const {
        path.radiance += path.unblocked_light(scene, rays);
    }

    RESTIR_HD void finish(const State& path) const { radiances[path.slot] = path.radiance; }
};

/// Finds each pixel's second vertex. Until `GiWeighPass`, a reservoir's contribution lacks the radiance.
struct GiVertexPass {
    SceneView scene;
    FrameSeed seed;
    const PrimaryHit* hits;
    Reservoir<GiSample>* reservoirs;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        reservoirs[pixel] = {};
        if (!hits[pixel].point.exists()) return;
        LobeStorage lobes;
        const Vertex vertex = primary_vertex(scene, hits[pixel], lobes);
        const BounceNumbers numbers(seed.key(pixel), 0);
        const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        reservoirs[pixel].confidence = Confidence::of(1);
        if (!sample.exists()) return;

        Walk walk{vertex.leave(scene, sample.direction), seed.key(pixel), sample.weight, 1};
        const auto ignore = [](auto /*direct light*/) {};
        Surface surface;
        Hit hit;
        float passed = 1;
        for (;;) {
            const MediumStack media = walk.segment.media;
            hit = rays.closest(scene, walk.segment.ray);
            const Walk::Arrival arrival = walk.arrive(scene, hit, surface, ignore, ignore);
            if (arrival == Walk::Arrival::left_scene) return;
            if (arrival == Walk::Arrival::at_vertex) break;
            passed *= transparency_at(scene, hit.point, media);
        }
        const float density = sample.solid_angle_pdf * passed * fabsf(dot(surface.normal, sample.direction)) /
                              length_squared(surface.position - vertex.lit_position());
        // A path that leaves by a delta lobe is marked by a negative weight, and is not reused.
        const bool reused = density > 1e-20F && density < 1e20F;
        reservoirs[pixel] = {{reused ? 1 / density : -1, walk.throughput * (reused ? density : 1), Confidence::of(1)},
                             {hit.point, -sample.direction, {}, walk.key, walk.segment.media}};
    }
};

struct GiWeighPass {
    Film film;
    const PrimaryHit* hits;
    const Rgb* radiances;
    Slots<GiSample> slots;

    RESTIR_HD void operator()(uint32_t pixel) const {
        Reservoir<GiSample>& reservoir = slots.reservoirs[pixel];
        reservoir.sample.radiance = radiances[pixel];
        reservoir.contribution *= radiances[pixel];
        const bool reused = reservoir.weight > 0 && reservoir.target() > 1e-30F && is_finite(reservoir.contribution);
        if (!reused) {
            film.add(pixel, hits[pixel].throughput * reservoir.contribution * fabsf(reservoir.weight));
            reservoir.discard();
        }
        slots.estimates[pixel] = reservoir.value();
    }
};

/// Forgets the history of each slot whose sample, traced again, has another radiance.
struct GiValidationPass {
    const Rgb* radiances;
    float tolerance;
    Slots<GiSample> history;

    RESTIR_HD void operator()(uint32_t slot) const {
        const Rgb stored = history.reservoirs[slot].sample.radiance;
        if (!history.reservoirs[slot].empty() && target_of(radiances[slot] - stored) > tolerance * target_of(stored))
            history.set(slot, {}, {});
    }
};

}  // namespace restir
