// Metropolis mutations of resampled paths (Sawhney et al. 2024), which part the copies that reuse makes of one path.
// They keep each reservoir's p̂ · W, and so its mean.
#pragma once

#include "integrators/restir_pt/domain.h"

namespace restir {

template <class Shift>
struct MutationPass {
    PathDomain<Shift> domain;
    FrameSeed seed;
    int32_t steps;
    float angle;  ///< the most that a direction turns
    Reservoir<PathSample>* reservoirs;
    float* accepted;  ///< the `mutations` view

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        Reservoir<PathSample>& reservoir = reservoirs[pixel];
        RandomStream random(seed.key(pixel), 0xe000);
        accepted[pixel] = 0;
        for (int step = 0; step < steps && !reservoir.empty(); ++step) {
            PathSample proposal = reservoir.sample;
            const Vec2 offset = sample_disk(random.pair()).point();
            const float odds = proposal.has_anchor() ? turn_first_bounce(proposal, pixel, offset, rays)
                                                     : slide_on_light(proposal, offset);
            if (!(odds > 0)) continue;
            const Shifted<PathSample> mutated = domain.retrace(proposal, {pixel}, rays);
            const float target = target_of(mutated.contribution);
            if (!(random.next() * reservoir.target() < target * odds)) continue;
            reservoir.weight *= reservoir.target() / target;
            reservoir.sample = mutated.sample;
            reservoir.contribution = mutated.contribution;
            ++accepted[pixel];
        }
    }

private:
    // Each returns the density of the reverse proposal over that of its own, or 0 if it has none to make.

    /// Moves the anchor to where a slightly turned ray from the primary hit lands.
    template <class Rays>
    RESTIR_HD float turn_first_bounce(PathSample& sample, uint32_t pixel, Vec2 offset, Rays& rays) const {
        const SceneView& scene = domain.scenes[0];
        if (sample.first > 0) return 0;
        const Surface primary = surface_at(scene, domain.hits[0][pixel].point);
        const Surface old_anchor = surface_at(scene, sample.anchor());
        const Vec3 origin = primary.origin_toward(old_anchor.position - primary.position);
        const Vec3 old_span = old_anchor.position - origin;
        const Vec3 direction =
            normalize(frame_around(normalize(old_span)).to_world({offset.x * angle, offset.y * angle, 1}));
        if (dot(direction, primary.normal) * dot(old_span, primary.normal) <= 0) return 0;
        const Hit hit = rays.closest_apart(scene, {origin, 0, direction, far_away}, all_surfaces);
        // The reverse proposal cannot reach an anchor that lies behind something see-through.
        const Ray back{origin, 0, normalize(old_span), 0.999F * length(old_span)};
        if (!hit.point.exists() || scene.instances[hit.point.instance].see_through ||
            scene.instances[sample.instance].see_through ||
            (scene.has_see_through && rays.closest_apart(scene, back, all_surfaces).point.exists())) {
            return 0;
        }
        const Vec3 normal = surface_at(scene, hit.point).normal;
        sample.set_anchor(hit.point);
        sample.from_front = dot(normal, direction) < 0;
        const float old_spread = fabsf(dot(old_anchor.normal, back.direction)) / length_squared(old_span);
        return old_spread * square(hit.t) / fabsf(dot(normal, direction));
    }

    RESTIR_HD float slide_on_light(PathSample& sample, Vec2 offset) const {
        constexpr float reach = 0.2F;
        if (sample.kind() != PathKind::light ||
            domain.scenes[0].lights.records[sample.light].type != LightType::triangle)
            return 0;
        sample.exit = sample.exit + offset * reach;
        return sample.exit.x > 0 && sample.exit.y > 0 && sample.exit.x + sample.exit.y < 1 ? 1 : 0;
    }
};

}  // namespace restir
