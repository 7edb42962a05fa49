// Choosing whom to reuse. The choice looks at geometry and confidence. Only stochastic MIS also looks at samples, and
// corrects for that.
#pragma once

#include "integrators/resampling/pairing.h"
#include "integrators/resampling/screen.h"

namespace restir {

/// For each item of a pass, `most` places, of which any may not exist.
struct NeighborLists {
    Place* places;
    uint32_t items;
    int32_t most;
    bool reciprocal;  ///< if an item's neighbour j exists, that one's neighbour j is the item
    /// Null unless the neighbours were drawn from a pool. The last of them is then a rival, which only weighs the
    /// slot's own sample, and whose factor is the pool's confidence.
    float* factors;

    RESTIR_HD size_t index(uint32_t item, int j) const { return size_t(j) * items + item; }
    RESTIR_HD Place at(uint32_t item, int j) const { return places[index(item, j)]; }
    RESTIR_HD uint32_t item_of(Place place) const { return place.slot(); }

    RESTIR_HD bool is_drawn() const { return factors != nullptr; }
    RESTIR_HD int rival() const { return most - 1; }
    RESTIR_HD float& factor(uint32_t item, int j) const { return factors[index(item, j)]; }
    /// Whether neighbour j's sample is shifted to the slot, and whether the slot's is shifted to it.
    RESTIR_HD bool gives(int j) const { return !is_drawn() || j != rival(); }
    RESTIR_HD bool receives(int j) const { return !is_drawn() || j == rival(); }
    /// How many neighbours of its confidence it stands for.
    RESTIR_HD float multiplicity(uint32_t item, int j) const {
        return !is_drawn() ? 1 : j == rival() ? float(most - 1) : factor(item, j);
    }
};

enum class ReuseKind : uint8_t {
    temporal,        ///< the pixel that showed this point in the previous frame
    spatial,         ///< pixels around this one
    spatiotemporal,  ///< that pixel of the previous frame, and others around it
    gaps,            ///< for each pixel that is no leader, its leader
    layers,          ///< the pixel's own nearest layers
};

/// Each step of a frame has a number of its own, which names its random numbers. No frame has both of the kinds that
/// share one.
constexpr uint32_t step_number(ReuseKind kind, int spatial_round = 0) {
    if (kind == ReuseKind::temporal || kind == ReuseKind::spatiotemporal) return 0;
    return kind == ReuseKind::spatial ? 2 + spatial_round : 1;
}

enum class NeighborChoice : uint8_t {
    disk,
    reciprocal,  ///< see pairing.h
    compatible,  ///< drawn from a pool by how alike their geometry is (Junkins et al. 2026)
};

struct NeighborSettings {
    float least_cosine;  ///< between normals
    float depth_tolerance;
    bool same_material;

    int32_t search;
    bool jitter, permutation, dual_motion;

    NeighborChoice choice;
    int32_t count, boosted_count, pool;
    float boost_below;  ///< of confidence
    float radius;
    bool skip_young;
};

constexpr int most_neighbors = 32;

/// A sunflower spiral, turned at random, spreads any number of points evenly over a disk.
struct Spiral {
    float radius, count, done;
    Vec2 direction;

    RESTIR_HD Spiral(float reach, int points, RandomStream& random)
        : radius(reach), count(float(points)), done(random.next()), direction(sample_disk(random.pair()).direction) {}

    RESTIR_HD Vec2 next() {
        const Vec2 point = direction * (radius * sqrtf(done++ / count));
        direction = {-0.7373689F * direction.x - 0.6754903F * direction.y,
                     0.6754903F * direction.x - 0.7373689F * direction.y};
        return point;
    }
};

struct NeighborPass {
    ReuseKind kind;
    NeighborSettings settings;
    Leaders leaders;
    FrameSeed seed;
    uint32_t purpose;
    Screen screen;
    const Guide* previous_guides;
    const Reprojection* reprojections;
    Heads heads, previous_heads;
    Pairings pairings;
    NeighborLists lists;

    RESTIR_HD void operator()(uint32_t item) const {
        const uint32_t pixel = kind == ReuseKind::gaps ? item : leaders.pixel(item);
        const int count = confidence({pixel}) > 0 ? choose(item, pixel) : 0;
        for (int j = count; j < lists.most; ++j) set(item, j, {});
    }

private:
    RESTIR_HD void set(uint32_t item, int j, Place place) const { lists.places[lists.index(item, j)] = place; }

    RESTIR_HD float confidence(Place place) const {
        return (place.is_previous() ? previous_heads : heads)[place.slot()].confidence.value();
    }

    /// Returns how many entries of the list it has set.
    RESTIR_HD int choose(uint32_t item, uint32_t pixel) const {
        RandomStream random(seed.key(pixel), purpose);
        Guide own = screen.guides[pixel];
        Vec2 center = pixel_center(pixel, leaders.width);
        if (kind == ReuseKind::gaps) {
            set(item, 0, leaders.leader_of(pixel) != pixel ? match(own, center, false) : Place{});
            return 1;
        }
        if (lists.reciprocal) return pair_off(pixel, own);
        if (lists.is_drawn()) return draw_from_pool(item, pixel, own, random);

        int count = 0;
        float total = confidence({pixel});
        Place first{pixel};
        const bool previous = kind != ReuseKind::spatial;
        if (previous) {
            const Reprojection& before = reprojections[pixel];
            if (!(before.image.depth > 0)) return 0;
            own.normal = before.normal;
            own.depth = before.image.depth;
            center = before.image.raster;
            first = find_history(own, before, random);
            set(item, count++, first);
            if (kind == ReuseKind::temporal) return count;
            if (first.exists()) total += confidence(first);
        }

        const int wanted = total < settings.boost_below ? settings.boosted_count : settings.count;
        if (wanted == 0) return count;
        if (settings.choice == NeighborChoice::compatible) return draw_compatible(item, pixel, own, wanted, random);
        Spiral spiral(settings.radius, wanted, random);
        for (int i = 0; i < wanted; ++i) {
            const Place place = match(own, center + spiral.next(), previous);
            if (!place.exists() || place.bits == first.bits) continue;
            if (!settings.skip_young || confidence(place) > 2) set(item, count++, place);
        }
        return count;
    }

    /// `match` is symmetric, so both of a pair accept it, or neither.
    RESTIR_HD int pair_off(uint32_t pixel, const Guide& own) const {
        RandomStream shared(seed.key(~4U), purpose);
        for (int j = 0; j < lists.most; ++j) {
            auto x = int(pixel % uint32_t(leaders.width));
            auto y = int(pixel / uint32_t(leaders.width));
            pairings.to_partner(j, shared.bits(), x, y);
            set(pixel, j, match(own, {float(x) + 0.5F, float(y) + 0.5F}, false));
        }
        return lists.most;
    }

    /// Draws neighbours in proportion to c · p̂ · W, at even steps through the pool. The pool counts for as much as
    /// that many ordinary neighbours.
    RESTIR_HD int draw_from_pool(uint32_t item, uint32_t pixel, const Guide& own, RandomStream& random) const {
        const Spiral start(settings.radius, settings.pool, random);
        const auto for_each_member = [&](const auto& visit) {
            Spiral spiral = start;
            for (int i = 0; i < settings.pool; ++i) {
                const Place place = match(own, pixel_center(pixel, leaders.width) + spiral.next(), false);
                if (place.exists() && place.slot() != pixel)
                    visit(place, confidence(place) * target_of(heads[place.slot()].value()));
            }
        };
        float members = 0;
        float confidences = 0;
        float total = 0;
        for_each_member([&](Place place, float worth) {
            if (random.next() * ++members < 1) set(item, lists.rival(), place);
            confidences += confidence(place);
            total += worth;
        });
        if (members == 0) return 0;
        const int draws = lists.most - 1;
        lists.factor(item, lists.rival()) = confidences * float(draws) / members;

        const float offset = random.next();
        int drawn = 0;
        float passed = 0;
        for_each_member([&](Place place, float worth) {
            passed += worth;
            for (; worth > 0 && drawn < draws && (float(drawn) + offset) * total < passed * float(draws); ++drawn) {
                set(item, drawn, place);
                lists.factor(item, drawn) = total / (worth * members);
            }
        });
        for (; drawn < draws; ++drawn) set(item, drawn, {});
        return lists.most;
    }

    /// Draws without replacement, by the least exponential keys. It stops looking once enough score well.
    RESTIR_HD int draw_compatible(uint32_t item, uint32_t pixel, const Guide& own, int wanted,
                                  RandomStream& random) const {
        const float reach = own.depth * sqrtf(0.05F * inv_pi);
        float keys[most_neighbors];
        int count = 0;
        for (int tried = 0, good = 0; tried < settings.pool && good < wanted; ++tried) {
            const Vec2 offset = sample_disk(random.pair()).point() * settings.radius;
            const Place place = leader_at(pixel_center(pixel, leaders.width) + offset, false);
            if (!place.exists() || place.slot() == pixel) continue;
            const float facing = max(dot(own.normal, screen.guides[place.slot()].normal), 0.0F);
            const float apart = length(screen.hits[place.slot()].position - screen.hits[pixel].position);
            const float score = expf(-apart / reach) * square(square(square(facing)));
            if (!(score > 1e-6F)) continue;
            good += score >= 0.5F ? 1 : 0;
            const float key = -logf(1 - random.next()) / score;
            int entry = count < wanted ? count++ : -1;
            if (entry < 0) {
                entry = 0;
                for (int j = 1; j < count; ++j) entry = keys[j] > keys[entry] ? j : entry;
                if (keys[entry] <= key) continue;
            }
            keys[entry] = key;
            set(item, entry, place);
        }
        return count;
    }

    RESTIR_HD Place find_history(const Guide& own, const Reprojection& before, RandomStream& random) const {
        constexpr float search_radius = 4;
        const Vec2 raster = before.image.raster;
        Vec2 first = settings.jitter ? raster + random.pair() - Vec2{0.5F, 0.5F} : raster;
        if (settings.permutation) {
            // Mirrors each 4 × 4 block, on a grid that moves from frame to frame.
            const uint32_t offset = hash(seed.low, seed.number);
            const auto mirrored = [](float x, uint32_t shift) {
                return float(((int(floorf(clamp(x, -8.0F, 1e9F))) + int(shift & 3)) ^ 3) - int(shift & 3)) + 0.5F;
            };
            first = {mirrored(first.x, offset), mirrored(first.y, offset >> 2)};
        }
        Place place = match(own, first, true);
        if (!place.exists() && settings.dual_motion) place = match(own, before.beside_occluder, true);
        for (int i = 0; i < settings.search && !place.exists(); ++i) {
            const float reach = 1 + (search_radius - 1) * float(i) / float(settings.search);
            place = match(own, raster + sample_disk(random.pair()).point() * reach, true);
        }
        return place;
    }

    /// The leader at `raster`, if it is inside the image and takes part in reuse.
    RESTIR_HD Place leader_at(Vec2 raster, bool previous) const {
        if (!is_inside(raster, leaders.width, leaders.height)) return {};
        const uint32_t slot = (previous ? leaders.previous() : leaders).leader_of(int(raster.x), int(raster.y));
        const Place place{slot | (previous ? Place::previous_bit : 0)};
        return confidence(place) > 0 ? place : Place{};
    }

    /// That leader, if it is like `own`.
    RESTIR_HD Place match(const Guide& own, Vec2 raster, bool previous) const {
        const Place place = leader_at(raster, previous);
        if (!place.exists()) return {};
        const Guide& other = (previous ? previous_guides : screen.guides)[place.slot()];
        const bool alike = dot(own.normal, other.normal) >= settings.least_cosine &&
                           fabsf(own.depth - other.depth) <= settings.depth_tolerance * max(own.depth, other.depth) &&
                           (!settings.same_material || own.material == other.material);
        return alike ? place : Place{};
    }
};

}  // namespace restir
