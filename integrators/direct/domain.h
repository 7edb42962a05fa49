// Direct light as a domain of the resampler (Bitterli et al. 2020). A sample is a point on a light, in the light's own
// measure, so its shift is the identity and has Jacobian 1, even onto a light that has moved or grown.
#pragma once

#include "integrators/resampling/screen.h"

namespace restir {

enum class DirectCounter : uint8_t {
    target_evaluations,
    shadow_rays,
    rejected_density,  ///< no light was found, or one that sends nothing this way
    rejected_bsdf,
    rejected_delta,
    rejected_non_finite,
};

/// Null unless the render is audited.
struct DirectCounters {
    uint64_t* values;

    RESTIR_HD void add(DirectCounter counter, int amount = 1) const {
        if (values != nullptr) atomic_add(values + int(counter), uint64_t(amount));
    }
};

struct DirectDomain {
    using Sample = LightPoint;
    using Storage = LobeStorage;

    using Context = PixelContext;
    using QuickContext = Context;

    SceneView scenes[2];  ///< now, and in the previous frame
    const PrimaryHit* hits[2];
    LightMap maps[2];  ///< into each of those frames, from the other
    bool shadows;
    DirectCounters counters;

    RESTIR_HD Context context(Place place, Storage& lobes) const { return Context::at(scenes, hits, place, lobes); }

    template <class Rays>
    RESTIR_HD Shifted<Sample> shift(Sample sample, Place from, const Context& to, Occlusion occlusion,
                                    Rays& rays) const {
        return shift_if_seen(sample, from, to, occlusion, [&](const SceneView& scene, const LightConnection& light) {
            return visibility(scene, to.vertex, light, rays);
        });
    }

    /// Where only a solid surface of this frame can be in the way.
    RESTIR_HD bool is_quick(const Sample& /*sample*/, Place /*from*/, Place to) const {
        return !scenes[0].has_see_through && (!to.is_previous() || scenes[0].bvh == scenes[1].bvh);
    }

    RESTIR_HD Context quick_context(Place place, Storage& lobes) const { return context(place, lobes); }

    RESTIR_HD Shifted<Sample> quick_shift(Sample sample, Place from, const Context& to, Occlusion occlusion,
                                          Ray& shadow) const {
        return shift_if_seen(sample, from, to, occlusion, [&](const SceneView& scene, const LightConnection& light) {
            if (!shadows) return splat(1);
            const Segment segment = to.vertex.shadow_segment(scene, light);
            shadow = segment.ray;
            return segment.transmittance(scene, segment.ray.t_max);
        });
    }

    RESTIR_HD void count_shadow(Place /*to*/, bool /*occluded*/) const { counters.add(DirectCounter::shadow_rays); }

    RESTIR_HD float fading(uint32_t slot) const {
        return light_fading(scenes[0].lights, scenes[1].lights, hits[0][slot].position);
    }

    template <class Rays>
    RESTIR_HD Rgb visibility(const SceneView& scene, const Vertex& vertex, const LightConnection& light,
                             Rays& rays) const {
        if (!shadows) return splat(1);
        counters.add(DirectCounter::shadow_rays);
        return vertex.visibility(scene, light, rays);
    }

private:
    template <class Visibility>
    RESTIR_HD Shifted<Sample> shift_if_seen(Sample sample, Place from, const Context& to, Occlusion occlusion,
                                            const Visibility& passed) const {
        const int frame = to.previous ? 1 : 0;
        if (from.is_previous() != to.previous) sample.light = maps[frame](sample.light);
        if (!sample.exists()) return {};
        counters.add(DirectCounter::target_evaluations);
        const LightConnection light = connect(scenes[frame], sample, {to.vertex.lit_position()});
        if (is_black(light.radiance)) return {};
        const Rgb unshadowed = to.vertex.bsdf.evaluate(light.direction).value * light.radiance * light.solid_angle;
        if (occlusion == Occlusion::ignored || is_black(unshadowed)) return {sample, unshadowed};
        return {sample, occluded_as(occlusion, unshadowed, passed(scenes[frame], light))};
    }
};

}  // namespace restir
