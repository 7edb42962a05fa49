// A small light in view looks just like an outlier, and a filter would erase it. So such lights are lifted out of the
// image first, and put back once it is filtered and enlarged.
#pragma once

#include "core/reconstruction/guides.h"

namespace restir::reconstruction {

struct SplitPass {
    Raster raster;
    const double* sums;
    const double* seen_sums;  ///< as in SeenLight; if null, the guides tell which light that is
    double frames;
    const Guide* guides;
    bool lifts_all;  ///< faint lights too, since `UpscalePass` brings back all of them
    Rgb* smooth;
    Rgb* lifted;

    RESTIR_HD Rgb mean_of(const double* film, uint32_t pixel) const {
        const double* sum = film + size_t(pixel) * 3;
        return Rgb{float(sum[0]), float(sum[1]), float(sum[2])} / float(frames);
    }
    RESTIR_HD Rgb color(uint32_t pixel) const { return mean_of(sums, pixel); }
    RESTIR_HD Rgb without_seen(uint32_t pixel) const { return max(color(pixel) - guides[pixel].seen, {}); }

    RESTIR_HD void operator()(uint32_t pixel) const {
        smooth[pixel] = seen_sums != nullptr ? color(pixel) - mean_of(seen_sums, pixel) : guess_smooth(pixel);
        lifted[pixel] = color(pixel) - smooth[pixel];
    }

    RESTIR_HD Rgb guess_smooth(uint32_t pixel) const {
        float nearby = 0;
        raster.around(pixel, 1, 1,
                      [&](uint32_t other, int, int) { nearby = max(nearby, luminance(guides[other].seen)); });
        Rgb kept = lifts_all ? without_seen(pixel) : color(pixel);
        if (nearby > 0) {
            Rgb around{};
            float count = 0;
            raster.around(pixel, 2, 1, [&](uint32_t other, int, int) {
                if (other == pixel || !is_black(guides[other].seen)) return;
                around += color(other) / guides[other].tint();
                count += 1;
            });
            const Rgb background = count > 0 ? around / count * guides[pixel].tint() : without_seen(pixel);
            const float level = luminance(background), own = luminance(color(pixel));
            const float seen = luminance(guides[pixel].seen);
            // An integrator with more camera rays than the guides also finds a light's rim, in the pixels beside it.
            const bool on_rim = nearby > level && own > 4 * level;
            if ((seen > level && own > 0.5F * seen) || on_rim) kept = min(background, color(pixel));
        }
        return kept;
    }
};

struct JoinPass {
    const Rgb* smooth;
    const Rgb* lifted;
    Rgb* image;

    RESTIR_HD void operator()(uint32_t pixel) const { image[pixel] = smooth[pixel] + lifted[pixel]; }
};

/// Joint bilateral upsampling (Kopf et al. 2007) of the light that falls on surfaces. Textures, edges and the lights in
/// view come from guides at the full size.
struct UpscalePass {
    Raster fine, coarse;
    int32_t factor;
    const Guide* fine_guides;
    const Guide* coarse_guides;
    const Rgb* smooth;
    Rgb* image;

    RESTIR_HD void operator()(uint32_t pixel) const {
        const Guide& guide = fine_guides[pixel];
        const Vec2 point = pixel_center(pixel, fine.width) * (1 / float(factor));
        // Sums of light and of tint, so that a dark texel's noise is not magnified.
        Rgb light{}, tint{};
        coarse.around(coarse.index(int(point.x), int(point.y)), 1, 1, [&](uint32_t other, int, int) {
            const Vec2 offset = pixel_center(other, coarse.width) - point;
            const float near = expf(-2 * (square(offset.x) + square(offset.y)));
            const float weight = near * (1e-4F + guide.likeness(guide.position, coarse_guides[other], float(factor)));
            light += smooth[other] * weight;
            tint += coarse_guides[other].tint() * weight;
        });
        image[pixel] = (guide.footprint > 0 ? light / tint * guide.tint() : Rgb{}) + guide.seen;
    }
};

}  // namespace restir::reconstruction
