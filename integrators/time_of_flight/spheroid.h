// The points q with |q − v| + |q − s| = r, and where they meet a plane or a triangle.
#pragma once

#include "core/shading/surface.h"

namespace restir::tof {

/// The least |q − v| + |q − s| over the plane through `point`, and the q that has it.
struct ShortestWay {
    Vec3 via;
    float length;

    RESTIR_HD ShortestWay(Vec3 v, Vec3 s, Vec3 point, Vec3 normal) {
        const float v_height = dot(v - point, normal);
        const float s_height = dot(s - point, normal);
        const float rise = fabsf(v_height) + fabsf(s_height);
        const Vec3 v_foot = v - normal * v_height;
        const Vec3 along = s - normal * s_height - v_foot;
        via = v_foot + along * (fabsf(v_height) / max(rise, 1e-30F));
        length = sqrtf(length_squared(along) + rise * rise);
    }
};

/// With z measured from the centre, its equation is |z|² − (z · stretch)² = minor².
struct Spheroid {
    Vec3 v, s;
    float r;

    RESTIR_HD Vec3 center() const { return (v + s) * 0.5F; }
    RESTIR_HD Vec3 stretch() const { return (s - v) / r; }
    RESTIR_HD float minor_squared() const { return 0.25F * (r - length(s - v)) * (r + length(s - v)); }

    /// How far a line from a point inside runs until it leaves, in units of `direction`.
    RESTIR_HD float exit(Vec3 point, Vec3 direction) const {
        const Vec3 z = point - center();
        const Vec3 d = stretch();
        const float a = length_squared(direction) - square(dot(direction, d));
        const float b = dot(z, direction) - dot(z, d) * dot(direction, d);
        const float c = length_squared(z) - square(dot(z, d)) - minor_squared();
        const float root = safe_sqrt(b * b - a * c);
        return b > 0 ? -c / (b + root) : (root - b) / a;
    }
};

/// The arcs in which a spheroid cuts a triangle: X(φ) = center + major · cos φ + minor · sin φ.
class Arcs {
public:
    RESTIR_HD Arcs(const Spheroid& spheroid, const TriangleEdges& triangle) : spheroid_(spheroid) {
        const Frame axes = frame_along(normalize(cross(triangle.first, triangle.second)), spheroid.stretch());
        const Vec3 stretch = axes.to_local(spheroid.stretch());
        const float height = dot(triangle.corner - spheroid.center(), axes.z);
        const float squash = 1 - square(stretch.x);
        const float minor_squared = spheroid.minor_squared() - square(height) * (1 - square(stretch.z) / squash);
        if (!(minor_squared > 0 && squash > 0)) return;
        normal_ = axes.z;
        center_ = spheroid.center() + axes.to_world({stretch.x * stretch.z * height / squash, 0, height});
        major_ = axes.x * sqrtf(minor_squared / squash);
        minor_ = axes.y * sqrtf(minor_squared);
        clip(triangle);
    }

    /// Θ, in radians. It is 0 if there is no arc.
    RESTIR_HD float angle() const { return spans_[0] + spans_[1] + spans_[2]; }

    /// Uniform in φ.
    RESTIR_HD Vec3 sample(float u) const {
        const float rest = u * angle();
        const float two = spans_[0] + spans_[1];
        const float phi = rest < spans_[0] ? starts_[0] + rest
                          : rest < two     ? starts_[1] + (rest - spans_[0])
                                           : starts_[2] + (rest - two);
        const float near_zero = turn(phi + pi) - pi;  // a GPU's fast sine is good only there
        return center_ + major_ * cosf(near_zero) + minor_ * sinf(near_zero);
    }

    /// The area density of a point on the arcs, over the density of r: |∇r| / (Θ · |dX/dφ|), by the co-area formula.
    RESTIR_HD float area_density(Vec3 q) const {
        if (!(angle() > 0)) return 0;
        const Vec2 unit = rounded(q - center_);
        const Vec3 gradient = normalize(q - spheroid_.v) + normalize(q - spheroid_.s);
        return length(cross(gradient, normal_)) / (angle() * length(minor_ * unit.x - major_ * unit.y));
    }

private:
    RESTIR_HD static float turn(float phi) { return phi - 2 * pi * floorf(phi * (0.5F * inv_pi)); }

    /// In the coordinates that make the ellipse a unit circle.
    RESTIR_HD Vec2 rounded(Vec3 offset) const {
        return {dot(offset, major_) / length_squared(major_), dot(offset, minor_) / length_squared(minor_)};
    }

    /// Each edge cuts one arc off the circle. What is left starts where a cut ends, and runs to the next cut.
    RESTIR_HD void clip(const TriangleEdges& triangle) {
        const Vec2 corner = rounded(triangle.corner - center_);
        const Vec2 first = rounded(triangle.first);
        const Vec2 second = rounded(triangle.second);
        const Vec2 points[3] = {corner, corner + first, corner};
        const Vec2 edges[3] = {first, second - first, second * -1};
        float cut_starts[3], cut_spans[3];
        for (int i = 0; i < 3; ++i) {
            const Vec2 outward{edges[i].y, -edges[i].x};
            const float reach = dot(outward, points[i]) / length(outward);
            if (!(reach > -1)) return;
            cut_spans[i] = reach < 1 ? 2 * acosf(reach) : 0;
            cut_starts[i] = reach < 1 ? atan2f(outward.y, outward.x) - 0.5F * cut_spans[i] : 0;
        }
        for (int i = 0; i < 3; ++i) {
            starts_[i] = cut_starts[i] + cut_spans[i];
            spans_[i] = cut_spans[i] > 0 ? 2 * pi - cut_spans[i] : 0;
            for (int j = 0; j < 3; ++j) {
                if (j == i || cut_spans[j] == 0) continue;
                const float into = turn(starts_[i] - cut_starts[j]);
                spans_[i] = into < cut_spans[j] ? 0 : min(spans_[i], 2 * pi - into);
            }
        }
        if (cut_spans[0] + cut_spans[1] + cut_spans[2] == 0) spans_[0] = 2 * pi;
    }

    Spheroid spheroid_;
    Vec3 normal_{}, center_{}, major_{}, minor_{};
    float starts_[3] = {}, spans_[3] = {};
};

}  // namespace restir::tof
