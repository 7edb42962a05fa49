// Sliding a vertex x over its surface until |x − a| + |x − y| has a wanted value (Kim, Jarosz and Pediredla 2026).
//
// That leaves a curve of solutions, so a second equation keeps the move along the mean of the gradients at its two
// ends. It reads the same in both directions, which makes the map invertible. The Jacobian follows from the implicit
// function theorem.
#pragma once

#include "integrators/time_of_flight/spheroid.h"

namespace restir::tof {

RESTIR_HD Vec2 quarter_turn(Vec2 a) { return {-a.y, a.x}; }

/// The vertices on either side of x.
struct Ends {
    Vec3 a, y;
};

/// A point X(ξ) of a chart, with its first and second derivatives.
struct Patch {
    Vec3 position, du, dv;
    Vec3 duu{}, duv{}, dvv{};
};

/// L(ξ) = |X − a| + |X − y| at one point of a chart.
struct Probe {
    Vec3 position{};
    float length = 0;  ///< 0 where the chart has no point
    Vec2 gradient{};
    float huu = 0, huv = 0, hvv = 0;
    float area = 0;      ///< dA/dξ
    SurfacePoint point;  ///< if a ray found it

    RESTIR_HD bool exists() const { return length > 0; }
    RESTIR_HD Vec2 hessian_times(Vec2 d) const { return {huu * d.x + huv * d.y, huv * d.x + hvv * d.y}; }
};

RESTIR_HD Probe probe_of(const Patch& patch, Ends ends) {
    Probe probe{patch.position};
    const auto add = [&](Vec3 end) {
        const float distance = length(patch.position - end);
        const float inverse = 1 / distance;
        const Vec3 unit = (patch.position - end) * inverse;
        const Vec2 slope{dot(unit, patch.du), dot(unit, patch.dv)};
        probe.length += distance;
        probe.gradient = probe.gradient + slope;
        probe.huu += (dot(patch.du, patch.du) - slope.x * slope.x) * inverse + dot(unit, patch.duu);
        probe.huv += (dot(patch.du, patch.dv) - slope.x * slope.y) * inverse + dot(unit, patch.duv);
        probe.hvv += (dot(patch.dv, patch.dv) - slope.y * slope.y) * inverse + dot(unit, patch.dvv);
    };
    add(ends.a);
    add(ends.y);
    probe.area = length(cross(patch.du, patch.dv));
    return probe;
}

/// X(ξ) = origin + du · ξ.x + dv · ξ.y.
struct PlaneChart {
    Vec3 origin, du, dv;
    Ends ends;

    RESTIR_HD Vec3 position(Vec2 xi) const { return origin + du * xi.x + dv * xi.y; }
    RESTIR_HD Probe at(Vec2 xi) const { return probe_of({position(xi), du, dv}, ends); }
    RESTIR_HD ShortestWay shortest() const { return {ends.a, ends.y, origin, normalize(cross(du, dv))}; }
};

struct NewtonOptions {
    int32_t iterations;
    bool round_trip;
};

struct Move {
    Probe end;
    Vec2 offset{};
    float jacobian = 0;  ///< of areas, without the factor by which the gate shrinks. It is 0 for a failure.

    RESTIR_HD bool exists() const { return jacobian > 0; }
};

/// A few roundings of a length near this place.
RESTIR_HD float length_tolerance(float length, Vec3 position) {
    return 0x1p-20F * (length + max_component(abs(position)));
}

/// The move whose chart Jacobian is this, unless that turns the surface over or is extreme.
RESTIR_HD Move bounded_move(const Probe& start, const Probe& end, Vec2 offset, float jacobian) {
    return jacobian > 0.1F && jacobian < 10 ? Move{end, offset, jacobian * end.area / start.area} : Move{};
}

/// One direction of the shift. `start` is x in the source, and `first` is the same ξ in the target's `chart`.
template <class Chart>
RESTIR_HD Move solve(const Probe& start, Vec2 xi, const Chart& chart, const Probe& first, float wanted,
                     int iterations) {
    if (!first.exists()) return {};
    const float tolerance = length_tolerance(wanted, start.position);
    const auto gauge = [&](const Probe& at) { return quarter_turn((start.gradient + at.gradient) * 0.5F); };
    const auto residual = [&](const Probe& at, Vec2 d) { return Vec2{at.length - wanted, dot(gauge(at), d)}; };
    const auto size = [](Vec2 errors) { return max(fabsf(errors.x), fabsf(errors.y)); };
    const auto gauge_slope = [&](const Probe& at, Vec2 d) {
        return gauge(at) - at.hessian_times(quarter_turn(d)) * 0.5F;
    };

    Probe end = first;
    Vec2 d{};
    Vec2 errors = residual(end, d);
    float damping = 1;
    for (int iteration = 0; !(size(errors) <= tolerance); ++iteration) {
        const Vec2 slope = gauge_slope(end, d);
        const float determinant = cross(end.gradient, slope);
        if (iteration == iterations || damping < 1.0F / 32 || !(fabsf(determinant) > 1e-30F)) return {};
        const Vec2 trial =
            d + (quarter_turn(slope) * errors.x - quarter_turn(end.gradient) * errors.y) * (damping / determinant);
        const Probe probe = chart.at(xi + trial);
        if (probe.exists() && size(residual(probe, trial)) <= size(errors)) {
            end = probe;
            d = trial;
            errors = residual(end, d);
            damping = min(2 * damping, 1.0F);
        } else {
            damping *= 0.5F;
        }
    }
    // The gauge has a second root, where the two gradients cancel.
    if (dot(d, start.gradient) * dot(d, end.gradient) < 0) return {};
    const Vec2 start_slope = gauge(end) + start.hessian_times(quarter_turn(d)) * 0.5F;
    return bounded_move(start, end, d, cross(start.gradient, start_slope) / cross(end.gradient, gauge_slope(end, d)));
}

/// The shift. Convergence is not symmetric, so only the round trip makes it a bijection. `again(chart, probe, ξ)` is
/// `chart.at(ξ)`, given the other chart's probe there.
template <class Chart, class Again>
RESTIR_HD Move slide(const Chart& source, const Probe& start, Vec2 xi, const Chart& target, float wanted,
                     NewtonOptions options, const Again& again) {
    Move forward;
    for (int leg = 0; leg < (options.round_trip ? 2 : 1); ++leg) {
        const Chart& chart = leg == 0 ? target : source;
        const Probe from = leg == 0 ? start : forward.end;
        const Vec2 at = xi + forward.offset;
        const Move move =
            solve(from, at, chart, again(chart, from, at), leg == 0 ? wanted : start.length, options.iterations);
        if (!move.exists()) return {};
        if (leg == 1 && !(length(move.end.position - start.position) < 1e-3F * start.length)) return {};
        if (leg == 0) forward = move;
    }
    return forward;
}

/// On a plane, from ξ = 0.
RESTIR_HD Move slide(const PlaneChart& source, const PlaneChart& target, float wanted, NewtonOptions options) {
    return slide(source, source.at({}), {}, target, wanted, options,
                 [](const PlaneChart& chart, const Probe& /*other*/, Vec2 xi) { return chart.at(xi); });
}

/// On a plane, from ξ = 0, keeping x's direction from the point of least length. A line leaves a spheroid at the root
/// of a quadratic, so this needs no iteration, and it is its own inverse.
RESTIR_HD Move slide_radially(const PlaneChart& source, const PlaneChart& target, float wanted) {
    const ShortestWay hub = target.shortest();
    if (!(wanted > hub.length)) return {};
    const Vec2 outward = plane_coordinates(source.origin - source.shortest().via, source.du, source.dv);
    const Vec3 direction = target.du * outward.x + target.dv * outward.y;
    const Vec2 center = plane_coordinates(hub.via - target.origin, target.du, target.dv);
    float stretch = Spheroid{target.ends.a, target.ends.y, wanted}.exit(hub.via, direction);
    Probe end = target.at(center + outward * stretch);
    if (fabsf(end.length - wanted) > length_tolerance(wanted, end.position)) {
        // A slender spheroid's quadratic loses digits, which one Newton step restores.
        stretch -= (end.length - wanted) / dot(outward, end.gradient);
        end = target.at(center + outward * stretch);
    }
    const Probe start = source.at({});
    return bounded_move(start, end, center + outward * stretch,
                        stretch > 0 ? stretch * dot(outward, start.gradient) / dot(outward, end.gradient) : 0);
}

}  // namespace restir::tof
