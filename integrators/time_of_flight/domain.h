// Paths of a given optical length, as a domain of the resampler. A slot is a pixel and a gate. The shift replays the
// path up to a, keeps it from y on, and slides x so that the path keeps its place in the gate.
#pragma once

#include "integrators/time_of_flight/gate.h"
#include "integrators/time_of_flight/joint.h"
#include "integrators/time_of_flight/ray_chart.h"
#include "integrators/time_of_flight/walk_options.h"

namespace restir::tof {

enum class Shift : uint8_t { no, local_tangent, barycentric, ray_trace, radial };

struct ShiftOptions {
    Shift shift;
    NewtonOptions newton;
    float least_alpha;  ///< of a, x and y
};

struct TimedDomain {
    using Sample = TimedSample;
    using Context = Place;
    struct Storage {};

    // Now, and in the previous frame.
    World worlds[2];
    const PrimaryHit* hits[2];
    Gates gates[2];

    bool world_changed;
    uint32_t pixels;
    PointNames names;
    WalkOptions walks;
    ShiftOptions options;
    int32_t first_layer = 0;

    /// Most slots are empty and many shifts fail early, so a vertex is loaded only when a shift gets that far.
    RESTIR_HD Context context(Place place, Storage& /*storage*/) const { return place; }
    RESTIR_HD float fading(uint32_t /*slot*/) const { return 1; }

    /// Visibility always counts. A path without an x stays in its slot, and fails even there.
    template <class Rays>
    RESTIR_HD Shifted<Sample> shift(const Sample& sample, Place from, Place to, Occlusion /*occlusion*/,
                                    Rays& rays) const {
        if (sample.depth == 0) return {};
        return apart(rays, [&](Rays& own) { return move(sample, from, to, own); });
    }

    RESTIR_HD Gate gate(Place place) const {
        return gates[place.is_previous()][first_layer + int(place.slot() / pixels)];
    }

private:
    /// One of the two paths of a shift.
    struct Path {
        const SceneView& scene;
        Head head;
        Tail tail;

        RESTIR_HD Ends ends() const { return {head.a.flight.from, tail.y.surface.position}; }
        RESTIR_HD float length_through(Vec3 x) const {
            return head.a.flight.length + tail.y.length +
                   head.a.flight.index * (length(x - ends().a) + length(x - ends().y));
        }
    };

    /// Where x has gone.
    struct Landing {
        SurfacePoint point;
        Surface surface{};
        float jacobian = 0;
        bool seen_from_y = false;
    };

    template <class Rays>
    RESTIR_HD Head head_of(const Sample& sample, Place place, Rays& rays) const {
        const SceneView& scene = worlds[place.is_previous()].scene;
        Head head{Retrace::from_camera(scene, hits[place.is_previous()][place.slot() % pixels], sample.key), splat(1)};
        if (sample.depth > 1) replay(scene, sample.depth, options.least_alpha, head, rays);
        return head;
    }

    template <class Rays>
    RESTIR_HD Tail tail_of(const Sample& sample, const World& world, Rays& rays) const {
        if (sample.ends_at_y()) return {world.source(sample.key, rays)};
        const SurfacePoint point = sample.point(Sample::y, names);
        return {{Source::Kind::spot, load(world.scene, point), point, {}, {}, sample.rest_length}};
    }

    RESTIR_HD_CALL static Surface load(const SceneView& scene, const SurfacePoint& point) {
        return surface_at(scene, point);
    }

    /// Beyond y's successor, a placed vertex has no random numbers that another frame could follow.
    RESTIR_HD bool can_relight(const Sample& sample) const {
        return walks.connection == Connection::direct || sample.found || sample.bounces > walks.placed_bounces ||
               sample.bounces <= sample.depth + 3;
    }

    template <class Rays>
    RESTIR_HD_CALL Shifted<Sample> move(const Sample& sample, Place from, Place to, Rays& rays) const {
        const World& world = worlds[to.is_previous()];
        const SceneView& scene = world.scene;
        const bool changed = world_changed && from.is_previous() != to.is_previous();
        const Path source{worlds[from.is_previous()].scene, head_of(sample, from, rays),
                          tail_of(sample, worlds[from.is_previous()], rays)};
        Path target{scene, head_of(sample, to, rays), changed ? tail_of(sample, world, rays) : source.tail};
        const Flight& flight = target.head.a.flight;
        if (is_black(source.head.throughput) || is_black(target.head.throughput) || !target.tail.y.exists() ||
            target.tail.y.kind == Source::Kind::sized_light ||
            fabsf(flight.index - source.head.a.flight.index) > 1e-3F ||
            target.head.a.media().entries != source.head.a.media().entries) {
            return {};
        }

        const SurfacePoint point = sample.point(Sample::x, names);
        const Surface x = load(source.scene, point);
        const float side = source.tail.side(x.position);
        Shifted<Sample> moved{sample};
        if (changed && !sample.ends_at_y()) {
            if (!can_relight(sample) || !relight(world, target.head, target.tail, side, moved.sample, rays)) return {};
            target.tail.y.length = moved.sample.rest_length;
            moved.jacobian =
                area_ratio(source.scene, source.tail.y.surface, scene, target.tail.y.surface, target.tail.y.point);
        }

        const Gate old_gate = gate(from);
        const Gate new_gate = gate(to);
        Landing landing;
        float response = 0;
        if (options.shift == Shift::no) {
            landing = {point, changed ? load(scene, point) : x};
            landing.jacobian = changed ? area_ratio(source.scene, x, scene, landing.surface, point) : 1;
            response = new_gate.response_at(target.length_through(landing.surface.position));
        } else {
            const float place = old_gate.place_within(source.length_through(x.position));
            const float wanted =
                (new_gate.center - flight.length - target.tail.y.length + place * new_gate.width) / flight.index;
            landing = options.shift == Shift::ray_trace
                          ? slide_by_rays(source, target, point, x, side, wanted, changed, rays)
                          : slide_on_plane(source, target, point, x, wanted, changed, rays);
            landing.jacobian *= new_gate.width / old_gate.width;
            response = new_gate.response(place);
        }
        if (!(landing.jacobian > 0) || scene.instances[landing.point.instance].see_through ||
            !names.holds(landing.point))
            return {};
        moved.jacobian *= landing.jacobian;
        moved.sample.set_point(Sample::x, landing.point, names);
        moved.contribution = complete(target, landing, moved.sample,
                                      target.tail.side(landing.surface.position) == side ? response : 0, rays);
        return is_finite(moved.contribution * moved.jacobian) ? moved : Shifted<Sample>{};
    }

    /// The contribution of the target's path, whose gate lets `response` through.
    template <class Rays>
    RESTIR_HD Rgb complete(Path& target, Landing& x, const Sample& sample, float response, Rays& rays) const {
        const SceneView& scene = target.scene;
        const Shortcuts& shortcuts = walks.shortcuts;
        if (shortcuts.gate_first && response == 0) return {};
        Retrace& a = target.head.a;
        if (sample.depth == 1 || !shortcuts.load_once) a.surface = load(scene, a.point);
        if (!shortcuts.load_once) {
            x.surface = load(scene, x.point);
            if (!sample.ends_at_y()) target.tail.y.surface = load(scene, target.tail.y.point);
        }
        const Rgb value =
            join(scene, target.head, x.point, x.surface, target.tail, sample, options.least_alpha) * response;
        bool lit = !is_black(value);
        if (lit || !shortcuts.early_exit) lit &= is_clear(scene, a.surface, x.surface, rays);
        if ((lit || !shortcuts.early_exit) && !x.seen_from_y)
            lit &= is_clear(scene, x.surface, target.tail.y.surface, rays);
        return lit ? value : Rgb{};
    }

    /// How a piece of surface grows from one frame to another.
    RESTIR_HD static float area_ratio(const SceneView& from, const Surface& before, const SceneView& to,
                                      const Surface& after, const SurfacePoint& point) {
        if (!to.instances[point.instance].moves) return 1;
        return area_scale(to, point, after.normal) / area_scale(from, point, before.normal);
    }

    /// The charts in the plane of x's triangle, which the plane carries along if it moves.
    template <class Rays>
    RESTIR_HD Landing slide_on_plane(const Path& source, const Path& target, const SurfacePoint& point,
                                     const Surface& x, float wanted, bool changed, Rays& rays) const {
        const SceneView& scene = target.scene;
        const InstanceView& instance = scene.instances[point.instance];
        const bool travels = changed && instance.moves;
        const Surface there = travels ? load(scene, point) : x;
        const Frame axes = frame_around(x.normal);
        PlaneChart from{x.position, axes.x, axes.y, source.ends()};
        PlaneChart to{there.position, axes.x, axes.y, target.ends()};
        if (travels) {
            // The gauge depends on angles, so both directions of the shift measure those in the object's own space.
            const Affine& before = source.scene.placement(instance).to_world;
            const Affine& after = scene.placement(instance).to_world;
            const Frame own = frame_around(normalize(before.transposed(x.normal)));
            from = {x.position, before.vector(own.x), before.vector(own.y), source.ends()};
            to = {there.position, after.vector(own.x), after.vector(own.y), target.ends()};
        }
        if (walks.shortcuts.early_exit && options.shift != Shift::radial &&
            wanted < to.shortest().length - 4 * length_tolerance(wanted, x.position)) {
            return {};
        }
        const Move move =
            options.shift == Shift::radial ? slide_radially(from, to, wanted) : slide(from, to, wanted, options.newton);
        if (!move.exists()) return {};

        if (instance.shape == ShapeType::mesh) {
            const TriangleEdges edges = triangle_edges(scene, instance, instance.triangles[point.primitive]);
            const Vec2 uv =
                point.uv + plane_coordinates(to.du * move.offset.x + to.dv * move.offset.y, edges.first, edges.second);
            const SurfacePoint inside{point.instance, point.primitive, uv};
            if (uv.x >= 0 && uv.y >= 0 && uv.x + uv.y <= 1) return {inside, load(scene, inside), move.jacobian};
        }
        if (options.shift == Shift::barycentric) return {};

        const Surface& y = target.tail.y.surface;
        const Vec3 origin = y.origin_toward(move.end.position - y.position);
        const float distance = length(move.end.position - origin);
        const Hit hit = rays.closest_apart(
            scene, {origin, 0, (move.end.position - origin) / distance, 1.01F * distance}, all_surfaces);
        if (!hit.point.exists()) return {};
        const Surface found = load(scene, hit.point);
        const bool in_plane = fabsf(dot(found.normal, there.normal)) > 0.999999F &&
                              fabsf(dot(found.position - there.position, there.normal)) <=
                                  4 * (found.epsilon + there.epsilon + length_tolerance(distance, found.position));
        const bool moves_alike = !changed || hit.point.instance == point.instance ||
                                 !(instance.moves || scene.instances[hit.point.instance].moves);
        return in_plane && moves_alike ? Landing{hit.point, found, move.jacobian, true} : Landing{};
    }

    template <class Rays>
    RESTIR_HD_CALL Landing slide_by_rays(const Path& source, const Path& target, const SurfacePoint& point,
                                         const Surface& x, float side, float wanted, bool changed, Rays& rays) const {
        const auto chart_of = [&](const Path& path) {
            const Surface& y = path.tail.y.surface;
            return RayChart<Rays>{path.scene, y.origin_toward(y.normal * side), frame_around(y.normal * side),
                                  path.ends(), rays};
        };
        const RayChart<Rays> from = chart_of(source);
        const Vec2 xi = from.coordinates(x.position);
        const Probe start = from.on(point, xi);
        if (!start.exists()) return {};
        // In one world both charts have the same rays.
        const auto again = [&](const RayChart<Rays>& chart, const Probe& other, Vec2 at) {
            return changed ? chart.at(at) : chart.on(other.point, at);
        };
        const Move move = slide(from, start, xi, chart_of(target), wanted, options.newton, again);
        return move.exists() ? Landing{move.end.point, load(target.scene, move.end.point), move.jacobian, true}
                             : Landing{};
    }
};

}  // namespace restir::tof
