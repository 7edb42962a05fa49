// Evaluating a stored path from another pixel, or in another frame: replay, reconnect, and reuse or retrace the rest.
#pragma once

#include "integrators/resampling/screen.h"
#include "integrators/restir_pt/path_rules.h"

namespace restir {

/// Each step is one ray. A connection is a ray that must find nothing.
struct PathShiftWalk {
    enum class Phase : uint8_t { at_primary, tracing, to_anchor, to_light };

    Walk walk;  ///< its throughput starts anew where the suffix does
    PathSample sample;
    Rgb prefix;
    Receiver receiver;
    Departure departure;
    float jacobian;
    float spread;  ///< solid angle per unit of measure, of the connection
    Place place;
    Phase phase;
    ShiftOutcome outcome;
    uint8_t lights_found;
    bool retraces;  ///< the stored suffix is out of date
    PathHistory history;

    RESTIR_HD const Ray& ray() const { return walk.segment.ray; }

    RESTIR_HD Shifted<PathSample> result() const {
        return outcome == ShiftOutcome::done ? Shifted<PathSample>{sample, prefix, jacobian} : Shifted<PathSample>{};
    }

    /// Both return false, as a step does when the walk is over.
    RESTIR_HD bool fail(ShiftOutcome cause) {
        outcome = cause;
        return false;
    }

    RESTIR_HD bool complete(Rgb suffix) {
        if (retraces && sample.has_anchor()) sample.suffix = PackedRgb::of(suffix);
        prefix *= suffix;
        return fail(is_storable(prefix) ? ShiftOutcome::done : ShiftOutcome::black);
    }
};

/// With `Quick`, for paths that connect at once and whose suffix is up to date, it leaves out all that those never do.
template <class Shift, bool Quick>
struct PathShifter {
    using Phase = PathShiftWalk::Phase;

    const SceneView& scene;
    const PathRules<Shift>& rules;
    PathShiftWalk& state;

    /// Takes the walk to the end of its ray. Returns whether it has another.
    RESTIR_HD bool advance(const Hit& hit, const PrimaryHit* hits) const {
        Walk& walk = state.walk;
        SurfacePoint point = hit.point;
        Surface surface;
        Vec3 toward_viewer = -state.ray().direction;
        if (!Quick && state.phase == Phase::tracing) {
            const Walk::Arrival arrival =
                walk.arrive(scene, hit, surface, [&](LightPoint light) { meet(light); }, [](Rgb /*unlit*/) {});
            if (state.outcome != ShiftOutcome::pending) return false;
            if (arrival == Walk::Arrival::passed_through) {
                state.history.cross();
                return true;
            }
            if (arrival == Walk::Arrival::left_scene || walk.bounces > state.sample.last)
                return state.fail(ShiftOutcome::escaped);
        } else if (!Quick && state.phase == Phase::at_primary) {
            const PrimaryHit& primary = hits[state.place.slot()];
            point = primary.point;
            surface = surface_at(scene, point);
            toward_viewer = primary.toward_viewer;
            walk.segment.media = primary.media;
        } else {
            if (!walk.segment.media.empty())
                walk.throughput *= walk.segment.transmittance(scene, point.exists() ? hit.t : state.ray().t_max);
            if (!Quick && point.exists()) return see_through(hit);
            if (state.phase == Phase::to_light) return state.complete(walk.throughput);
            if (media_tag(walk.segment.media) != state.sample.media) return state.fail(ShiftOutcome::wrong_side);
            point = state.sample.anchor();
            surface = surface_at(scene, point);
            toward_viewer = normalize(state.receiver.position - surface.position);
        }
        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, point, surface, toward_viewer, walk.segment.media, lobes);
        return leave<Quick>(vertex, toward_viewer);
    }

    /// Chooses the way on from a vertex. `AtAnchor` promises that it is the anchor.
    template <bool AtAnchor = false>
    RESTIR_HD bool leave(const Vertex& vertex, Vec3 toward_viewer) const {
        Walk& walk = state.walk;
        const PathSample& sample = state.sample;
        const int bounce = !Quick ? walk.bounces : AtAnchor ? 1 : 0;
        const int first = Quick ? 0 : int(sample.first);
        const bool at_anchor = AtAnchor || (sample.has_anchor() && bounce == first + 1);
        if (!Quick && bounce == 0)
            state.departure.sight_area = rules.sight_area(scene.camera, vertex.surface, toward_viewer);

        Way way;
        if (bounce == sample.last && !sample.ends_in_hit()) {
            if (!aim_at_light(vertex, way)) return state.fail(ShiftOutcome::black);
        } else if (at_anchor) {
            way.direction = sample.direction();
        } else if (Quick || (sample.has_anchor() && bounce == first)) {
            if (!aim_at_anchor(vertex, way)) return state.fail(ShiftOutcome::wrong_side);
        } else {
            way.is_sampled = true;
        }

        BsdfValue bsdf;
        if (!Quick && way.is_sampled) {
            const BounceNumbers numbers(walk.key, bounce);
            const BsdfSample drawn = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
            way.direction = drawn.direction;
            bsdf = {drawn.weight, drawn.solid_angle_pdf};
            state.history.reach(vertex.bsdf);
            state.history.scatter(rules.caustics, vertex.bsdf, drawn);
        } else {
            bsdf = vertex.bsdf.evaluate(way.direction);
            state.history = {PathHistory::Stage::beyond, false};
        }
        if (is_black(bsdf.value)) return state.fail(ShiftOutcome::black);
        walk.throughput *= bsdf.value * way.factor;

        if (!sample.has_anchor() || bounce <= first + 1) {
            if (!agrees(vertex, toward_viewer, way.direction, bsdf.solid_angle_pdf, bounce, at_anchor)) return false;
        } else {
            state.departure.turn.pdf = bsdf.solid_angle_pdf;
        }
        if (at_anchor) {
            state.prefix = walk.throughput;
            walk.throughput = splat(1);
            if (Quick || !state.retraces) return state.complete(sample.suffix.value());
        } else if (way.phase == Phase::to_light && keeps_mis(way, vertex)) {
            walk.throughput *= 1 - rival_weight(scene, rules.walk.light_sampler, way.light_index,
                                                way.end.solid_angle_pdf, receiver_of(vertex),
                                                rules.rival_pdf(scene, way.light_index, bsdf.solid_angle_pdf, bounce));
        }
        if (state.outcome != ShiftOutcome::pending) return false;

        way.end.direction = way.direction;
        walk.segment = vertex.shadow_segment(scene, way.end);
        state.receiver = {vertex.surface.origin_toward(way.direction), receiver_of(vertex).normal};
        state.phase = way.phase;
        state.lights_found = 0;
        walk.bounces = bounce + 1;
        return true;
    }

private:
    /// The next segment.
    struct Way {
        Vec3 direction{};
        Rgb factor = splat(1);
        LightConnection end;  ///< of a connection
        int32_t light_index = none;
        Phase phase = Phase::tracing;
        bool is_sampled = false;
    };

    RESTIR_HD_CALL static float rival_weight(const SceneView& view, LightSampler sampler, int32_t light,
                                             float light_point_pdf, Receiver receiver, float bsdf_pdf) {
        return bsdf_pdf > 0 ? hit_weight(view, sampler, light, light_point_pdf, receiver, bsdf_pdf) : 0;
    }

    RESTIR_HD_CALL static LightDraw replay_draw(const SceneView& view, LightSampler sampler, Receiver receiver,
                                                SampleKey key, int bounce, LightPoint& point) {
        const BounceNumbers numbers(key, bounce);
        const LightDraw draw =
            draw_of(choose_light(view.lights, sampler, receiver, numbers.light_choice()), numbers.light_point());
        point = draw.light == none ? LightPoint{} : sample_light_point(view, draw.light, receiver, draw.u);
        return draw;
    }

    RESTIR_HD bool aim_at_light(const Vertex& vertex, Way& way) const {
        LightPoint point = state.sample.light_point();
        float draw_weight = 0;
        if (!Quick && state.sample.kind() == PathKind::replay_sampled) {
            LightPoint drawn;
            draw_weight = replay_draw(scene, rules.walk.light_sampler, receiver_of(vertex), state.walk.key,
                                      state.walk.bounces, drawn)
                              .weight;
            if (!drawn.exists()) return false;
            point = drawn;
        }
        way.end = connect(scene, point, receiver_of(vertex));
        if (is_black(way.end.radiance)) return false;
        if (state.sample.kind() == PathKind::light) state.spread = way.end.solid_angle;
        way.direction = way.end.direction;
        way.factor = way.end.radiance * (draw_weight > 0 ? draw_weight / way.end.solid_angle_pdf : way.end.solid_angle);
        way.light_index = point.light;
        way.phase = Phase::to_light;
        return true;
    }

    RESTIR_HD bool aim_at_anchor(const Vertex& vertex, Way& way) const {
        const Surface anchor = surface_at(scene, state.sample.anchor());
        const Vec3 span = anchor.position - vertex.surface.origin_toward(anchor.position - vertex.surface.position);
        const float distance_squared = length_squared(span);
        const float distance = sqrtf(distance_squared);
        way.direction = span / distance;
        const float side = state.sample.from_front != 0 ? 1.0F : -1.0F;
        state.spread = -side * dot(anchor.normal, way.direction) / distance_squared;
        way.factor = splat(state.spread);
        way.end.end = anchor.position + anchor.normal * (side * (anchor.epsilon + distance * 0x1p-21F));
        way.end.finite = true;
        way.phase = Phase::to_anchor;
        return state.spread > 0;
    }

    /// Whether the new path, up to here, reconnects where the old one does and is of a class that is reused.
    RESTIR_HD bool agrees(const Vertex& vertex, Vec3 toward_viewer, Vec3 direction, float pdf, int bounce,
                          bool at_anchor) const {
        const Turn turn = rules.turn(vertex, direction, pdf);
        const Vec3 normal = vertex.surface.normal;
        if (bounce == 0) {
            if (!rules.reuses_first(turn)) return state.fail(ShiftOutcome::excluded);
        } else if (at_anchor != rules.anchors(state.departure,
                                              length_squared(vertex.surface.position - state.receiver.position),
                                              fabsf(dot(normal, toward_viewer)), turn)) {
            return state.fail(ShiftOutcome::not_invertible);
        }
        state.departure.turn = turn;
        state.departure.cosine = fabsf(dot(normal, direction));
        return true;
    }

    /// Whether a connection to a light has its MIS weight in its contribution. It may fail the shift.
    RESTIR_HD bool keeps_mis(const Way& way, const Vertex& vertex) const {
        if (state.sample.has_anchor()) return way.end.hittable;
        const bool reconnects =
            rules.reconnects_to_light(state.departure, distance_squared_to(way.end, vertex.lit_position()));
        const bool replays = !reconnects && !rules.shift.forces_lights;
        if (replays != state.sample.is_replayed()) return state.fail(ShiftOutcome::not_invertible);
        return !reconnects && way.end.hittable;
    }

    /// A light on the walk's ray.
    RESTIR_HD void meet(LightPoint point) const {
        const PathSample& sample = state.sample;
        const bool caustic = state.history.find(scene.lights, point.light);
        if (state.walk.bounces <= sample.last || state.lights_found++ != sample.light) return;
        const FoundLight light = find_light(scene, rules.walk.light_sampler, point, state.receiver,
                                            rules.rival_pdf(scene, point.light, state.departure.turn.pdf, sample.last));
        if (sample.is_replayed() && rules.reconnects_to_light(state.departure, light.distance_squared)) {
            state.fail(ShiftOutcome::not_invertible);
        } else if (caustic || !rules.reuses_hit(state.history, state.departure.turn.pdf)) {
            state.fail(ShiftOutcome::excluded);
        } else {
            state.complete(state.walk.throughput * light.radiance * light.mis);
        }
    }

    /// Something on a connection.
    RESTIR_HD bool see_through(const Hit& hit) const {
        Segment& segment = state.walk.segment;
        const bool clear = scene.instances[hit.point.instance].see_through;
        const float passed = clear ? transparency_at(scene, hit.point, segment.media) : 0;
        if (passed == 0) return state.fail(ShiftOutcome::occluded);
        state.walk.throughput *= passed;
        segment.cross(scene, hit, surface_at(scene, hit.point));
        return true;
    }
};

}  // namespace restir
