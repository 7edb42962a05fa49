// The two ways to aim at a caustic: manifold next event estimation (Hanika, Droske and Fascione 2015), and specular
// manifold sampling (Zeltner, Georgiev and Jakob 2020).
#pragma once

#include "integrators/caustics/handover.h"

namespace restir {

RESTIR_HD bool may_be_smooth(const Material& material, const Param& roughness) {
    const bool squares = material.type == MaterialType::metallic_roughness;
    const float alpha =
        roughness_to_alpha(roughness.value.x, squares ? RoughnessScale::squared : material.roughness_scale);
    return roughness.texture != none || usable_alpha({alpha, alpha}).x == 0;
}

/// A guess at whether a surface is smooth glass. It only decides which seeds are tried.
RESTIR_HD bool may_refract(const Material& material) {
    const bool glassy = material.type == MaterialType::dielectric || material.type == MaterialType::thin_dielectric ||
                        (material.type == MaterialType::metallic_roughness && !is_black(material.transmission.value));
    return glassy && may_be_smooth(material, material.roughness);
}

RESTIR_HD bool may_refract(const SceneView& scene, const Hit& hit) {
    return hit.point.exists() && may_refract(scene.materials[scene.instances[hit.point.instance].material]);
}

/// The straight line from a surface to just short of a goal.
RESTIR_HD Ray straight_ray(const Surface& surface, const ChainGoal& goal) {
    const Vec3 origin = surface.origin_toward(goal.direction_from(surface.position));
    return {origin, 0, goal.direction_from(origin), goal.finite ? length(goal.place - origin) * 0.9999F : far_away};
}

/// MNEE's one root. Its chain is that of the straight line's crossings.
template <class Rays>
RESTIR_HD_CALL Shot next_event_root(const SceneView& scene, const ChainStart& start, const ChainGoal& goal, int longest,
                                    int iterations, ChainCode& code, Rays& rays) {
    code = {};
    const Ray straight = straight_ray(start.surface, goal);
    Vec3 entry{};
    Vec3 inward{};
    for (Ray ray = straight; longest > code.length;) {
        const Hit hit = rays.closest_apart(scene, ray, all_surfaces);
        if (!may_refract(scene, hit)) break;
        const Surface surface = surface_at(scene, hit.point);
        if (code.length == 0) entry = surface.position;
        if (code.length == 0) inward = facing(surface.shading_normal, ray.direction);
        if (code.length == 1) entry += inward * (0.5F * hit.t / max(dot(inward, ray.direction), 0.1F));
        code.add(true);
        ray = straight_ray(surface, goal);
    }
    if (code.length == 0) return {};
    ChainSolver solver(scene, start, goal, code);
    // The straight line passes a lens near its rim, often beyond a fold. The bright root lies nearer to the lens's
    // middle, which is where `entry` has moved to.
    const Shot central = code.length > 1 ? solver.solve(normalize(entry - straight.origin), iterations, rays) : Shot{};
    return central.exists ? central : solver.solve(straight.direction, iterations, rays);
}

/// Finds roots from random seeds.
struct RootSampler {
    const SceneView& scene;
    ChainStart start;
    ChainGoal goal;
    bool two_sided;  ///< light may arrive from behind the receiver
    int longest, iterations;
    RandomStream random;

    /// A seed is a random direction, and a random way on through whatever delta lobes it meets.
    template <class Rays>
    RESTIR_HD_CALL Shot draw(ChainCode& code, Rays& rays) {
        const Vec3 seed = seed_direction();
        code = {};
        for (Segment segment = start.leave(seed); longest > code.length;) {
            const Hit hit = rays.closest_apart(scene, segment.ray, all_surfaces);
            if (!hit.point.exists()) break;
            LobeStorage lobes;
            const Vertex vertex = make_vertex(scene, hit.point, surface_at(scene, hit.point), -segment.ray.direction,
                                              segment.media, lobes);
            const DeltaEvent through = delta_event(vertex.bsdf, true);
            const bool reflects = !is_black(delta_event(vertex.bsdf, false).value);
            // A chain may also stop short of the next mirror, which the root's last leg may pass by.
            if ((!reflects && is_black(through.value)) || (code.length > 0 && random.next() < 0.1F)) break;
            const bool transmits = !is_black(through.value) && (!reflects || random.next() < 0.85F);
            code.add(transmits);
            segment = vertex.leave(scene, delta_direction(vertex.bsdf, through, transmits));
        }
        return code.length == 0 ? Shot{} : ChainSolver(scene, start, goal, code).solve(seed, iterations, rays);
    }

    /// An estimate of 1 / the probability of drawing a root: the draws until it appears again. A positive `cap` ends
    /// them, which leaves out some light. Otherwise roulette ends long runs, and their later draws count for more.
    template <class Rays>
    RESTIR_HD float inverse_probability(const Shot& root, ChainCode code, int cap, Rays& rays) {
        constexpr float sure_draws = 256;
        const float last_draw = cap > 0 ? float(cap) : sure_draws / sqrtf(1 - random.next());
        float sum = 0;
        for (int number = 1; float(number) <= last_draw; ++number) {
            sum += cap > 0 ? 1 : square(max(float(number) / sure_draws, 1.0F));
            ChainCode drawn;
            const Shot other = draw(drawn, rays);
            if (other.exists && drawn == code && root.is_root_of(other.direction, other.is_mirrored())) break;
        }
        return sum;
    }

private:
    /// Half of them are near the straight direction, where roots through glass gather.
    RESTIR_HD Vec3 seed_direction() {
        const float kind = random.next();
        const Vec2 u = random.pair();
        if (kind < 0.5F)
            return frame_around(goal.direction_from(start.surface.position)).to_world(sample_cap(u, 0.12F));
        return frame_around(two_sided && kind < 0.75F ? -start.side : start.side).to_world(sample_cap(u, 1));
    }
};

}  // namespace restir
