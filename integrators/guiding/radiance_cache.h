// A world-space cache of the light that leaves surfaces, and of its noise. It learns from paths of its own, which share
// no random number with the image's, so steering by it adds no bias.
#pragma once

#include "integrators/guiding/world_cells.h"
#include "integrators/path/path_pass.h"
#include "integrators/resampling/screen.h"

namespace restir {

struct RadianceCache {
    struct Entry {
        Rgb radiance;  ///< reflected, not emitted
        float count;
        float noise;  ///< the relative variance of one path from the camera
        float noise_count;

        RESTIR_HD bool is_known() const { return count >= 4; }
    };

    /// This frame's additions to an entry.
    struct Sums {
        uint64_t radiance[3], count, noise, noise_count;
    };

    WorldCells cells;
    Entry* entries;  ///< null if there is no cache

    RESTIR_HD const Entry& at(Vec3 position, Vec3 side) const { return entries[cells.at(position, side)]; }
};

/// Each path estimates the light that leaves one of its first vertices.
struct CacheTrainingPass {
    static constexpr uint32_t nowhere = ~0U;

    SceneView scene;
    FrameSeed seed;
    WalkSettings settings;
    RadianceCache cache;
    RadianceCache::Sums* sums;
    uint32_t stride;  ///< pixels for each path

    struct State : Path {
        Rgb radiance;
        uint32_t cell;
        int32_t bounce;  ///< of that vertex
    };

    RESTIR_HD State begin(uint32_t item) const {
        const SampleKey key{hash(seed.key(item).scramble, 0xd000U), seed.number};
        RandomStream random(key, 0);
        const uint32_t pixel =
            (item * stride + random.bits() % stride) % uint32_t(scene.camera.width * scene.camera.height);
        return {Path::from(begin_walk(scene, pixel, key)), {}, nowhere, max(int(random.bits() % 6) - 2, 0)};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& path, const Hit& hit, Rays& /*rays*/) const {
        Surface surface;
        const Walk::Arrival arrival = gather_step(scene, settings, path, hit, surface, path.radiance);
        if (arrival != Walk::Arrival::at_vertex) return arrival == Walk::Arrival::passed_through;
        if (path.walk.bounces == path.bounce && path.bounce < settings.max_bounces) {
            path.cell = cache.cells.at(surface.position, facing(surface.normal, -path.ray().direction));
            path.walk.throughput = splat(1);
            path.compression = 1;
            path.radiance = {};
        }
        return shade_step(scene, settings, SampledLights{}, 1, 0, path, hit.point, surface);
    }

    template <class Rays>
    RESTIR_HD void unshadow(State& path, Rays& rays) const {
        path.radiance += path.unblocked_light(scene, rays);
    }

    RESTIR_HD void finish(const State& path) const {
        if (path.cell == nowhere || !is_finite(path.radiance)) return;
        RadianceCache::Sums& sum = sums[path.cell];
        for (int i = 0; i < 3; ++i) add_fixed(sum.radiance + i, path.radiance[i]);
        atomic_add(&sum.count, 1);
        const RadianceCache::Entry& entry = cache.entries[path.cell];
        if (path.bounce > 0 || !entry.is_known()) return;
        // As in `relmse`. One outlier must not claim all samples.
        const float mean = luminance(entry.radiance) * scene.camera.gain;
        add_fixed(&sum.noise,
                  min(square(luminance(path.radiance) * scene.camera.gain - mean) / (square(mean) + 0.01F), 1e3F));
        atomic_add(&sum.noise_count, 1);
    }
};

struct CacheUpdatePass {
    RadianceCache::Entry* entries;
    RadianceCache::Sums* sums;

    RESTIR_HD void operator()(uint32_t cell) const {
        const RadianceCache::Sums sum = sums[cell];
        if (sum.count == 0) return;
        sums[cell] = {};
        RadianceCache::Entry& entry = entries[cell];
        const float kept = entry.count * learning_decay;
        entry.count = kept + float(sum.count);
        const Rgb added{float(sum.radiance[0]), float(sum.radiance[1]), float(sum.radiance[2])};
        entry.radiance = (entry.radiance * kept + added * fixed_unit) / entry.count;
        if (sum.noise_count == 0) return;
        const float kept_noise = entry.noise_count * learning_decay;
        entry.noise_count = kept_noise + float(sum.noise_count);
        entry.noise = (entry.noise * kept_noise + float(sum.noise) * fixed_unit) / entry.noise_count;
    }
};

/// Reads the cache at each pixel, for its view and for splitting.
struct CacheLookupPass {
    RadianceCache cache;
    Screen screen;
    Rgb* radiances;
    float* deviations;  ///< negative where it is unknown
    uint64_t* totals;   ///< the sum of the known deviations, and their number, for each of `shards` parts

    static constexpr uint32_t shards = 64, shard_stride = 8;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const PrimaryHit& hit = screen.hits[pixel];
        const RadianceCache::Entry entry =
            hit.point.exists() ? cache.at(hit.position, screen.guides[pixel].normal) : RadianceCache::Entry{};
        radiances[pixel] = entry.radiance;
        deviations[pixel] = entry.noise_count >= 2 ? sqrtf(entry.noise) : -1;
        if (deviations[pixel] < 0 || hash(pixel) % 8 != 0) return;
        uint64_t* total = totals + size_t(pixel / 4096 % shards) * shard_stride;
        add_fixed(total, deviations[pixel]);
        atomic_add(total + 1, 1);
    }
};

/// Splits paths at the camera: a pixel gets half, once, twice or four times the usual trees, in proportion to its
/// deviation.
struct SplittingPass {
    static constexpr int levels = 4;

    int32_t trees;
    float mean_deviation;
    const float* deviations;
    uint16_t* counts;
    Queue<uint32_t> above[levels - 1];  ///< the pixels with more trees than each level

    RESTIR_HD int count_at(int level) const { return max((trees << level) / 2, 1); }

    RESTIR_HD void operator()(uint32_t pixel) const {
        const float ratio = deviations[pixel] < 0 || !(mean_deviation > 0) ? 1 : deviations[pixel] / mean_deviation;
        const int level = (ratio > 0.7F ? 1 : 0) + (ratio > 1.4F ? 1 : 0) + (ratio > 2.8F ? 1 : 0);
        counts[pixel] = uint16_t(count_at(level));
        for (int below = 0; below < level; ++below) above[below].add(pixel);
    }
};

}  // namespace restir
