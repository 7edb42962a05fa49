// The walks of a pixel, which share its camera ray. Every vertex is joined to the source, and each path that passes a
// gate goes to the film, or to that gate's tally if it is to be resampled.
#pragma once

#include "integrators/path/path_pass.h"
#include "integrators/time_of_flight/ellipsoid.h"
#include "integrators/time_of_flight/walk_options.h"

namespace restir::tof {

/// How the vertices of a walk reach the light.
enum class Joining : uint8_t {
    source,   ///< each is joined to the walk's one source
    placing,  ///< … and may also place a vertex between them
    tree,     ///< each draws a light from the tree. No laser can be drawn, and no such path can be resampled.
};

template <Joining How>
struct TimedWalkPass : World {
    static constexpr bool may_place = How == Joining::placing, has_source = How != Joining::tree;

    FrameSeed seed;
    Film film;
    Tally* tallies;  ///< gate · pixels + pixel; or null
    Gates gates;
    TriangleTree tree;
    WalkOptions options;

    struct Path {
        Rgb value;
        float length;
        PathName name;
    };

    struct State {
        Flight flight;
        Source source;
        uint32_t pixel;
        int32_t walk;  ///< −1 until the camera ray has found its surface

        SurfacePoint first_point;
        Vec3 first_direction;
        MediumStack first_media;
        Rgb exposure;  ///< the throughput of the camera ray, which the walks leave out

        // Of the last vertex, for MIS.
        Vec3 side;  ///< without a source, the normal of its Receiver
        float bsdf_pdf;
        bool placed;  ///< an ellipsoidal connection from it could have given the next vertex
        float compression;

        Segment to_light;
        Path unshadowed;

        RESTIR_HD const Ray& ray() const { return flight.walk.segment.ray; }
        RESTIR_HD const Ray& shadow() const { return to_light.ray; }
    };

    /// Placing a vertex is no light step.
    uint32_t repeats() const
        requires(How != Joining::placing)
    {
        return options.walks;
    }

    RESTIR_HD State begin(uint32_t pixel) const {
        State state{};
        const Walk walk = begin_walk(scene, pixel, seed.key(pixel));
        state.flight = {walk, walk.segment.ray.origin, 0, index_in(scene, walk.segment.media)};
        state.pixel = pixel;
        state.walk = -1;
        state.exposure = splat(float(options.walks));
        return state;
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& state, Rays& rays) const {
        Path path = state.unshadowed;
        path.value *= unblocked_transmittance(scene, state.to_light, rays);
        record(state.pixel, state.exposure, path);
    }

    RESTIR_HD void finish(const State& /*state*/) const {}

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& rays) const {
        state.to_light.ray.t_max = 0;
        Flight& flight = state.flight;
        Walk& walk = flight.walk;
        Surface surface{};
        const auto add = [&](Rgb radiance) {
            const PathName name =
                PathName::of(max(state.walk, 0), walk.bounces, Technique::found, walk.segment.crossings);
            record(state.pixel, state.exposure, {walk.throughput * radiance, flight.length_to(surface.position), name});
        };
        const auto add_light = [&](LightPoint light) {
            if (!hit.point.exists()) return;
            add(has_source
                    ? found_emission(scene, light, flight.from, state.bsdf_pdf)
                    : weighted_emission(scene, LightSampler::tree, light, {flight.from, state.side}, state.bsdf_pdf));
        };
        const Walk::Arrival arrival = walk.arrive(scene, hit, surface, add_light, add);
        if (arrival == Walk::Arrival::passed_through) return true;

        bool at_vertex = arrival == Walk::Arrival::at_vertex;
        if (state.walk < 0) {
            if (!at_vertex) return false;
            state.first_point = hit.point;
            state.first_direction = state.ray().direction;
            state.first_media = walk.segment.media;
            state.exposure = walk.throughput;
            at_vertex = false;
        }
        for (SurfacePoint point = hit.point;; at_vertex = true) {
            if (at_vertex && scatter(state, point, surface, rays)) return true;
            if (++state.walk >= options.walks) return false;
            point = state.first_point;
            surface = surface_at(scene, point);
            restart(state, surface, rays);
        }
    }

private:
    template <class Rays>
    RESTIR_HD void restart(State& state, const Surface& surface, Rays& rays) const {
        const SampleKey key = walk_key(seed.key(state.pixel), options.walks, state.walk);
        state.flight = {{{{surface.position, 0, state.first_direction, 0}, state.first_media}, key, splat(1), 0},
                        surface.position,
                        camera_length(scene, surface.position, state.first_direction),
                        index_in(scene, scene.camera.media)};
        if (has_source && (state.walk == 0 || !has_one_source())) state.source = source(key, rays);
        state.placed = false;
        state.compression = 1;
    }

    RESTIR_HD Tally& tally_of(uint32_t pixel, int gate) const {
        return tallies[size_t(gate) * size_t(scene.camera.width * scene.camera.height) + pixel];
    }

    /// Whether a path of this length is worth its shadow ray. While that is traced, a CPU fetches the path's bins.
    RESTIR_HD bool may_record(uint32_t pixel, float length) const {
        if (!options.shortcuts.gate_first) return true;
        bool passes = false;
        gates.each(length, [&](int gate, float /*response*/) {
            passes = true;
            if (tallies != nullptr) {
                prefetch(&tally_of(pixel, gate));
            } else {
                prefetch(film.sum_of(pixel, uint32_t(gate)));
            }
        });
        return passes;
    }

    /// Adds a path to each gate that it passes. The shortest ones are never resampled.
    RESTIR_HD_CALL void record(uint32_t pixel, Rgb exposure, Path path) const {
        const bool shortest = path.name.bounces() <= 1;
        if (is_black(path.value) || (shortest && !options.direct_term)) return;
        const float share = 1 / float(options.walks);
        gates.each(path.length, [&](int gate, float response) {
            const Rgb value = path.value * (response * share);
            if (tallies == nullptr || shortest || !is_finite(value)) {
                if (uint32_t(gate) < film.bins) film.add(pixel, uint32_t(gate), value * exposure);
                return;
            }
            Tally& tally = tally_of(pixel, gate);
            tally.sum += abs(value);
            const float u = RandomStream(seed.key(pixel), hash(path.name.bits, uint32_t(gate))).next();
            if (u * luminance(tally.sum) < luminance(abs(value))) tally.chosen = path.name;
        });
    }

    /// Whether no path through the walk's last vertex can pass a gate.
    RESTIR_HD bool is_out_of_reach(const State& state, const Surface& surface, int bounces) const {
        const Source& light = state.source;
        const bool only_source = has_source && !options.has_emitters;
        if (only_source && !light.exists()) return true;
        if (!options.shortcuts.gate_first) return false;

        // No index is under 1, so no path from here is shorter than the straight one.
        const Flight& flight = state.flight;
        const Vec3 toward_source = light.surface.position - surface.position;
        const float rest = only_source ? light.length + length(toward_source) : 0;
        if (flight.length + rest > gates.range().high * (1 + 0x1p-16F)) return true;
        const bool reflects = dot(toward_source, surface.normal) * dot(state.ray().direction, surface.normal) < 0;
        return only_source && bounces == options.max_bounces && reflects &&
               !gates.pass(flight.length_through(light, flight.index));
    }

    /// Makes the connections of a vertex, and returns whether the walk goes on from it.
    template <class Rays>
    RESTIR_HD bool scatter(State& state, const SurfacePoint& point, const Surface& surface, Rays& rays) const {
        Flight& flight = state.flight;
        Walk& walk = flight.walk;
        const Source& light = state.source;
        const Focus before{flight.from, state.side, flight.length, flight.index};
        flight.reach(surface.position);
        const int bounces = walk.bounces + 1;
        if (bounces > options.max_bounces || is_out_of_reach(state, surface, bounces)) return false;

        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, point, surface, -state.ray().direction, walk.segment.media, lobes);
        const BounceNumbers numbers(walk.key, walk.bounces);
        if (vertex.bsdf.has_smooth_part && (bounces > 1 || options.direct_term)) {
            if constexpr (has_source) {
                connect_directly(state, vertex, before, rays);
            } else {
                connect_by_tree(state, vertex, numbers, rays);
            }
        }
        if (bounces == options.max_bounces && !options.has_emitters) return false;

        const bool places = may_place && light.exists() && bounces < min(options.max_bounces, options.placed_bounces) &&
                            is_rough(vertex.bsdf, options.placing_alpha);
        if constexpr (may_place) {
            if (places) connect_by_ellipsoid(state, vertex, numbers, rays);
        }
        const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        state.side = has_source ? vertex.bsdf.side : receiver_of(vertex).normal;
        state.bsdf_pdf = sample.solid_angle_pdf;
        state.placed = places && !sample.is_delta() && dot(sample.direction, vertex.bsdf.side) > 0;
        state.compression *= square(sample.eta);
        walk.throughput *= sample.weight;
        flight.leave(scene, vertex, sample);
        const float worth = max_component(abs(walk.throughput)) * state.compression;
        const float survival = options.roulette.survival(bounces, worth);
        walk.throughput *= 1 / survival;
        return numbers.roulette() < survival;
    }

    /// The MIS weight of placing a vertex, against finding it by a BSDF ray.
    RESTIR_HD float placing_weight(float placing, float by_bsdf) const {
        return placing > 0 ? (options.connection == Connection::mis ? placing / (placing + by_bsdf) : 1) : 0;
    }

    template <class Rays>
    RESTIR_HD void connect_directly(State& state, const Vertex& vertex, const Focus& before, Rays& rays) const {
        const Flight& flight = state.flight;
        const Walk& walk = flight.walk;
        const bool shared = walk.bounces == 0 && has_one_source();  // by all walks of the pixel
        if (!state.source.exists() || (shared && state.walk > 0)) return;
        const Vec3 toward_source = state.source.surface.position - vertex.surface.position;
        const float whole = flight.length_through(state.source, flight.index_toward(vertex.bsdf, toward_source));
        if (!may_record(state.pixel, whole)) return;
        float weight = shared ? float(options.walks) : 1;
        const Lighting lighting(scene, state.source, vertex);
        if (is_black(lighting.value())) return;
        if (may_place && state.placed && walk.segment.crossings == 0 &&
            dot(lighting.light.direction, vertex.bsdf.side) > 0) {
            const Vec3 position = vertex.surface.position;
            const float by_bsdf = state.bsdf_pdf * fabsf(dot(state.ray().direction, vertex.surface.normal)) /
                                  length_squared(position - before.position);
            weight *=
                1 - placing_weight(placing_pdf(scene, tree, gates, before, state.source, vertex.point, position, whole),
                                   by_bsdf);
            if (!(weight > 0)) return;
        }
        cast_shadow(state, vertex.shadow_segment(scene, lighting.light), lighting.value() * weight, whole, rays);
    }

    template <class Rays>
    RESTIR_HD void connect_by_tree(State& state, const Vertex& vertex, const BounceNumbers& numbers, Rays& rays) const {
        const Flight& flight = state.flight;
        const Receiver receiver{flight.from, receiver_of(vertex).normal};
        const LightChoice choice = choose_light(scene.lights, LightSampler::tree, receiver, numbers.light_choice());
        const NextEvent event = next_event(scene, {.hit_lights = true}, vertex, draw_of(choice, numbers.light_point()));
        if (!event.exists() || !event.light.finite) return;
        const Vec3 origin = event.light.hittable ? event.light.end : scene.lights.records[choice.light].position;
        const float whole =
            flight.length + flight.index_toward(vertex.bsdf, event.light.direction) * length(origin - flight.from);
        if (may_record(state.pixel, whole))
            cast_shadow(state, vertex.shadow_segment(scene, event.light), event.value(), whole, rays);
    }

    /// Records the path that ends along `shadow`, with what gets through of `value`.
    template <class Rays>
    RESTIR_HD void cast_shadow(State& state, const Segment& shadow, Rgb value, float whole, Rays& rays) const {
        const Walk& walk = state.flight.walk;
        Path path{walk.throughput * value, whole, PathName::of(state.walk, walk.bounces + 1, Technique::direct)};
        // The device takes one shadow ray a step, and the walk before this one may have left it its last.
        if (walk.bounces > 0 || state.walk == 0) {
            state.to_light = shadow;
            state.unshadowed = path;
            return;
        }
        path.value *= passed_along(scene, shadow, rays);
        record(state.pixel, state.exposure, path);
    }

    template <class Rays>
    RESTIR_HD void connect_by_ellipsoid(State& state, const Vertex& vertex, const BounceNumbers& numbers,
                                        Rays& rays) const {
        const Flight& flight = state.flight;
        const Walk& walk = flight.walk;
        const Placed placed =
            place_vertex(scene, tree, gates, {flight.from, vertex.bsdf.side, flight.length, flight.index}, state.source,
                         numbers, walk.key, walk.bounces);
        if (!placed.point.exists()) return;
        const Surface surface = surface_at(scene, placed.point);
        const float distance = length(surface.position - flight.from);
        const Vec3 direction = (surface.position - flight.from) / distance;
        if (!(dot(direction, vertex.bsdf.side) > 0)) return;
        const BsdfValue first = scattering(vertex.bsdf, direction);
        if (is_black(first.value)) return;

        LobeStorage lobes;
        const Vertex last = vertex_at(scene, placed.point, surface, -direction, vertex.media, lobes);
        const Lighting lighting(scene, state.source, last);
        if (is_black(lighting.value()) || !(dot(lighting.light.direction, last.bsdf.side) > 0)) return;
        if (!is_clear(scene, vertex.surface, surface, rays)) return;
        const float geometry = fabsf(dot(direction, surface.normal)) / square(distance);
        const float weight =
            placing_weight(placed.area_pdf, first.solid_angle_pdf * geometry) * geometry / placed.area_pdf;
        const Rgb passed = vertex.media.transmittance(scene.media, distance) *
                           passed_along(scene, last.shadow_segment(scene, lighting.light), rays);
        record(state.pixel, state.exposure,
               {walk.throughput * first.value * lighting.value() * passed * weight, placed.length,
                PathName::of(state.walk, walk.bounces + 2, Technique::ellipsoid)});
    }
};

}  // namespace restir::tof
