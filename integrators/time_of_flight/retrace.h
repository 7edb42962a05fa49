// Following a path again from its key, one vertex at a time: to make a sample of it, to replay its start from another
// pixel, or to light its end in another frame.
#pragma once

#include "integrators/resampling/screen.h"
#include "integrators/time_of_flight/flight.h"

namespace restir::tof {

/// What a path does at a vertex, and on its way to the next one.
struct Turn {
    Vec3 direction{};
    Rgb scattered{};  ///< the sampling weight; or f · |cos θ|, for a direction that was given
    Rgb carried{};    ///< the transmittance, times the light if the path ends there. It is black if the path is lost.
    bool rough = false;  ///< the vertex is, and the lobe is no delta
    bool reflects = false;
    bool matte = false;
    bool crossed = false;   ///< it passed a see-through surface
    bool hittable = false;  ///< it ends on an emitter

    /// Whether the segment that leaves here, or the one that arrives, may be a–x.
    RESTIR_HD bool is_open() const { return rough && reflects; }
};

/// Where a turn is to lead.
struct Heading {
    const Source* source = nullptr;   ///< to this; else along
    const Vec3* direction = nullptr;  ///< this; else where the key says
    int32_t emitter_crossing = none;  ///< the ray ends on an emitter, after this many crossings
    bool known_visible = false;       ///< the source is
};

struct Retrace {
    Flight flight;  ///< its last vertex is this one
    SurfacePoint point;
    Surface surface;
    Vec3 toward_viewer;

    /// Only `flight` and `toward_viewer` are complete until `load` is called.
    RESTIR_HD static Retrace from_camera(const SceneView& scene, const PrimaryHit& hit, SampleKey key) {
        return {{{{{}, hit.media}, key, splat(1), 0},
                 hit.position,
                 camera_length(scene, hit.position, -hit.toward_viewer),
                 index_in(scene, scene.camera.media)},
                hit.point,
                {},
                hit.toward_viewer};
    }

    RESTIR_HD void load(const SceneView& scene) { surface = surface_at(scene, point); }
    RESTIR_HD MediumStack media() const { return flight.walk.segment.media; }

    template <class Rays>
    RESTIR_HD_CALL Turn turn(const SceneView& scene, const Heading& heading, float least_alpha, Rays& rays) {
        LobeStorage lobes;
        const Vertex vertex = vertex_at(scene, point, surface, toward_viewer, media(), lobes);
        Turn turn{.rough = is_rough(vertex.bsdf, least_alpha), .matte = is_matte(vertex.bsdf)};
        if (heading.source != nullptr) {
            reach_source(scene, vertex, heading, turn, rays);
        } else {
            BsdfSample sample;
            if (heading.direction != nullptr) {
                const BsdfValue value = scattering(vertex.bsdf, *heading.direction);
                sample = {*heading.direction, value.value, max(value.solid_angle_pdf, 1e-30F)};
            } else {
                const BounceNumbers numbers(flight.walk.key, flight.walk.bounces);
                sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
                if (!sample.exists()) return {};
            }
            turn.direction = sample.direction;
            turn.scattered = sample.weight;
            turn.rough &= !sample.is_delta();
            flight.leave(scene, vertex, sample);
            fly(scene, heading.emitter_crossing, sample.solid_angle_pdf, turn, rays);
        }
        turn.reflects = dot(turn.direction, vertex.bsdf.side) > 0;
        return turn;
    }

private:
    template <class Rays>
    RESTIR_HD void reach_source(const SceneView& scene, const Vertex& vertex, const Heading& heading, Turn& turn,
                                Rays& rays) {
        const Source& source = *heading.source;
        if (!source.exists()) return;
        const Lighting lighting(scene, source, vertex);
        if (is_black(lighting.light.radiance)) return;
        const Segment shadow = vertex.shadow_segment(scene, lighting.light);
        turn.direction = lighting.light.direction;
        turn.scattered = lighting.scattered;
        turn.hittable = lighting.light.hittable;
        turn.carried = lighting.light.radiance * (heading.known_visible ? unblocked_transmittance(scene, shadow, rays)
                                                                        : passed_along(scene, shadow, rays));
        flight.length =
            flight.length_through(source, flight.index_toward(vertex.bsdf, source.surface.position - flight.from));
    }

    template <class Rays>
    RESTIR_HD void fly(const SceneView& scene, int emitter_crossing, float bsdf_pdf, Turn& turn, Rays& rays) {
        Walk& walk = flight.walk;
        walk.throughput = splat(1);
        turn.hittable = emitter_crossing != none;
        for (;;) {
            const Hit hit = rays.closest_apart(scene, walk.segment.ray, all_surfaces);
            if (!hit.point.exists()) return;
            const bool ends = turn.hittable && min(walk.segment.crossings, PathName::max_crossing) == emitter_crossing;
            turn.crossed = walk.segment.crossings > 0;
            point = hit.point;
            toward_viewer = -walk.segment.ray.direction;
            const auto light = [&](LightPoint found) {
                if (ends) turn.carried = walk.throughput * found_emission(scene, found, flight.from, bsdf_pdf);
            };
            if (walk.arrive(scene, hit, surface, light, [](Rgb /*unlit*/) {}) == Walk::Arrival::at_vertex || ends)
                break;
        }
        flight.reach(surface.position);
        if (!turn.hittable) turn.carried = walk.throughput;
    }
};

}  // namespace restir::tof
