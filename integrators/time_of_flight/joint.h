// The two parts of a path that a shift leaves as they are, and the contribution of joining them through x.
#pragma once

#include "integrators/time_of_flight/retrace.h"
#include "integrators/time_of_flight/sample.h"

namespace restir::tof {

/// From the camera to a.
struct Head {
    Retrace a;
    Rgb throughput;  ///< black if the replay failed
};

/// From y to the light. If y is not the source, `y` holds only its place and the length beyond it.
struct Tail {
    Source y;

    /// Whether a place lies in front of y, or behind it. A shift keeps x on its side.
    RESTIR_HD float side(Vec3 position) const {
        return y.has_sides() ? copysignf(1.0F, dot(y.surface.normal, position - y.surface.position)) : 1;
    }
};

/// Replays the start of a path up to its vertex `depth`. It fails if an earlier segment would have been a–x.
template <class Rays>
RESTIR_HD_CALL void replay(const SceneView& scene, int depth, float least_alpha, Head& head, Rays& rays) {
    head.a.load(scene);
    bool open = false;
    for (int vertex = 1; vertex < depth && !is_black(head.throughput); ++vertex) {
        const Turn turn = head.a.turn(scene, {}, least_alpha, rays);
        head.throughput *= open && turn.is_open() ? Rgb{} : turn.scattered * turn.carried;
        open = turn.is_open() && !turn.crossed;
    }
    if (open) head.throughput = {};
}

/// Follows the end of a path from y through another frame's world, where y keeps its direction and the later vertices
/// their random numbers. It updates `sample`, and returns false if the path is lost.
template <class Rays>
RESTIR_HD_CALL bool relight(const World& world, const Head& head, const Tail& tail, float side, TimedSample& sample,
                            Rays& rays) {
    const Source& y = tail.y;
    Retrace path{
        {{{{}, head.a.media()}, sample.key, splat(1), sample.depth + 1}, y.surface.position, 0, head.a.flight.index},
        y.point,
        y.surface,
        y.surface.normal * side};
    const Source source = sample.found ? Source{} : world.source(sample.key, rays);
    const Vec3 direction = sample.direction();
    const int first = sample.depth + 2;
    Rgb light = splat(1);
    for (int vertex = first; vertex <= sample.bounces; ++vertex) {
        const bool last = vertex == sample.bounces;
        const Turn turn = path.turn(world.scene,
                                    {last && !sample.found ? &source : nullptr, vertex == first ? &direction : nullptr,
                                     last && sample.found ? 0 : none},
                                    0, rays);
        light *= vertex == first ? turn.carried : turn.scattered * turn.carried;
        if (is_black(light)) return false;
        if (last && vertex == first) {
            sample.set_direction(turn.direction);
            sample.needs_matte = turn.hittable;
        }
    }
    sample.set_light(light);
    sample.rest_length = path.flight.length;
    return true;
}

/// The contribution of head, x and tail, without the gate and as if nothing stood between them. It is black unless a
/// and x are rough and reflect, and y is rough. `head.a` must be loaded.
RESTIR_HD_CALL Rgb join(const SceneView& scene, const Head& head, const SurfacePoint& point, const Surface& x,
                        const Tail& tail, const TimedSample& sample, float least_alpha) {
    const Retrace& a = head.a;
    const float first = length(x.position - a.surface.position);
    const float second = length(tail.y.surface.position - x.position);
    const Vec3 inward = (x.position - a.surface.position) / first;
    const Vec3 onward = (tail.y.surface.position - x.position) / second;
    const float x_cosine = dot(inward, x.normal);
    if (!(dot(inward, a.surface.normal) * dot(a.toward_viewer, a.surface.normal) > 0 &&
          x_cosine * dot(onward, x.normal) < 0))
        return {};

    LobeStorage lobes;
    const MediumStack media = a.media();
    const Bsdf at_a = vertex_at(scene, a.point, a.surface, a.toward_viewer, media, lobes).bsdf;
    if (!is_rough(at_a, least_alpha)) return {};
    Rgb value = head.throughput * scattering(at_a, inward).value * media.transmittance(scene.media, first + second) *
                (fabsf(x_cosine) / square(first));

    const Vertex at_x = vertex_at(scene, point, x, -inward, media, lobes);
    if (!is_rough(at_x.bsdf, least_alpha)) return {};
    if (sample.ends_at_y()) return value * Lighting(scene, tail.y, at_x).value();
    value *= scattering(at_x.bsdf, onward).value * (fabsf(dot(onward, tail.y.surface.normal)) / square(second));

    const Bsdf at_y = vertex_at(scene, tail.y.point, tail.y.surface, -onward, media, lobes).bsdf;
    if (!is_rough(at_y, least_alpha) || (sample.needs_matte && !is_matte(at_y))) return {};
    return value * scattering(at_y, sample.direction()).value * sample.light();
}

}  // namespace restir::tof
