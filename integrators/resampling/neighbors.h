// Choosing whom to reuse. The choice looks at geometry and confidence, and never at samples.
#pragma once

#include "integrators/resampling/screen.h"

namespace restir {

/// The confidences of an array of reservoirs of any type.
struct Confidences {
    const float* first;
    uint32_t stride;

    RESTIR_HD float operator[](uint32_t slot) const { return first[size_t(slot) * stride]; }
};

/// For each item of a pass, up to `most` places, ended early by one that does not exist.
struct NeighborLists {
    Place* places;
    uint32_t items;
    int32_t most;

    RESTIR_HD size_t index(uint32_t item, int j) const { return size_t(j) * items + item; }
    RESTIR_HD Place at(uint32_t item, int j) const { return j < most ? places[index(item, j)] : Place{}; }
};

enum class ReuseKind : uint8_t {
    temporal,        ///< the pixel that showed this point in the previous frame
    spatial,         ///< pixels around this one
    spatiotemporal,  ///< that pixel of the previous frame, and others around it
    gaps,            ///< for each pixel that is no leader, its leader
};

struct NeighborSettings {
    float least_cosine;  ///< between normals
    float depth_tolerance;
    bool same_material;

    int32_t search;
    bool jitter, permutation;

    int32_t count, boosted_count;
    float boost_below;  ///< of confidence
    float radius;
    bool skip_young;
};

struct NeighborPass {
    ReuseKind kind;
    NeighborSettings settings;
    Leaders leaders;
    FrameSeed seed;
    uint32_t purpose;
    const Guide *guides, *previous_guides;
    const Reprojection* reprojections;
    Confidences confidences, previous_confidences;
    NeighborLists lists;

    RESTIR_HD void operator()(uint32_t item) const {
        const uint32_t pixel = kind == ReuseKind::gaps ? item : leaders.pixel(item);
        const int count = confidences[pixel] > 0 ? choose(item, pixel) : 0;
        if (count < lists.most) lists.places[lists.index(item, count)] = {};
    }

private:
    RESTIR_HD int choose(uint32_t item, uint32_t pixel) const {
        int count = 0;
        const auto add = [&](Place place) {
            if (place.exists()) lists.places[lists.index(item, count++)] = place;
        };
        RandomStream random(seed.key(pixel), purpose);
        Guide own = guides[pixel];
        Vec2 center = pixel_center(pixel, leaders.width);
        if (kind == ReuseKind::gaps) {
            if (leaders.leader_of(pixel) != pixel) add(match(own, center, false));
            return count;
        }

        float confidence = confidences[pixel];
        Place first{pixel};
        const bool previous = kind != ReuseKind::spatial;
        if (previous) {
            const Reprojection& before = reprojections[pixel];
            if (!(before.image.depth > 0)) return 0;
            own.normal = before.normal;
            own.depth = before.image.depth;
            center = before.image.raster;
            first = find_history(own, center, random);
            add(first);
            if (kind == ReuseKind::temporal) return count;
            if (first.exists()) confidence += previous_confidences[first.slot()];
        }

        // A sunflower spiral, turned at random, spreads any number of neighbours evenly over the disk.
        const int wanted = confidence < settings.boost_below ? settings.boosted_count : settings.count;
        if (wanted == 0) return count;
        const float first_radius = random.next();
        Vec2 direction = sample_disk(random.pair()).direction;
        for (int i = 0; i < wanted; ++i) {
            const Place place =
                match(own, center + direction * (settings.radius * sqrtf((float(i) + first_radius) / float(wanted))),
                      previous);
            direction = {-0.7373689F * direction.x - 0.6754903F * direction.y,
                         0.6754903F * direction.x - 0.7373689F * direction.y};
            if (!place.exists() || place.bits == first.bits) continue;
            if (!settings.skip_young || (previous ? previous_confidences : confidences)[place.slot()] > 2) add(place);
        }
        return count;
    }

    RESTIR_HD Place find_history(const Guide& own, Vec2 raster, RandomStream& random) const {
        constexpr float search_radius = 4;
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
        for (int i = 0; i < settings.search && !place.exists(); ++i) {
            const float reach = 1 + (search_radius - 1) * float(i) / float(settings.search);
            place = match(own, raster + sample_disk(random.pair()).point() * reach, true);
        }
        return place;
    }

    /// The leader at `raster`, if it is inside the image and like `own`.
    RESTIR_HD Place match(const Guide& own, Vec2 raster, bool previous) const {
        if (!(raster.x >= 0 && raster.y >= 0 && raster.x < float(leaders.width) && raster.y < float(leaders.height)))
            return {};
        const uint32_t slot = (previous ? leaders.previous() : leaders).leader_of(int(raster.x), int(raster.y));
        const Guide& other = (previous ? previous_guides : guides)[slot];
        const bool alike = dot(own.normal, other.normal) >= settings.least_cosine &&
                           fabsf(own.depth - other.depth) <= settings.depth_tolerance * max(own.depth, other.depth) &&
                           (!settings.same_material || own.material == other.material);
        if (!alike || !((previous ? previous_confidences : confidences)[slot] > 0)) return {};
        return {slot | (previous ? Place::previous_bit : 0)};
    }
};

}  // namespace restir
