// Maps from the unit square to other domains, and tabulated distributions.
#pragma once

#include "core/math/random.h"

namespace restir {

/// (cos, sin) of an angle within ±π/4, by Taylor series that are exact to float precision there.
RESTIR_HD Vec2 small_angle(float angle) {
    const float s = angle * angle;
    return {polynomial(s, 1, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320),
            angle * polynomial(s, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880)};
}

/// A point of the unit disk, as a unit direction and a radius.
struct Polar {
    Vec2 direction;
    float radius;

    RESTIR_HD Vec2 point() const { return direction * radius; }
};

/// Uniform on the disk (Shirley and Chiu 1997).
RESTIR_HD Polar sample_disk(Vec2 u) {
    const float x = 2 * u.x - 1;
    const float y = 2 * u.y - 1;
    const float radius = max(fabsf(x), fabsf(y));
    const Vec2 turn = small_angle(pi / 4 * min(fabsf(x), fabsf(y)) / max(radius, 1e-20F));
    // Arithmetic in place of a branch, which a processor would mispredict half the time.
    const float steep = 0.5F + copysignf(0.5F, fabsf(y) - fabsf(x));
    return {{copysignf(mix(turn.x, turn.y, steep), x), copysignf(mix(turn.y, turn.x, steep), y)}, radius};
}

/// Density z/π.
RESTIR_HD Vec3 sample_cosine_hemisphere(Vec2 u) {
    const Polar disk = sample_disk(u);
    const Vec2 p = disk.point();
    return {p.x, p.y, sqrtf(max(1 - square(disk.radius), 1e-8F))};
}

/// Uniform on the cap z ≥ 1 − height of the unit sphere, whose area is 2π · height.
RESTIR_HD Vec3 sample_cap(Vec2 u, float height) {
    const Polar disk = sample_disk(u);
    const float drop = square(disk.radius) * height;
    const Vec2 p = disk.direction * safe_sqrt(drop * (2 - drop));
    return {p.x, p.y, 1 - drop};
}

/// 1 − cos θ from sin² θ, without cancellation.
RESTIR_HD float cap_height(float sin_squared) { return sin_squared / (1 + safe_sqrt(1 - sin_squared)); }

/// Uniform barycentric coordinates of the second and third corners (Heitz 2019).
RESTIR_HD Vec2 sample_triangle(Vec2 u) {
    const float shift = 0.5F * min(u.x, u.y);
    return {u.x - shift, u.y - shift};
}

/// Density 1 − |x| on [−1, 1].
RESTIR_HD float sample_tent(float u) { return copysignf(1 - sqrtf(1 - fabsf(2 * u - 1)), u - 0.5F); }

/// (cos, sin) of an angle in turns. Unlike the library's functions it is inlined, and has no branch.
RESTIR_HD Vec2 on_circle(float turns) {
    const float quarters = rintf(4 * turns);
    const Vec2 rest = small_angle((4 * turns - quarters) * (pi / 2));
    const int quarter = int(quarters);
    const auto odd = float(quarter & 1);
    return Vec2{rest.x * (1 - odd) - rest.y * odd, rest.y * (1 - odd) + rest.x * odd} * float(1 - (quarter & 2));
}

/// atan2(y, x) in turns, in [0, 1). The polynomial is a Chebyshev fit of atan(t) / 2πt in t², exact to float precision.
RESTIR_HD float turns(float y, float x) {
    const float t = min(fabsf(x), fabsf(y)) / max(max(fabsf(x), fabsf(y)), 1e-30F);
    const float s = t * t;
    const float low = polynomial(s, 0.159154941F, -0.0530512235F, 0.0318190259F, -0.022604093F);
    const float high = polynomial(s, 0.0169289199F, -0.0119293719F, 0.00677802825F, -0.00254727972F, 0.000451055343F);
    const float eighth = t * (low + square(square(s)) * high);
    const float quarter = fabsf(y) > fabsf(x) ? 0.25F - eighth : eighth;
    return fraction(copysignf(x < 0 ? 0.5F - quarter : quarter, y));
}

/// Packs a direction into two numbers in [−1, 1], with no trigonometry and the same precision everywhere.
RESTIR_HD Vec2 fold_direction(Vec3 d) {
    d = d / (fabsf(d.x) + fabsf(d.y) + fabsf(d.z));
    if (d.z >= 0) return {d.x, d.y};
    return {copysignf(1 - fabsf(d.y), d.x), copysignf(1 - fabsf(d.x), d.y)};
}

RESTIR_HD Vec3 unfold_direction(Vec2 p) {
    const float z = 1 - fabsf(p.x) - fabsf(p.y);
    const float below = max(-z, 0.0F);
    return normalize({p.x - copysignf(below, p.x), p.y - copysignf(below, p.y), z});
}

/// Clarberg's equal-area map from the unit square to the sphere, with +z at the centre.
RESTIR_HD Vec3 square_to_sphere(Vec2 uv) {
    const float x = 2 * uv.x - 1;
    const float y = 2 * uv.y - 1;
    const float inside = 1 - fabsf(x) - fabsf(y);
    const float r = 1 - fabsf(inside);
    const Vec2 turn = small_angle(r > 0 ? pi / 4 * clamp((fabsf(y) - fabsf(x)) / r, -1.0F, 1.0F) : 0);
    const float scale = r * sqrtf(1 - 0.5F * r * r);  // with the 1/√2 of a further turn by π/4
    return {copysignf((turn.x - turn.y) * scale, x), copysignf((turn.x + turn.y) * scale, y),
            copysignf(1 - r * r, inside)};
}

RESTIR_HD Vec2 sphere_to_square(Vec3 d) {
    const float r = sqrtf((square(d.x) + square(d.y)) / (1 + fabsf(d.z)));
    const float b = r * 2 * inv_pi * atan2f(fabsf(d.y), fabsf(d.x));
    const Vec2 corner = d.z >= 0 ? Vec2{r - b, b} : Vec2{1 - b, 1 - (r - b)};
    return {0.5F + 0.5F * copysignf(corner.x, d.x), 0.5F + 0.5F * copysignf(corner.y, d.y)};
}

/// Which of `size` equal bins of [0, 1) holds `x`.
RESTIR_HD int bin_at(float x, int size) { return clamp(int(x * float(size)), 0, size - 1); }

/// The point at `share` of the way across bin `i`. It keeps clear of the edges, where rounding could change its bin.
RESTIR_HD float point_in_bin(int i, int size, float share) {
    const float margin = float(size) * 0x1p-22F;
    return (float(i) + clamp(share, margin, 1 - margin)) / float(size);
}

/// A density on [0, 1) that is constant in each of `size` bins. `cdf` has size + 1 entries, from 0 to 1.
struct StepDistribution {
    const float* cdf;
    int size;

    RESTIR_HD float probability(int i) const { return cdf[i + 1] - cdf[i]; }

    RESTIR_HD int sample_bin(float u) const {
        int first = 0;
        for (int count = size; count > 1;) {
            const int half = count / 2;
            first += cdf[first + half] <= u ? half : 0;
            count -= half;
        }
        return first;
    }

    /// Draws a bin, and leaves a fresh uniform number in `u`.
    RESTIR_HD int sample(float& u) const {
        const int i = sample_bin(u);
        u = rescale(u, cdf[i], probability(i));
        return i;
    }
};

/// A cell of a grid, or a grid's size.
struct GridCell {
    int32_t x, y;
};

/// Probabilities on a grid: a StepDistribution over its rows, and after it one over each row's cells.
struct GridDistribution {
    const float* cdf;
    GridCell size;

    RESTIR_HD static size_t row_start(GridCell size, int y) { return size.y + 1 + y * (size.x + 1); }
    RESTIR_HD static size_t length(GridCell size) { return row_start(size, size.y); }
    /// One of many that lie end to end.
    RESTIR_HD static GridDistribution nth(const float* cdfs, GridCell size, int n) {
        return {cdfs + n * length(size), size};
    }

    RESTIR_HD StepDistribution rows() const { return {cdf, size.y}; }
    RESTIR_HD StepDistribution row(int y) const { return {cdf + row_start(size, y), size.x}; }
    RESTIR_HD float probability(GridCell cell) const {
        return rows().probability(cell.y) * row(cell.y).probability(cell.x);
    }

    /// Draws a cell, and leaves fresh uniform numbers in `u`.
    RESTIR_HD GridCell sample(Vec2& u) const {
        const int y = rows().sample(u.y);
        return {row(y).sample(u.x), y};
    }
};

}  // namespace restir
