// ReSTIR GI as Ouyang et al. 2021 have it: a sample is a path's second vertex, with the radiance that left it towards
// the first. Reusing that radiance in other directions and later frames is biased.
#pragma once

#include "integrators/resampling/screen.h"

namespace restir {

/// It is measured by area.
struct GiSample {
    SurfacePoint point;
    Vec3 toward_viewer;  ///< as it was traced
    Rgb radiance;
    SampleKey key;
    MediumStack media;
};

struct GiDomain {
    using Sample = GiSample;
    using Storage = LobeStorage;

    using Context = PixelContext;

    SceneView scenes[2];  ///< now, and in the previous frame
    const PrimaryHit* hits[2];

    RESTIR_HD float fading(uint32_t /*slot*/) const { return 1; }

    RESTIR_HD_CALL Context context(Place place, Storage& lobes) const {
        return Context::at(scenes, hits, place, lobes);
    }

    template <class Rays>
    RESTIR_HD_CALL Shifted<Sample> shift(const Sample& sample, Place /*from*/, const Context& to, Occlusion occlusion,
                                         Rays& rays) const {
        const SceneView& scene = scenes[to.previous ? 1 : 0];
        const Surface surface = surface_at(scene, sample.point);
        const LightRecord source{.strength = sample.radiance};
        const LightConnection light = connect_surface(
            source, surface.position, facing(surface.normal, sample.toward_viewer),
            [&](Vec3 /*normal*/) { return surface.epsilon; }, to.vertex.lit_position());
        if (is_black(light.radiance)) return {};
        const Rgb unshadowed = to.vertex.bsdf.evaluate(light.direction).value * light.radiance * light.solid_angle;
        if (occlusion == Occlusion::ignored || is_black(unshadowed)) return {sample, unshadowed};
        return {sample, occluded_as(occlusion, unshadowed, to.vertex.visibility(scene, light, rays))};
    }
};

}  // namespace restir
