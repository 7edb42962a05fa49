// The caustic paths of each pixel's receiver, from a work queue.
//
// A path that both the solver and a BSDF ray can find is split between them by the balance heuristic. So a root that
// the solver misses loses no light, and none is brighter than a BSDF ray would have made it.
#pragma once

#include "integrators/caustics/manifold.h"
#include "integrators/caustics/photons.h"
#include "integrators/direct/pooled_lights.h"
#include "integrators/restir_pt/sample.h"

namespace restir {

/// Queues the pixels that have something to solve.
struct CausticQueuePass {
    SceneView scene;
    Handover handover;
    Queue<uint32_t> pixels;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        CausticRecord& record = handover.records[pixel];
        if (!record.exists) return;
        if (handover.caustics.method == CausticMethod::mnee) {
            if (record.has_aimed) {
                const Ray ray = straight_ray(surface_at(scene, record.point), ChainGoal::at(scene, record.aimed));
                record.has_aimed = may_refract(scene, rays.closest(scene, ray));
            }
            record.exists = record.has_aimed || record.has_found;
        }
        if (record.exists) pixels.add(pixel);
    }
};

struct ManifoldSettings {
    int32_t iterations;
    int32_t trials;  ///< SMS's cap, or 0
    bool point_lights;
};

/// Where caustic paths go.
struct CausticSink {
    Film film;
    const PrimaryHit* hits;   ///< if not null, values lack their throughput
    Slots<PathSample> slots;  ///< null without reuse
    int32_t most_bounces;     ///< of the paths that are reused
};

struct ManifoldPass {
    SceneView scene;
    Handover handover;
    ManifoldSettings settings;
    WalkSettings walk;
    LightCandidates candidates;
    PhotonSource photons;
    CausticSink sink;
    const uint32_t* pixels;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        const uint32_t pixel = pixels[index];
        for (int later = 0; later < (handover.later_records != nullptr ? 2 : 1); ++later) {
            CausticRecord& record = (later != 0 ? handover.later_records : handover.records)[pixel];
            if (record.exists) solve(pixel, record, later != 0, rays);
            record.exists = record.has_aimed = record.has_found = false;
        }
    }

private:
    /// SMS's chance of finding a root is unknown. For MIS, this stands in for it.
    static constexpr float assumed_find_rate = 0.1F;
    /// Of a root of probability p, SMS then brings the share 1 − (1 − p)ᵈʳᵃʷˢ. A BSDF ray that finds the root keeps the
    /// rest, so a root that seeds reach seldom or never loses no light.
    static constexpr int draws_beside_rays = 128;

    struct Work {
        uint32_t pixel;
        const CausticRecord& record;
        const Vertex& vertex;
        ChainStart start;
        int longest;
        bool later;
    };

    /// A root that brings light.
    struct Caustic {
        Rgb contribution{};
        float ray_density = 0;  ///< with which BSDF rays find it, in the light's own measure
    };

    template <class Rays>
    RESTIR_HD void solve(uint32_t pixel, const CausticRecord& record, bool later, Rays& rays) const {
        LobeStorage lobes;
        const Vertex vertex = make_vertex(scene, record.point, surface_at(scene, record.point), record.toward_viewer,
                                          record.media, lobes);
        const Work work{pixel,
                        record,
                        vertex,
                        ChainStart::at(scene, vertex),
                        min(handover.caustics.longest, walk.max_bounces - 1 - record.bounce),
                        later};
        if (record.has_found) hand_back(work, rays);
        if (work.longest < 1) return;
        if (handover.caustics.method == CausticMethod::sms) {
            sample_manifold(work, rays);
        } else if (record.has_aimed) {
            ChainCode code;
            const Shot root = next_event_root(scene, work.start, ChainGoal::at(scene, record.aimed), work.longest,
                                              settings.iterations, code, rays);
            const Caustic caustic = evaluate(work, root, record.aimed, true, rays);
            if (is_black(caustic.contribution)) return;
            const float density = aim_density(vertex, record.bounce, record.aimed, walk.light_sampler);
            add(work, root, code, record.aimed, caustic.contribution,
                record.boost * record.aimed_weight * density / (density + caustic.ray_density));
        }
    }

    template <class Rays>
    RESTIR_HD_CALL Caustic evaluate(const Work& work, const Shot& root, LightPoint point, bool tests,
                                    Rays& rays) const {
        if (!root.exists) return {};
        const BsdfValue bsdf = work.vertex.bsdf.evaluate(root.direction);
        if (is_black(bsdf.value)) return {};
        const ChainLight light = light_through(scene, root, point, tests, rays);
        return {work.record.throughput * bsdf.value * light.irradiance,
                bsdf.solid_angle_pdf * root.probability * light.solid_angle};
    }

    /// The density, in the light's own measure, with which the solver is given this point. For a pool of candidates it
    /// is a stand-in.
    RESTIR_HD_CALL float aim_density(const Vertex& vertex, int bounce, LightPoint point, LightSampler sampler) const {
        const LightConnection light = connect(scene, point, receiver_of(vertex));
        if (is_black(light.radiance)) return 0;
        const float density = light_probability(scene.lights, sampler, receiver_of(vertex), point.light) *
                              light.solid_angle_pdf * light.solid_angle;
        if (handover.caustics.method == CausticMethod::sms) return density * assumed_find_rate;
        return is_black(vertex.bsdf.evaluate(light.direction).value)
                   ? 0
                   : density * candidates.draws_at(scene.lights, point.light, bounce);
    }

    /// Weighs the path that a BSDF ray has found.
    template <class Rays>
    RESTIR_HD void hand_back(const Work& work, Rays& rays) const {
        const CausticRecord& record = work.record;
        const ChainGoal goal = ChainGoal::at(scene, record.found);
        const Shot path = ChainSolver(scene, work.start, goal, record.code).shoot(record.direction, true, rays);
        if (record.bounce == 0 && handover.caustics.photons) {
            const float share =
                share_beside_photons(scene, photons, work.vertex, path, record.code, record.found, rays);
            return add_to_film(work.pixel, record.value * share);
        }
        const Caustic caustic = evaluate(work, path, record.found, false, rays);
        if (!is_storable(caustic.contribution)) return add_to_film(work.pixel, record.value);

        const bool samples = handover.caustics.method == CausticMethod::sms;
        float density =
            aim_density(work.vertex, record.bounce, record.found, samples ? LightSampler::power : walk.light_sampler);
        if (!samples && density > 0) {
            ChainCode code;
            const Shot root = next_event_root(scene, work.start, goal, work.longest, settings.iterations, code, rays);
            if (!(code == record.code) || !root.is_root_of(record.direction, path.is_mirrored())) density = 0;
        }
        float share = density > 0 ? caustic.ray_density / (density + caustic.ray_density) : 1;
        if (samples && settings.trials == 0) {
            RandomStream random(record.key, 0xb800U + record.bounce);
            // The test is made as often as SMS's share, so that a miss adds 1.
            if (random.next() >= share &&
                root_sampler(work, goal, random).inverse_probability(path, record.code, draws_beside_rays + 1, rays) >
                    draws_beside_rays)
                share += 1;
        }
        add(work, path, record.code, record.found, caustic.contribution,
            share * target_of(record.value) / target_of(caustic.contribution));
    }

    /// Lights are drawn by power: a mirror can show a receiver one that it could never see itself.
    template <class Rays>
    RESTIR_HD void sample_manifold(const Work& work, Rays& rays) const {
        const CausticRecord& record = work.record;
        const Receiver receiver = receiver_of(work.vertex);
        RandomStream random(record.key, 0xb000U + record.bounce);
        const LightChoice choice = choose_light(scene.lights, LightSampler::power, receiver, random.pair());
        if (!(choice.probability > 0)) return;
        const LightType type = scene.lights.records[choice.light].type;
        const bool hittable = type == LightType::triangle || type == LightType::shape;
        if (type == LightType::sky || (hittable ? work.later : !settings.point_lights)) return;
        const LightPoint point = sample_light_point(scene, choice.light, receiver, random.pair());
        const float density = hittable ? aim_density(work.vertex, record.bounce, point, LightSampler::power) : 0;
        if (hittable && !(density > 0)) return;

        RootSampler roots = root_sampler(work, ChainGoal::at(scene, point), random);
        ChainCode code;
        const Shot root = roots.draw(code, rays);
        const Caustic caustic = evaluate(work, root, point, true, rays);
        if (is_black(caustic.contribution)) return;
        const float weight = hittable ? assumed_find_rate / (density + caustic.ray_density)
                                      : (work.later ? record.aimed_weight : 1) / choice.probability;
        const int cap = settings.trials == 0 && hittable ? draws_beside_rays : settings.trials;
        add(work, root, code, point, caustic.contribution,
            record.boost * weight * roots.inverse_probability(root, code, cap, rays));
    }

    RESTIR_HD RootSampler root_sampler(const Work& work, ChainGoal goal, RandomStream random) const {
        return {scene, work.start, goal, !work.vertex.bsdf.only_reflects, work.longest, settings.iterations, random};
    }

    RESTIR_HD void add_to_film(uint32_t pixel, Rgb value) const {
        sink.film.add(pixel, sink.hits != nullptr ? sink.hits[pixel].throughput * value : value);
    }

    RESTIR_HD_CALL void add(const Work& work, const Shot& root, ChainCode code, LightPoint point, Rgb contribution,
                            float weight) const {
        const CausticRecord& record = work.record;
        if (!(weight > 0)) return;
        if (sink.slots.reservoirs == nullptr || work.later || record.bounce + code.length >= sink.most_bounces ||
            !is_storable(contribution) || !is_finite(contribution * weight)) {
            return add_to_film(work.pixel, contribution * weight);
        }
        PathSample sample{record.key};
        sample.set_anchor(root.first);
        sample.first = sample.last = record.bounce;
        sample.kind_code = uint32_t(PathKind::caustic);
        sample.light = point.light;
        sample.exit = point.uv;
        sample.suffix.others = RootName::of(code, root.is_mirrored()).bits;

        Reservoir<PathSample>& reservoir = sink.slots.reservoirs[work.pixel];
        Selection<PathSample> selection{reservoir, target_of(reservoir.value()), sink.slots.estimates[work.pixel]};
        selection.offer(sample, contribution, weight, {uint16_t(PathKind::caustic)},
                        RandomStream(record.key, hash(float_bits(weight))).next());
        sink.slots.set(work.pixel, selection.finish(reservoir.confidence.value()), selection.estimate);
    }
};

}  // namespace restir
