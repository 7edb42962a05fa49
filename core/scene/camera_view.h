// Camera rays, and the projection back to the image.
#pragma once

#include "core/math/warp.h"
#include "core/scene/kinds.h"
#include "core/scene/ray.h"
#include "core/shading/medium.h"

namespace restir {

RESTIR_HD Vec2 pixel_center(uint32_t pixel, int32_t width) {
    const uint32_t row = pixel / uint32_t(width);
    return {float(pixel - row * uint32_t(width)) + 0.5F, float(row) + 0.5F};
}

struct FilterSample {
    float offset;  ///< from the pixel's centre, for a radius of 1
    float weight;
};

struct FilterView {
    static constexpr int bins = 256;

    FilterType type;
    Vec2 radius;
    /// Filters without a closed form: for x and then y, a cdf of |f| over [−1, 1] and each bin's weight.
    const float* table;

    RESTIR_HD FilterSample sample(float u, int axis) const {
        if (type == FilterType::tent) return {sample_tent(u), 1};
        if (table == nullptr) return {2 * u - 1, 1};
        const StepDistribution steps{table + axis * (2 * bins + 1), bins};
        const int bin = steps.sample(u);
        return {2 * point_in_bin(bin, bins, u) - 1, steps.cdf[bins + 1 + bin]};
    }

    /// Where `sample` puts a ray, in pixels from the centre.
    RESTIR_HD Vec2 offset(Vec2 u) const { return {sample(u.x, 0).offset * radius.x, sample(u.y, 1).offset * radius.y}; }

    /// The filter at this many pixels from the centre. It integrates to 1, and `center` has no such value.
    RESTIR_HD float value(Vec2 offset) const {
        return value(offset.x / radius.x, 0) * value(offset.y / radius.y, 1) / (radius.x * radius.y);
    }

private:
    RESTIR_HD float value(float offset, int axis) const {
        if (!(offset >= -1 && offset < 1)) return 0;
        if (type == FilterType::tent) return 1 - fabsf(offset);
        if (table == nullptr) return 0.5F;
        const StepDistribution steps{table + axis * (2 * bins + 1), bins};
        const int bin = bin_at(0.5F * (offset + 1), bins);
        return steps.probability(bin) * (0.5F * bins) * steps.cdf[bins + 1 + bin];
    }
};

struct CameraRay {
    Ray ray;
    float weight;
};

struct Projection {
    Vec2 raster;  ///< pixel (x, y) spans [x, x + 1) × [y, y + 1)
    float depth;  ///< along the axis; not positive behind the camera
};

struct CameraView {
    Frame axes;  ///< image right, image down, forward
    Vec3 position;
    Vec2 corner, pixel_size;  ///< on the plane at depth 1, or in scene units if orthographic
    int32_t width, height;
    bool orthographic;
    float lens_radius, focus_distance;
    float near_clip, far_clip;
    float gain;
    FilterView filter;
    MediumStack media;

    RESTIR_HD Vec2 pixel_center(uint32_t pixel) const { return restir::pixel_center(pixel, width); }

    /// The ray through `raster` from the point `lens` of the unit disk.
    RESTIR_HD Ray ray_through(Vec2 raster, Vec2 lens) const {
        const Vec3 window{corner.x + raster.x * pixel_size.x, corner.y + raster.y * pixel_size.y, 0};
        const Vec3 aperture{lens.x * lens_radius, lens.y * lens_radius, 0};
        const Vec3 origin = orthographic ? window + aperture : aperture;
        const Vec3 direction = (orthographic ? splat(0) : window) + Vec3{0, 0, 1} - aperture / focus_distance;
        const float stretch = length(direction);
        return {position + axes.to_world(origin), near_clip * stretch, axes.to_world(direction / stretch),
                min(far_clip * stretch, far_away)};
    }

    RESTIR_HD CameraRay sample(uint32_t pixel, Vec2 u_filter, Vec2 u_lens) const {
        const FilterSample x = filter.sample(u_filter.x, 0);
        const FilterSample y = filter.sample(u_filter.y, 1);
        const Vec2 raster = pixel_center(pixel) + Vec2{x.offset * filter.radius.x, y.offset * filter.radius.y};
        const Vec2 lens = lens_radius > 0 ? sample_disk(u_lens).point() : Vec2{};
        return {ray_through(raster, lens), gain * x.weight * y.weight};
    }

    /// Through the centre of the lens.
    RESTIR_HD Projection project(Vec3 point) const {
        const Vec3 local = axes.to_local(point - position);
        const float scale = orthographic ? 1 : 1 / max(local.z, 1e-20F);
        return {{(local.x * scale - corner.x) / pixel_size.x, (local.y * scale - corner.y) / pixel_size.y}, local.z};
    }

    /// Through the point `lens` of the unit disk.
    RESTIR_HD Projection project(Vec3 point, Vec2 lens) const {
        const float blur = lens_radius * (1 - dot(point - position, axes.z) / focus_distance);
        return project(point - (axes.x * lens.x + axes.y * lens.y) * blur);
    }

    /// The cross-section at `point` of the rays that leave one point of the lens through one pixel.
    RESTIR_HD float pixel_area(Vec3 point, Vec3 direction) const {
        const float spread = orthographic ? 1 : square(dot(point - position, axes.z));
        return fabsf(spread * pixel_size.x * pixel_size.y * dot(direction, axes.z));
    }
};

}  // namespace restir
