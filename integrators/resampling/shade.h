// From reservoirs to the film.
#pragma once

#include "integrators/resampling/screen.h"

namespace restir {

/// How the pixels between the leaders get their light.
enum class Gaps : uint8_t {
    resample,     ///< from a few candidates of their own, merged with the leader's reservoir
    share,        ///< from the leader's sample, with their own normal and material (biased)
    interpolate,  ///< from the leaders around them (biased)
};

/// Light on its way to the filter: divided by the albedo, so that textures stay sharp.
struct Illumination {
    Rgb light;
    float exists;
};

/// The film, and the sums behind the view of each pixel's variance.
struct ShadedFilm {
    Film film;
    const PrimaryHit* hits;  ///< null if estimates include the way from the camera
    double* moments;         ///< Σ Y and Σ Y² for each pixel; null unless audited

    RESTIR_HD void add(uint32_t pixel, Rgb estimate) const {
        const Rgb value = hits != nullptr ? hits[pixel].throughput * estimate : estimate;
        film.add(pixel, value);
        if (moments == nullptr) return;
        moments[2 * size_t(pixel)] += luminance(value);
        moments[2 * size_t(pixel) + 1] += double(luminance(value)) * luminance(value);
    }
};

struct ShadeSettings {
    Occlusion target_occlusion;
    Gaps gaps;
    int32_t visibility_age, visibility_distance;  ///< within both, a sample that was visible counts as visible
};

/// `Evaluates` is false where every reservoir's estimate can be used as it stands, which needs no ray.
template <class Domain, bool Evaluates>
struct ShadePass {
    using Sample = typename Domain::Sample;

    Domain domain;
    ShadeSettings settings;
    Leaders leaders;
    const Guide* guides;
    Slots<Sample> slots;
    ShadedFilm output;
    Illumination* unfiltered;  ///< if not null, light goes here in place of the film

    template <class Rays>
    RESTIR_HD void operator()(uint32_t pixel, Rays& rays) const {
        const uint32_t owner = settings.gaps == Gaps::resample ? pixel : leaders.leader_of(pixel);
        const bool seen = output.hits == nullptr || output.hits[pixel].point.exists();
        const bool exists = seen && (owner == pixel || settings.gaps == Gaps::share);
        Rgb estimate{};
        if constexpr (Evaluates) {
            if (exists) estimate = evaluate(pixel, owner, rays);
        } else {
            if (exists) estimate = slots.estimates[owner];
        }
        if (unfiltered != nullptr) {
            unfiltered[pixel] = {estimate / guides[pixel].albedo, exists ? 1.0F : 0.0F};
        } else {
            output.add(pixel, estimate);
        }
    }

private:
    template <class Rays>
    RESTIR_HD Rgb evaluate(uint32_t pixel, uint32_t owner, Rays& rays) const {
        Reservoir<Sample>& reservoir = slots.reservoirs[owner];
        if (owner == pixel && settings.target_occlusion == Occlusion::counted) return slots.estimates[owner];
        if (reservoir.empty()) return {};
        const bool remembers = settings.visibility_age > 0 && owner == pixel;
        if (remembers && reservoir.trail.age < settings.visibility_age &&
            reservoir.trail.distance <= settings.visibility_distance) {
            return reservoir.value();
        }
        typename Domain::Storage storage;
        const Shifted<Sample> seen =
            domain.shift(reservoir.sample, {owner}, domain.context({pixel}, storage), Occlusion::counted, rays);
        if (remembers) {
            reservoir.trail.age = is_black(seen.contribution) ? Trail::untested : 0;
            reservoir.trail.distance = 0;
        }
        return seen.contribution * (reservoir.weight * seen.jacobian);
    }
};

/// Adds a run of layers to the film's bins, and keeps it as history.
template <class Sample>
struct LayerShadePass {
    uint32_t pixels, first_layer;
    Slots<Sample> slots, history;  ///< either array of the history may be null
    const PrimaryHit* hits;
    Film film;

    RESTIR_HD void operator()(uint32_t slot) const {
        const Rgb estimate = slots.estimates[slot];
        if (!is_black(estimate))
            film.add(slot % pixels, first_layer + slot / pixels, hits[slot % pixels].throughput * estimate);
        if (history.reservoirs != nullptr) history.reservoirs[slot] = slots.reservoirs[slot];
        if (history.estimates != nullptr) history.estimates[slot] = estimate;
    }
};

/// Averages light over nearby pixels that are alike (biased). With radius 0 it only fills the gaps.
struct FilterPass {
    int32_t width, height, radius;
    const Guide* guides;
    const Illumination* unfiltered;
    ShadedFilm output;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const Guide own = guides[pixel];
        if (own.material == none) return;
        const int reach = unfiltered[pixel].exists > 0 ? radius : max(radius, 1);
        const auto x = int(pixel % uint32_t(width));
        const auto y = int(pixel / uint32_t(width));
        Rgb sum{};
        float total = 0;
        for (int row = max(y - reach, 0); row <= min(y + reach, height - 1); ++row) {
            for (int column = max(x - reach, 0); column <= min(x + reach, width - 1); ++column) {
                const Illumination& other = unfiltered[row * width + column];
                const Guide& guide = guides[row * width + column];
                const float apart = (square(float(column - x)) + square(float(row - y))) / square(float(reach) + 0.5F);
                const float unlike =
                    32 * (1 - dot(own.normal, guide.normal)) + square(20 * (guide.depth / own.depth - 1));
                const float weight = other.exists * expf(-min(2 * apart + unlike, 60.0F));
                sum += other.light * weight;
                total += weight;
            }
        }
        if (total > 0) output.add(pixel, sum * own.albedo / total);
    }
};

/// Empties the reservoirs whose weight is far above the mean of their block of pixels (biased).
template <class Sample>
struct BoilingPass {
    static constexpr int side = 8;

    int32_t width, height;
    float strength;
    Slots<Sample> slots;

    Grid grid() const { return {uint32_t(width + side - 1) / side, uint32_t(height + side - 1) / side}; }

    RESTIR_HD void operator()(uint32_t block) const {
        const int columns = (width + side - 1) / side;
        const auto for_each_filled = [&](const auto& visit) {
            for (int i = 0; i < side * side; ++i) {
                const int x = int(block) % columns * side + i % side;
                const int y = int(block) / columns * side + i / side;
                const auto slot = uint32_t(y * width + x);
                if (x < width && y < height && !slots.reservoirs[slot].empty())
                    visit(slot, target_of(slots.reservoirs[slot].value()));
            }
        };
        float sum = 0;
        float count = 0;
        for_each_filled([&](uint32_t /*slot*/, float worth) {
            sum += worth;
            ++count;
        });
        for_each_filled([&](uint32_t slot, float worth) {
            if (worth * count <= (10 / strength - 9) * sum) return;
            slots.reservoirs[slot].discard();
            slots.estimates[slot] = {};
        });
    }
};

}  // namespace restir
