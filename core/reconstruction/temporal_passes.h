// Spatiotemporal variance-guided filtering (Schied et al. 2017). It departs from the paper in three ways: history is
// kept unfiltered, the wavelet has 3×3 taps, and depth is compared by the distance from the pixel's plane.
#pragma once

#include "core/reconstruction/guides.h"

namespace restir::reconstruction {

/// A moving average of a pixel's light, without its tint.
struct LightHistory {
    Rgb light;
    float second_moment;  ///< of the luminance
    float length;         ///< in images
};

struct FilteredLight {
    Rgb light;
    float variance;  ///< of the luminance
};

struct AccumulatePass {
    static constexpr float longest = 5, longest_specular = 2;

    Raster raster;
    const Rgb* colors;
    const Guide* guides;
    const Guide* previous_guides;
    const LightHistory* previous;  ///< null if there is none
    LightHistory* history;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const Guide& guide = guides[pixel];
        LightHistory past{};
        float total = 0;
        if (previous != nullptr) {
            raster.bilinear(pixel_center(pixel, raster.width) + guide.motion, [&](uint32_t other, float weight) {
                if (guide.likeness(guide.previous_position, previous_guides[other], 1) < 0.2F) return;
                past.light += previous[other].light * weight;
                past.second_moment += previous[other].second_moment * weight;
                past.length += previous[other].length * weight;
                total += weight;
            });
        }
        const float scale = total > 0.01F ? 1 / total : 0;
        const float length = min(past.length * scale + 1, guide.specular ? longest_specular : longest);
        const Rgb light = colors[pixel] / guide.tint();
        history[pixel] = {mix(past.light * scale, light, 1 / length),
                          mix(past.second_moment * scale, square(luminance(light)), 1 / length), length};
    }
};

/// A pixel's variance comes from its history, or from its neighbours while that is short.
struct VariancePass {
    Raster raster;
    const Guide* guides;
    const LightHistory* history;
    FilteredLight* output;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const Guide& guide = guides[pixel];
        float first = 0, second = 0, total = 0;
        raster.around(pixel, history[pixel].length < 4 ? 2 : 0, 1, [&](uint32_t other, int, int) {
            const float weight = other == pixel ? 1 : guide.likeness(guide.position, guides[other], 2);
            first += weight * luminance(history[other].light);
            second += weight * history[other].second_moment;
            total += weight;
        });
        output[pixel] = {history[pixel].light, max(second / total - square(first / total), 0.0F)};
    }
};

/// One level of the edge-avoiding à-trous wavelet transform.
struct WaveletPass {
    static constexpr float deviations = 4;

    Raster raster;
    int32_t step;
    const Guide* guides;
    const FilteredLight* input;
    FilteredLight* output;
    Rgb* colors;  ///< not null in the last level, which puts the tint back

    RESTIR_HD void operator()(uint32_t pixel) const {
        const Guide& guide = guides[pixel];
        const FilteredLight own = input[pixel];
        FilteredLight sum{};
        float total = 0;
        raster.around(pixel, 1, step, [&](uint32_t other, int dx, int dy) {
            const FilteredLight tap = input[other];
            float weight = 1;
            if (other != pixel) {
                // Both variances count, so the weight is the same in both directions. With the pixel's own alone, as
                // in the paper, a bright sample is averaged down while its neighbours refuse it, and light is lost.
                const float tolerance = deviations * sqrtf(own.variance + tap.variance) + 1e-20F;
                weight = (dx != 0 && dy != 0 ? 0.25F : 0.5F) *
                         guide.likeness(guide.position, guides[other], float(step)) *
                         expf(-fabsf(luminance(tap.light - own.light)) / tolerance);
            }
            sum.light += tap.light * weight;
            sum.variance += tap.variance * square(weight);
            total += weight;
        });
        output[pixel] = {sum.light / total, sum.variance / square(total)};
        if (colors != nullptr) colors[pixel] = output[pixel].light * guide.even_tint();
    }
};

}  // namespace restir::reconstruction
