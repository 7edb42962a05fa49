// The manifold shift (Hong et al. 2025): keep the light point, and follow the root to the new receiver. A caustic path
// is measured by its light point, so the Jacobian is 1.
#pragma once

#include "integrators/caustics/chain.h"
#include "integrators/resampling/screen.h"
#include "integrators/restir_pt/sample.h"

namespace restir {

/// One end of the shift.
struct CausticSide {
    const SceneView& scene;
    const PrimaryHit* hit;  ///< null if the sample has its own camera ray
    uint32_t pixel;
    LightPoint light;
};

/// Replays a path up to its receiver. Returns false unless that is at the sample's bounce.
template <class Rays>
RESTIR_HD_CALL bool replay_to_receiver(const CausticSide& side, const PathSample& sample, Vertex& vertex,
                                       LobeStorage& lobes, Rgb& throughput, Rays& rays) {
    const SceneView& scene = side.scene;
    Walk walk = side.hit == nullptr ? begin_walk(scene, side.pixel, sample.key)
                                    : Walk{{{}, side.hit->media}, sample.key, splat(1), 0};
    for (;;) {
        SurfacePoint point;
        Surface surface;
        if (walk.bounces == 0 && side.hit != nullptr) {
            point = side.hit->point;
            surface = surface_at(scene, point);
            walk.segment.ray.direction = -side.hit->toward_viewer;
        } else {
            const Hit hit = rays.closest_apart(scene, walk.segment.ray, all_surfaces);
            const auto ignore = [](auto /*light*/) {};
            const Walk::Arrival arrival = walk.arrive(scene, hit, surface, ignore, ignore);
            if (arrival == Walk::Arrival::left_scene) return false;
            if (arrival == Walk::Arrival::passed_through) continue;
            point = hit.point;
        }
        vertex = make_vertex(scene, point, surface, -walk.segment.ray.direction, walk.segment.media, lobes);
        throughput = walk.throughput;
        if (vertex.bsdf.has_smooth_part || walk.bounces == int(sample.last))
            return vertex.bsdf.has_smooth_part && walk.bounces == int(sample.last);
        const BounceNumbers numbers(walk.key, walk.bounces++);
        const BsdfSample drawn = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        if (!drawn.exists()) return false;
        walk.throughput *= drawn.weight;
        walk.segment = vertex.leave(scene, drawn.direction);
    }
}

struct ManifoldShift {
    ShiftOutcome outcome;
    Rgb contribution{};
    SurfacePoint anchor{};
    RootName name{};
};

/// It fails unless the same solve, back from the new root, returns the old one.
template <class Rays>
RESTIR_HD_CALL ManifoldShift shift_manifold(const CausticSide& from, const CausticSide& to, const PathSample& sample,
                                            bool in_place, Rays& rays) {
    constexpr int iterations = 6;
    const RootName name{sample.suffix.others};
    const ChainCode code = name.code();
    LobeStorage lobes;
    Vertex vertex;
    Rgb throughput;
    const auto toward = [&](const CausticSide& side, const SurfacePoint& anchor) {
        const Vec3 place = surface_at(side.scene, anchor).position;
        return normalize(place - vertex.surface.origin_toward(place - vertex.surface.position));
    };
    const auto follow = [&](const CausticSide& side, const SurfacePoint& anchor) {
        return ChainSolver(side.scene, ChainStart::at(side.scene, vertex), ChainGoal::at(side.scene, side.light), code)
            .solve(toward(side, anchor), iterations, rays);
    };

    if (!replay_to_receiver(to, sample, vertex, lobes, throughput, rays)) return {ShiftOutcome::escaped};
    const Shot root = follow(to, sample.anchor());
    if (!root.exists) return {ShiftOutcome::no_root};
    const Rgb contribution = throughput * vertex.bsdf.evaluate(root.direction).value *
                             light_through(to.scene, root, to.light, true, rays).irradiance;
    if (!is_storable(contribution)) return {ShiftOutcome::black};
    if (!in_place) {
        if (!replay_to_receiver(from, sample, vertex, lobes, throughput, rays)) return {ShiftOutcome::not_invertible};
        const Shot back = follow(from, root.first);
        if (!back.is_root_of(toward(from, sample.anchor()), name.is_mirrored())) return {ShiftOutcome::not_invertible};
    }
    return {ShiftOutcome::done, contribution, root.first, RootName::of(code, root.is_mirrored())};
}

}  // namespace restir
