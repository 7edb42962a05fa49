// Initial candidates: one path tree for each pixel, whose every path is offered to the pixel's reservoir.
#pragma once

#include "integrators/guiding/steering.h"
#include "integrators/restir_pt/path_rules.h"

namespace restir {

struct TreeSettings {
    int32_t number, count;   ///< of this tree, among those that share a reservoir
    bool drops_direct;       ///< another integrator renders emission and the first bounce
    const uint32_t* pixels;  ///< of the items; null if they are the pixels
};

/// The kernel with pooled lights is the general one: only it is steered.
template <class Shift, class Lights>
struct TreePass {
    static constexpr bool is_steered = std::is_same_v<Lights, PooledLights>;
    SceneView scene;
    FrameSeed seed;
    Film film;
    PathRules<Shift> rules;
    TreeSettings settings;
    Lights lights;
    Handover handover;
    Steering steering;
    PrimaryHit* hits;  ///< null if samples have their own camera rays
    Slots<PathSample> slots;
    uint64_t* excluded;  ///< counts the paths that are rendered without reuse; null unless audited

    /// A path that has found a light. Its contribution F is its value over its weight.
    struct Candidate {
        PathKind kind;
        uint8_t first, last;
        bool reusable;
        float weight;
        LightPoint light;
        Rgb suffix;
    };

    /// The walk's throughput starts anew after the anchor, and leaves out roulette.
    struct State : Path {
        uint32_t pixel;
        Rgb prefix;     ///< the throughput up to the anchor's BSDF, that included
        float boost;    ///< 1 / the probability of having survived, and / the number of trees
        float density;  ///< of the anchor, by area, and of the direction from it
        float passed;   ///< the probability of having crossed what this segment has crossed
        Departure departure;

        SurfacePoint anchor;  ///< until there is one, the last vertex
        Vec2 exit;
        int8_t first;  ///< −1 until there is an anchor
        uint8_t anchor_media, lights_found;
        bool anchor_front, reusable;
        HandoverState handing;
        float connected, replayed;  ///< as in GuidedSample
        float expected;             ///< what the cache holds for the primary hit, or 0

        Candidate shadowed;
        float weight_sum;
        Rgb estimate, unreused;

        RESTIR_HD bool has_anchor() const { return first >= 0; }
        RESTIR_HD Rgb share() const { return prefix * walk.throughput * boost; }
    };

    RESTIR_HD State begin(uint32_t item) const {
        const uint32_t pixel = settings.pixels != nullptr ? settings.pixels[item] : item;
        const Walk walk = begin_walk(scene, pixel, hits != nullptr ? seed.key(pixel) : key(pixel));
        State state{Path::from(walk), pixel, splat(1), 1 / float(trees(pixel)), 1, 1};
        state.first = -1;
        state.reusable = true;
        state.connected = state.replayed = 1;
        if (settings.number > 0) state.weight_sum = target_of(slots.reservoirs[pixel].value());
        return state;
    }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& /*rays*/) const {
        state.to_light.ray.t_max = 0;
        Walk& walk = state.walk;
        const MediumStack media = walk.segment.media;
        Surface surface{};
        const Walk::Arrival arrival = walk.arrive(
            scene, hit, surface, [&](LightPoint light) { offer_hit(state, light); },
            [&](Rgb color) { add_seen(state, color); });
        if (arrival == Walk::Arrival::passed_through) {
            if (state.departure.is_smooth()) state.passed *= transparency_at(scene, hit.point, media);
            state.handing.cross();
            return true;
        }
        const Vec3 toward_viewer = -state.ray().direction;
        if (walk.bounces == 0) start_at(state, hit.point, surface, toward_viewer);
        if (arrival == Walk::Arrival::left_scene || walk.bounces >= rules.walk.max_bounces) return false;

        const BounceNumbers numbers(walk.key, walk.bounces);
        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, hit.point, surface, toward_viewer, media, lobes);
        float worth = -1;
        if (is_steered && steering.cache.entries != nullptr && !consult_cache(state, vertex, worth)) return false;
        const Approach approach{length_squared(surface.position - state.receiver_position),
                                dot(surface.normal, toward_viewer)};
        if (!state.has_anchor()) {
            state.anchor = hit.point;
            state.anchor_front = approach.cosine > 0;
            state.anchor_media = uint8_t(media_tag(media));
        }
        BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
        if (vertex.bsdf.has_smooth_part) {
            const LightDraw draw = lights.draw(scene, rules.walk.light_sampler, vertex, walk, numbers, state.pixel);
            const NextEvent event = next_event(scene, rules.walk, vertex, draw);
            watcher(state).reach(vertex, walk, state.prefix * walk.throughput,
                                 state.boost * guided(state, state.first == 0), event);
            if (event.exists() && !(settings.drops_direct && walk.bounces == 0))
                prepare_event(state, vertex, approach, event);
        }
        if (walk.bounces + 1 == rules.walk.max_bounces && !scene.lights.any_hittable) return false;

        if (is_steered && steering.guide.tables != nullptr && walk.bounces == 0) {
            const GuidedSample drawn = guide_sample(steering.guide, surface.position, vertex.bsdf, sample,
                                                    numbers.direction(), RandomStream(walk.key, 0xf000).next());
            sample = drawn.sample;
            state.connected = drawn.connected;
            state.replayed = drawn.replayed;
        }
        scatter(state, vertex, approach, sample);
        const float gain = hits != nullptr ? 1 : scene.camera.gain;
        float survival = state.survival(rules.walk, state.share() * (float(trees(state.pixel)) / gain));
        if (is_steered && worth >= 0 && survival > 0) survival = clamp(worth / gain, 0.1F, 1.0F);
        state.boost /= survival;
        return numbers.roulette() < survival;
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& state, Rays& rays) const {
        const Rgb passed = unblocked_transmittance(scene, state.to_light, rays);
        watcher(state).unshadow(passed);
        state.shadowed.suffix *= passed;
        offer(state, state.shadowed, state.unshadowed * passed, 0);
    }

    RESTIR_HD void finish(const State& state) const {
        const uint32_t pixel = state.pixel;
        if (!is_black(state.unreused))
            film.add(pixel, state.unreused * (hits != nullptr ? hits[pixel].throughput : splat(1)));
        slots.estimates[pixel] = state.estimate + (settings.number > 0 ? slots.estimates[pixel] : Rgb{});
        Reservoir<PathSample>& reservoir = slots.reservoirs[pixel];
        if (state.weight_sum == 0) reservoir.discard();
        if (state.weight_sum > 0) reservoir.weight = state.weight_sum / reservoir.target();
        const bool takes_part = hits == nullptr || hits[pixel].point.exists();
        reservoir.confidence = Confidence::of(takes_part ? float(trees(pixel)) / float(settings.count) : 0);
    }

private:
    /// How a path reaches a vertex.
    struct Approach {
        float distance_squared;
        float cosine;  ///< negative from behind

        RESTIR_HD float density(const State& state) const {
            return state.bsdf_pdf * state.passed * fabsf(cosine) / distance_squared;
        }
    };

    RESTIR_HD int trees(uint32_t pixel) const {
        return is_steered && steering.counts != nullptr ? steering.counts[pixel] : settings.count;
    }

    /// Each number of trees has a sequence of its own.
    RESTIR_HD SampleKey key(uint32_t pixel) const {
        const auto count = uint32_t(trees(pixel));
        return {seed.key(pixel).scramble + (count - uint32_t(settings.count)) * 0x632be5abU,
                seed.number * count + uint32_t(settings.number)};
    }

    RESTIR_HD HandoverWatcher watcher(State& state) const { return {handover, state.handing, state.pixel}; }

    /// What corrects for a guided first bounce, on a path that does or does not reconnect right after it.
    RESTIR_HD static float guided(const State& state, bool connected) {
        return !is_steered ? 1 : connected ? state.connected : state.replayed;
    }

    RESTIR_HD void add_seen(const State& state, Rgb radiance) const {
        if (!settings.drops_direct && !handover.drops_specular) film.add(state.pixel, state.share() * radiance);
    }

    /// Returns false if the path ends in the cache. It may set `worth` to the path's expected share of its pixel.
    RESTIR_HD bool consult_cache(State& state, const Vertex& vertex, float& worth) const {
        const RadianceCache::Entry& entry = steering.cache.at(vertex.surface.position, vertex.bsdf.side);
        if (!entry.is_known()) return true;
        const int bounce = state.walk.bounces;
        if (bounce == 0) state.expected = luminance(entry.radiance);
        if (bounce == 0 || !vertex.bsdf.has_smooth_part) return true;
        // What the cache holds has no direction, so it stands only for surfaces that are mostly diffuse.
        const Lobe& base = vertex.bsdf.lobes[vertex.bsdf.count - 1];
        if (steering.end_bounce > 0 && bounce >= steering.end_bounce && base.is_diffuse() && base.probability > 0.5F) {
            state.unreused += state.share() * entry.radiance * guided(state, false);
            return false;
        }
        if (steering.steers_roulette && state.expected > 0)
            worth = 3 * target_of(state.share() * entry.radiance) * float(trees(state.pixel)) / state.expected;
        return true;
    }

    RESTIR_HD void start_at(State& state, const SurfacePoint& point, const Surface& surface, Vec3 toward_viewer) const {
        state.departure.sight_area = rules.sight_area(scene.camera, surface, toward_viewer);
        if (hits == nullptr) return;
        Walk& walk = state.walk;
        if (settings.number == 0)
            hits[state.pixel] = {point, surface.position, toward_viewer, walk.segment.media, walk.throughput};
        walk.throughput = splat(1);
        walk.key = key(state.pixel);
    }

    RESTIR_HD void scatter(State& state, const Vertex& vertex, Approach approach, const BsdfSample& sample) const {
        Walk& walk = state.walk;
        bool anchors = false;
        if (!state.has_anchor()) {
            const Turn turn = rules.turn(vertex, sample.direction, sample.solid_angle_pdf);
            anchors = rules.anchors(state.departure, approach.distance_squared, fabsf(approach.cosine), turn);
            if (walk.bounces == 0) state.reusable = rules.reuses_first(turn);
            state.departure.turn = turn;
            state.departure.cosine = fabsf(dot(vertex.surface.normal, sample.direction));
            if (anchors) state.density = approach.density(state) * sample.solid_angle_pdf;
        }
        watcher(state).scatter(vertex.bsdf, sample);
        state.scatter(scene, vertex, sample);
        if (anchors) {
            state.first = int8_t(min(walk.bounces - 1, PathSample::most_bounces));
            state.exit = fold_direction(sample.direction);
            state.prefix = walk.throughput;
            walk.throughput = splat(1);
        }

        state.passed = 1;
        state.lights_found = 0;
        ++walk.bounces;
    }

    RESTIR_HD static Candidate candidate(const State& state, int last) {
        const auto bounce = uint8_t(min(last, PathSample::most_bounces));
        return {PathKind::light, state.has_anchor() ? uint8_t(state.first) : bounce, bounce, state.reusable,
                state.boost};
    }

    /// A light sample, which waits for its shadow ray.
    RESTIR_HD void prepare_event(State& state, const Vertex& vertex, Approach approach, const NextEvent& event) const {
        const LightConnection& light = event.light;
        state.to_light = vertex.shadow_segment(scene, light);
        state.unshadowed = state.share() * event.value();
        Candidate& path = state.shadowed = candidate(state, state.walk.bounces);
        path.light = event.point;
        path.suffix = splat(1);
        const float per_measure = event.per_solid_angle / light.solid_angle;
        if (state.has_anchor()) {
            path.kind = PathKind::anchor_sampled;
            path.weight *= per_measure / state.density;
            path.suffix = state.walk.throughput * event.bsdf.value * light.radiance * (light.solid_angle * event.mis);
            return;
        }
        const Turn turn = rules.turn(vertex, light.direction, event.bsdf.solid_angle_pdf);
        if (state.walk.bounces == 0) path.reusable = rules.reuses_first(turn);
        const Departure last{turn, fabsf(dot(vertex.surface.normal, light.direction)), state.departure.sight_area};
        if (rules.anchors(state.departure, approach.distance_squared, fabsf(approach.cosine), turn)) {
            path.kind = PathKind::anchor_light;
            --path.first;
            path.weight *= event.mis * per_measure / approach.density(state);
        } else if (rules.reconnects_to_light(last, distance_squared_to(light, vertex.lit_position()))) {
            path.weight *= event.mis * per_measure;
        } else if (rules.shift.forces_lights) {
            // A ray that finds this light is shifted in another way, so the MIS weight stays in the integrand.
            path.weight *= per_measure;
        } else {
            path.kind = PathKind::replay_sampled;
        }
    }

    /// A light that the walk's own ray has found.
    RESTIR_HD void offer_hit(State& state, LightPoint point) const {
        const int last = state.walk.bounces - 1;
        const int ordinal = state.lights_found++;

        const FoundLight light = find_light(scene, rules.walk.light_sampler, point, state.receiver(),
                                            rules.rival_pdf(scene, point.light, state.bsdf_pdf, last));
        const Rgb value = state.share() * light.radiance * light.mis;
        if (!watcher(state).keeps(scene, point, value * guided(state, false)) || is_black(value) ||
            (settings.drops_direct && last <= 0))
            return;
        if (last < 0) return add_seen(state, light.radiance);

        Candidate path = candidate(state, last);
        path.light = point;
        path.reusable &= rules.reuses_hit(state.handing, state.bsdf_pdf);
        const float per_measure = light.mis / (light.solid_angle * state.passed);
        if (state.has_anchor() && last == state.first + 1) {
            path.kind = PathKind::anchor_light;
            path.weight *= per_measure / state.density;
            path.suffix = state.walk.throughput * state.passed;
        } else if (state.has_anchor()) {
            path.kind = PathKind::anchor_hit;
            path.weight /= state.density;
            path.light.light = ordinal;
            path.suffix = state.walk.throughput * light.radiance * light.mis;
        } else if (rules.reconnects_to_light(state.departure, light.distance_squared)) {
            path.weight *= per_measure / state.bsdf_pdf;
        } else {
            path.kind = PathKind::replay_hit;
            path.light.light = ordinal;
        }
        offer(state, path, value, 1 + uint32_t(ordinal));
    }

    /// `number` tells apart the candidates of one bounce.
    RESTIR_HD void offer(State& state, const Candidate& path, Rgb value, uint32_t number) const {
        const Rgb contribution = value / path.weight;
        // The light sample at the primary hit comes before any bounce.
        if (is_steered && (path.last > 0 || number > 0)) {
            value *= guided(state, path.first == 0 && path.kind <= PathKind::anchor_hit);
            if (is_black(value)) return;
        }
        const int replayed = path.kind == PathKind::replay_hit ? path.last + 1 : path.first;
        if (!(path.reusable && path.last + 1 >= rules.least_bounces && path.last < rules.most_bounces &&
              replayed <= rules.shift.most_replayed && is_storable(contribution))) {
            state.unreused += value;
            if (excluded != nullptr) atomic_add(excluded, 1);
            return;
        }
        state.estimate += value;
        const float weight = target_of(value);
        state.weight_sum += weight;
        if (RandomStream(state.walk.key, 0x8000U + (number << 16) + path.last).next() * state.weight_sum >= weight)
            return;

        PathSample sample{state.walk.key};
        sample.set_anchor(state.anchor);
        sample.first = path.first;
        sample.last = path.last;
        sample.kind_code = uint32_t(path.kind);
        sample.from_front = state.anchor_front;
        sample.media = state.anchor_media;
        sample.light = path.light.light;
        sample.exit = path.kind == PathKind::anchor_hit ? state.exit : path.light.uv;
        if (path.kind == PathKind::anchor_sampled)
            sample.exit = {PathSample::joined(state.exit), PathSample::joined(path.light.uv)};
        sample.suffix = PackedRgb::of(path.suffix);
        slots.reservoirs[state.pixel] = {{0, contribution, {}, {uint16_t(path.kind)}}, sample};
    }
};

}  // namespace restir
