// Makes a reservoir of each tally, by tracing its chosen path again.
#pragma once

#include "integrators/time_of_flight/domain.h"
#include "integrators/time_of_flight/ellipsoid.h"

namespace restir::tof {

/// Writes the empty reservoirs, and queues the others: in a histogram those are few.
struct TallyPass {
    uint32_t pixels;
    const PrimaryHit* hits;
    const Tally* tallies;  ///< from the first of the slots on
    int32_t first_layer;
    float confidence, later_confidence;  ///< of layer 0, and of the others
    Slots<TimedSample> slots;
    Queue<uint32_t> filled;

    RESTIR_HD void operator()(uint32_t slot) const {
        const bool seen = hits[slot % pixels].point.exists();
        ReservoirHead& head = slots.reservoirs[slot];
        head = {};
        head.confidence = Confidence::of(!seen ? 0 : first_layer == 0 && slot < pixels ? confidence : later_confidence);
        slots.estimates[slot] = {};
        if (seen && !is_black(tallies[slot].sum)) filled.add(slot);
    }
};

struct SamplePass {
    TimedDomain domain;
    FrameSeed seed;
    TriangleTree tree;
    const Tally* tallies;
    Slots<TimedSample> slots;
    const uint32_t* filled;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        const uint32_t slot = filled[index];
        const Tally tally = tallies[slot];
        Reservoir<TimedSample> reservoir{static_cast<const ReservoirHead&>(slots.reservoirs[slot])};
        reservoir.contribution = retrace(slot, tally.chosen, reservoir.sample, rays);
        // The chosen path's weight is the tally over its target, in whatever measure that has.
        const float weight = luminance(tally.sum) / reservoir.target();
        if (is_finite(reservoir.contribution) && is_finite(weight)) {
            reservoir.weight = weight;
        } else {
            reservoir.discard();
        }
        const bool is_signed = domain.gates[0].first.kernel == Kernel::cos;
        slots.set(slot, reservoir, is_signed ? reservoir.value() : tally.sum);
    }

private:
    /// Returns the path's contribution. If it cannot be shifted, only the colour matters.
    template <class Rays>
    RESTIR_HD Rgb retrace(uint32_t slot, PathName name, TimedSample& sample, Rays& rays) const {
        const World& world = domain.worlds[0];
        const SceneView& scene = world.scene;
        const float least_alpha = domain.options.least_alpha;
        const uint32_t pixel = slot % domain.pixels;
        const int bounces = name.bounces();
        const bool found = name.technique() == Technique::found;
        sample.key = walk_key(seed.key(pixel), domain.walks.walks, name.walk());
        const Source source = found ? Source{} : world.source(sample.key, rays);
        Retrace path = Retrace::from_camera(scene, domain.hits[0][pixel], sample.key);
        path.load(scene);

        Rgb value = splat(1);
        Rgb light = splat(1);
        Head head{};
        Retrace x{};
        Tail tail{source};
        float y_length = 0;
        int depth = 0;      // of a, once x is known
        bool open = false;  // the last segment may be a–x
        bool shiftable = bounces <= TimedSample::max_bounces && name.crossing() == 0;
        for (int vertex = 1; vertex <= bounces && !is_black(value); ++vertex) {
            const Retrace here = path;
            const bool last = vertex == bounces;
            const bool places = name.technique() == Technique::ellipsoid && vertex + 1 == bounces;
            const Vec3 direction = places ? toward_placed(here, source) : Vec3{};
            if (places && is_black(direction)) return {};
            const Turn turn = path.turn(scene,
                                        {last && !found ? &source : nullptr, places ? &direction : nullptr,
                                         last && found ? name.crossing() : none, true},
                                        least_alpha, rays);
            if (depth == 0 && open && turn.is_open()) {
                depth = vertex - 1;
                x = here;
                shiftable &= !turn.crossed && can_hold(here.point);
            } else if (depth == 0) {
                head = {here, value};
                open = turn.is_open() && !turn.crossed;
            } else if (vertex == depth + 2) {
                tail.y = {Source::Kind::spot, here.surface, here.point};
                y_length = here.flight.length;
                light = turn.carried;
                sample.set_direction(turn.direction);
                sample.needs_matte = turn.hittable;
                shiftable &= turn.rough && can_hold(here.point);
            } else {
                light *= turn.scattered * turn.carried;
            }
            value *= turn.scattered * turn.carried;
        }
        const Gate gate = domain.gate({slot});
        const float response = gate.response(gate.place_within(path.flight.length));
        if (!shiftable || depth == 0 || depth > TimedSample::max_depth || is_black(value)) return value * response;

        sample.depth = depth;
        sample.bounces = bounces;
        sample.found = found;
        sample.set_point(TimedSample::x, x.point, domain.names);
        if (sample.ends_at_y()) {
            shiftable = !found && source.kind != Source::Kind::sized_light &&
                        (!scene.has_see_through || is_clear(scene, x.surface, source.surface, rays));
        } else {
            sample.set_point(TimedSample::y, tail.y.point, domain.names);
            sample.set_light(light);
            sample.rest_length = path.flight.length - y_length;
        }
        const Rgb joined = shiftable ? join(scene, head, x.point, x.surface, tail, sample, least_alpha) : Rgb{};
        if (is_black(joined)) sample.depth = 0;
        return (is_black(joined) ? value : joined) * response;
    }

    RESTIR_HD bool can_hold(const SurfacePoint& point) const {
        return !domain.worlds[0].scene.instances[point.instance].see_through && domain.names.holds(point);
    }

    /// Zero if rounding has lost the vertex.
    RESTIR_HD Vec3 toward_placed(const Retrace& path, const Source& source) const {
        const SceneView& scene = domain.worlds[0].scene;
        const Flight& flight = path.flight;
        const Focus focus{flight.from, facing(path.surface.normal, path.toward_viewer), flight.length, flight.index};
        const Placed placed =
            place_vertex(scene, tree, domain.gates[0], focus, source, {flight.walk.key, flight.walk.bounces},
                         flight.walk.key, flight.walk.bounces);
        if (!placed.point.exists()) return {};
        return normalize(surface_at(scene, placed.point).position - path.surface.origin_toward(focus.side));
    }
};

}  // namespace restir::tof
