// Each pixel's own reservoir: resampled importance sampling over every provider of light samples.
#pragma once

#include "integrators/direct/domain.h"
#include "integrators/direct/light_grid.h"
#include "integrators/resampling/shade.h"

namespace restir {

/// Also the codes of the `source` view.
enum class Provider : uint8_t { local, grid, distant, environment, bsdf };

struct CandidateSettings {
    int32_t counts[5];     ///< by Provider
    LightSampler sampler;  ///< of the local candidates, or of their tiles
    bool tiled;
    bool exact_target;
    float bsdf_cutoff, rough_bsdf_share;
    bool initial_visibility;
    bool keeps_transmittance;  ///< targets include visibility
    bool every_light;
};

/// How many of the candidates a pixel draws.
enum class Effort : uint8_t { nothing, quarter, full };

/// The candidates of one pixel. The integrand is split between light and BSDF samples by the balance heuristic. The
/// finite, the distant and the environment lights are separate integrals, so their weights simply add.
struct CandidateStream {
    const DirectDomain& domain;
    const CandidateSettings& settings;
    const Vertex& vertex;
    Effort effort;
    RandomStream random;
    float bsdf_share;  ///< the probability that BSDF rays are cast at all
    bool outside_grid = false;
    Selection<LightPoint> selection{};
    LightConnection kept{};

    RESTIR_HD const SceneView& scene() const { return domain.scenes[0]; }
    /// What is really drawn, which every weight must use.
    RESTIR_HD int count(Provider provider) const {
        if (effort == Effort::nothing || (outside_grid && provider == Provider::grid)) return 0;
        const int wanted =
            effort == Effort::full ? settings.counts[int(provider)] : (settings.counts[int(provider)] + 3) / 4;
        return outside_grid && provider == Provider::local ? max(wanted, 2) : wanted;
    }
    RESTIR_HD float finite_count() const { return float(count(Provider::local) + count(Provider::grid)); }

    /// What the points on lights are drawn for. A tile serves many pixels, so it knows no normal.
    RESTIR_HD Receiver point_receiver() const {
        return settings.tiled ? Receiver{vertex.lit_position()} : receiver_of(vertex);
    }

    /// How far a BSDF ray of this density looks for finite lights.
    RESTIR_HD float bsdf_reach(float pdf) const {
        return settings.bsdf_cutoff > 0 && pdf > 0 ? sqrtf((1 / settings.bsdf_cutoff - 1) * pdf) : far_away;
    }

    /// The expected number of light samples that fall on `light`. The grid has no density, so the local sampler's
    /// stands in for it, on both sides of the MIS weight.
    RESTIR_HD float expected_draws(int32_t light, float known_probability) const {
        const LightSet& lights = scene().lights;
        if (uint32_t(light) >= lights.finite_count)
            return float(count(Provider::environment)) * sky_lights(lights).probability(light);
        const float probability = known_probability > 0
                                      ? known_probability
                                      : finite_light_probability(lights, settings.sampler, receiver_of(vertex), light);
        return finite_count() * probability;
    }

    /// `draw.weight` is already divided by the number of draws. A BSDF sample has none.
    RESTIR_HD void offer(LightPoint point, const LightDraw& draw, Provider provider) {
        domain.counters.add(DirectCounter::target_evaluations);
        const LightConnection light = connect(scene(), point, point_receiver());
        if (is_black(light.radiance) || (provider != Provider::bsdf && !(light.solid_angle_pdf > 0))) {
            return domain.counters.add(DirectCounter::rejected_density);
        }
        const BsdfValue bsdf = vertex.bsdf.evaluate(light.direction);
        if (is_black(bsdf.value)) return domain.counters.add(DirectCounter::rejected_bsdf);

        const bool in_reach = !light.finite || length_squared(light.end - vertex.lit_position()) <=
                                                   square(min(bsdf_reach(bsdf.solid_angle_pdf), 1e18F));
        const float by_bsdf =
            light.hittable && in_reach ? bsdf_share * float(count(Provider::bsdf)) * bsdf.solid_angle_pdf : 0;
        const float by_light = by_bsdf > 0 ? expected_draws(point.light, draw.probability) * light.solid_angle_pdf : 1;
        const float per_solid_angle = provider == Provider::bsdf
                                          ? (by_bsdf > 0 ? 1 : 0) / (by_light + by_bsdf)
                                          : by_light / (by_light + by_bsdf) * draw.weight / light.solid_angle_pdf;
        const Rgb contribution = bsdf.value * light.radiance * light.solid_angle;
        const float weight = per_solid_angle / light.solid_angle;
        // A weight that is not finite spoils the estimate, which the film then counts.
        if (!is_finite(contribution * weight)) domain.counters.add(DirectCounter::rejected_non_finite);
        if (selection.offer(point, contribution, weight, {uint8_t(provider)}, random.next())) kept = light;
    }
};

/// The lights that a BSDF ray meets, one after another, as it passes all that is see-through.
class LightsAlong {
public:
    Rgb passed = splat(1);  ///< the transmittance up to the last light that was returned

    RESTIR_HD explicit LightsAlong(const Segment& segment) : segment_(segment) {}

    /// One that does not exist, at the end.
    template <class Rays>
    RESTIR_HD LightPoint next(const SceneView& scene, Rays& rays) {
        while (!left_scene_) {
            if (last_.point.exists()) {
                if (!scene.instances[last_.point.instance].see_through) return {};
                passed *= transparency_at(scene, last_.point, segment_.media);
                if (is_black(passed)) return {};
                segment_.cross(scene, last_, surface_at(scene, last_.point));
            }
            last_ = rays.closest(scene, segment_.ray);
            left_scene_ = !last_.point.exists();
            passed *= segment_.transmittance(scene, left_scene_ ? far_away : last_.t);
            if (!left_scene_ && light_at(scene, last_.point).exists()) return light_at(scene, last_.point);
        }
        return skies_ < sky_lights(scene.lights).count
                   ? sky_at(scene, sky_lights(scene.lights).first + skies_++, segment_.ray.direction)
                   : LightPoint{};
    }

private:
    Segment segment_;
    Hit last_;
    bool left_scene_ = false;
    int32_t skies_ = 0;
};

struct CandidatePass {
    DirectDomain domain;
    CandidateSettings settings;
    FrameSeed seed;
    Film film;
    Leaders leaders;
    Gaps gaps;
    LightTiles local_tiles, sky_tiles;
    LightGrid grid;
    Guide* guides;
    Slots<LightPoint> slots;
    StoredRay* shadows;  ///< of the winners; null if none are cast
    float* cells;        ///< the `cell` view; null without a grid

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        const SceneView& scene = domain.scenes[0];
        const PrimaryHit& hit = domain.hits[0][pixel];
        if (cells != nullptr) cells[pixel] = -1;
        if (shadows != nullptr) shadows[pixel] = {};
        if (!hit.point.exists()) {
            slots.set(pixel, {}, {});
            return;
        }
        LobeStorage lobes;
        const Vertex vertex = primary_vertex(scene, hit, lobes);
        const SurfaceProxy surface(vertex);
        surface.for_guide.write(guides[pixel]);

        const bool leads = leaders.leader_of(pixel) == pixel;
        const bool resamples = vertex.bsdf.has_smooth_part && (leads || gaps == Gaps::resample);
        CandidateStream stream{domain,
                               settings,
                               vertex,
                               !resamples ? Effort::nothing
                               : leads    ? Effort::full
                                          : Effort::quarter,
                               RandomStream(seed.key(pixel), 1),
                               surface.is_rough ? settings.rough_bsdf_share : 1};

        if (resamples && !settings.every_light) draw_lights(stream, surface, pixel);
        draw_bsdf_rays(stream, pixel, rays);

        Reservoir<LightPoint> reservoir = stream.selection.finish(resamples ? 1.0F : 0.0F);
        if (!reservoir.empty() && settings.initial_visibility) {
            Rgb passed = splat(1);
            if (shadows != nullptr) {
                const Segment segment = vertex.shadow_segment(scene, stream.kept);
                shadows[pixel] = {segment.ray};
                passed = unblocked_transmittance(scene, segment, rays);
            }
            if (settings.keeps_transmittance) reservoir.contribution *= passed;
            if (is_black(passed * reservoir.contribution)) reservoir.discard();
            reservoir.trail.age = 0;
        }
        slots.set(pixel, reservoir, reservoir.value());
    }

private:
    RESTIR_HD void draw_lights(CandidateStream& stream, const SurfaceProxy& surface, uint32_t pixel) const {
        const SceneView& scene = domain.scenes[0];
        const LightSet& lights = scene.lights;
        const Receiver receiver = receiver_of(stream.vertex);
        const SampleKey key = seed.key(pixel);
        ProxyPool cell_pool;
        if (grid.cells != nullptr) {
            const int32_t cell = grid.cell_for(domain.hits[0][pixel].position, key, 0);
            cell_pool = grid.pool(cell, receiver.position);
            stream.outside_grid = cell_pool.blocks == nullptr;
            if (!stream.outside_grid) cells[pixel] = float(cell);
        }

        for (int p = 0; p < int(Provider::bsdf); ++p) {
            const auto provider = Provider(p);
            const bool finite = provider <= Provider::grid;
            const InfiniteLights infinite = provider == Provider::distant ? distant_lights(lights) : sky_lights(lights);
            const int count = stream.count(provider);
            if (count == 0 || (finite ? lights.finite_count == 0 : infinite.count == 0)) continue;
            const float share = 1 / (finite ? stream.finite_count() : float(count));

            ProxyPool pool = provider == Provider::grid ? cell_pool : ProxyPool{};
            if (settings.tiled && (provider == Provider::local || provider == Provider::environment)) {
                pool = (finite ? local_tiles : sky_tiles)
                           .pool(seed, pixel % uint32_t(leaders.width), pixel / uint32_t(leaders.width));
            }
            const float u_start = stream.random.next();
            const bool by_proxy = pool.blocks != nullptr && !settings.exact_target;
            for (int i = 0; i < (by_proxy ? 1 : count); ++i) {
                LightDraw draw;
                if (by_proxy) {
                    domain.counters.add(DirectCounter::target_evaluations, count);
                    draw = pool.resample(surface, count, u_start, stream.random);
                    draw.weight *= float(count);
                } else if (pool.blocks != nullptr) {
                    draw = pool.draw(u_start, count, i);
                } else {
                    const BounceNumbers numbers(
                        {hash(key.scramble, uint32_t(p)), key.index * uint32_t(count) + uint32_t(i)}, 0);
                    draw =
                        draw_of(finite ? choose_finite_light(lights, settings.sampler, receiver, numbers.light_choice())
                                       : infinite.choose(numbers.light_choice().x),
                                numbers.light_point());
                }
                if (draw.weight == 0) {
                    domain.counters.add(DirectCounter::rejected_density);
                    continue;
                }
                draw.weight *= share;
                stream.offer(sample_light_point(scene, draw.light, stream.point_receiver(), draw.u), draw, provider);
            }
        }
    }

    /// No light sample can stand for a delta lobe, so what it finds goes straight to the film.
    template <class Rays>
    RESTIR_HD void draw_bsdf_rays(CandidateStream& stream, uint32_t pixel, Rays& rays) const {
        const SceneView& scene = domain.scenes[0];
        const Vertex& vertex = stream.vertex;
        // A whole block of pixels decides alike, or a GPU's idle lanes would wait for the others.
        const uint32_t block =
            pixel / uint32_t(leaders.width) / 4 * uint32_t(leaders.width) + pixel % uint32_t(leaders.width) / 8;
        const bool casts = RandomStream(seed.key(block), 2).next() < stream.bsdf_share;
        const int count = casts ? stream.count(Provider::bsdf) : 0;
        bool has_delta = false;
        for (int i = 0; i < vertex.bsdf.count; ++i) has_delta |= vertex.bsdf.lobes[i].is_delta();
        if (!scene.lights.any_hittable) return;
        const int draws = max(count, has_delta ? 1 : 0);
        const SampleKey key = seed.key(pixel);
        for (int i = 0; i < draws; ++i) {
            const BounceNumbers numbers({key.scramble, key.index * uint32_t(draws) + uint32_t(i)}, 0);
            const BsdfSample sample = vertex.bsdf.sample(numbers.direction(), numbers.lobe());
            if (!sample.exists() || (count == 0 && !sample.is_delta())) continue;
            if (sample.is_delta()) domain.counters.add(DirectCounter::rejected_delta);
            Segment segment = vertex.leave(scene, sample.direction);
            if (sky_lights(scene.lights).count == 0)
                segment.ray.t_max = min(1.01F * stream.bsdf_reach(sample.solid_angle_pdf), far_away);
            for (LightsAlong along(segment);;) {
                const LightPoint light = along.next(scene, rays);
                if (!light.exists()) break;
                if (sample.is_delta()) {
                    const Rgb radiance = weighted_emission(scene, {}, light, {segment.ray.origin}, 0);
                    film.add(pixel,
                             domain.hits[0][pixel].throughput * sample.weight * along.passed * radiance / float(draws));
                } else {
                    stream.offer(light, {}, Provider::bsdf);
                }
            }
        }
    }
};

/// Discards the winners that a solid surface hides.
struct WinnerShadowPass {
    SceneView scene;
    const StoredRay* shadows;
    Slots<LightPoint> slots;
    DirectCounters counters;

    RESTIR_HD void shadowed(uint32_t pixel, bool blocked) const {
        counters.add(DirectCounter::shadow_rays);
        if (!blocked) return;
        slots.reservoirs[pixel].discard();
        slots.estimates[pixel] = {};
    }
};

/// The reference mode: one sample of every light at every pixel.
struct EveryLightPass {
    DirectDomain domain;
    FrameSeed seed;
    Slots<LightPoint> slots;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        if (slots.reservoirs[pixel].confidence.value() == 0) return;
        const SceneView& scene = domain.scenes[0];
        LobeStorage lobes;
        const Vertex vertex = domain.context({pixel}, lobes).vertex;
        const Receiver receiver = receiver_of(vertex);
        Rgb sum{};
        for (uint32_t i = 0; i < scene.lights.count(); ++i) {
            const Vec2 u = SobolBlock(seed.key(pixel), i + 2).pair(0);
            const LightConnection light = connect(scene, sample_light_point(scene, int32_t(i), receiver, u), receiver);
            domain.counters.add(DirectCounter::target_evaluations);
            if (is_black(light.radiance) || !(light.solid_angle_pdf > 0)) continue;
            const Rgb unshadowed = vertex.bsdf.evaluate(light.direction).value * light.radiance / light.solid_angle_pdf;
            if (!is_black(unshadowed)) sum += unshadowed * domain.visibility(scene, vertex, light, rays);
        }
        slots.estimates[pixel] = sum;
    }
};

}  // namespace restir
