// Chains of mirrors and glass between a receiver and a light, and the Newton solver that finds them.
//
// The unknown is the direction that leaves the receiver. A ray and its differentials are shot along it through the
// chain, so the chain's vertices always lie on surfaces and obey their laws, and only the last leg misses the light.
#pragma once

#include "core/render/transport.h"

namespace restir {

/// What a chain does at each vertex.
struct ChainCode {
    static constexpr int longest = 6;

    uint8_t length = 0;
    uint8_t transmissions = 0;  ///< a bit for each vertex; it reflects at the others

    RESTIR_HD bool transmits(int vertex) const { return (transmissions >> vertex & 1) != 0; }
    RESTIR_HD bool operator==(const ChainCode& other) const {
        return length == other.length && transmissions == other.transmissions;
    }

    RESTIR_HD void add(bool transmit) {
        transmissions |= uint8_t(transmit ? 1 << length : 0);
        ++length;
    }

    /// The same chain, from its other end.
    RESTIR_HD ChainCode reversed() const {
        return {length, uint8_t(length == 0 ? 0 : reverse_bits(transmissions) >> (32 - length))};
    }
};

/// A root's code and its mirroring, in the bits of one word.
struct RootName {
    uint32_t bits;

    RESTIR_HD static RootName of(ChainCode code, bool mirrored) {
        return {uint32_t(mirrored ? 1 << 16 : 0) | uint32_t(code.length) << 8 | code.transmissions};
    }
    RESTIR_HD ChainCode code() const { return {uint8_t(bits >> 8), uint8_t(bits)}; }
    RESTIR_HD bool is_mirrored() const { return bits >> 16 != 0; }
};

/// All that the delta lobes of a vertex reflect, or transmit.
struct DeltaEvent {
    Rgb value{};            ///< black if no chain can hold this vertex
    float probability = 0;  ///< that a BSDF sample takes it
    float eta = 1;
};

RESTIR_HD DeltaEvent delta_event(const Bsdf& bsdf, bool transmit) {
    DeltaEvent event;
    for (int i = 0; i < bsdf.count; ++i) {
        const Lobe& lobe = bsdf.lobes[i];
        if (!lobe.is_delta() || (transmit ? lobe.only_reflects() : lobe.only_transmits())) continue;
        // A bumped normal has no known derivative, and two transmissions may go two ways.
        if (lobe.tilted || (transmit && event.probability > 0)) return {};
        if (lobe.type == LobeType::glass) {
            const GlassSplit split(lobe, bsdf.wo.z);
            event.value += transmit ? split.refracted : split.reflected;
            event.probability +=
                lobe.probability * (transmit ? 1 - split.reflection_probability : split.reflection_probability);
            if (transmit) event.eta = lobe.eta;
        } else {
            const Vec3 wi = bsdf.frame.to_world({-bsdf.wo.x, -bsdf.wo.y, transmit ? -bsdf.wo.z : bsdf.wo.z});
            if ((dot(wi, bsdf.side) < 0) != transmit) continue;
            event.value += facet_color(lobe, bsdf.wo.z);
            event.probability += lobe.probability;
        }
    }
    return event;
}

RESTIR_HD Vec3 delta_direction(const Bsdf& bsdf, const DeltaEvent& event, bool transmit) {
    return bsdf.frame.to_world(transmit ? refract(bsdf.wo, {0, 0, 1}, event.eta) : reflect(bsdf.wo, {0, 0, 1}));
}

RESTIR_HD bool is_transmitted(const Bsdf& bsdf, const BsdfSample& sample) {
    return dot(sample.direction, bsdf.frame.z) < 0;
}

/// No chain holds an emitter, or a surface that light may pass undeflected.
RESTIR_HD bool may_be_in_chain(const SceneView& scene, const SurfacePoint& point, MediumStack media) {
    const InstanceView& instance = scene.instances[point.instance];
    return instance.first_light == none && !(instance.see_through && transparency_at(scene, point, media) > 0);
}

/// A vector's derivatives by the two unknowns.
struct Slopes {
    Vec3 u{}, v{};
};

/// How the shading normal turns as a point moves within its surface.
RESTIR_HD Slopes normal_slopes(const SceneView& scene, const SurfacePoint& point, Vec3 normal, const Slopes& motion) {
    const InstanceView& instance = scene.instances[point.instance];
    const Affine& to_object = scene.placement(instance).to_object;
    Vec3 raw;  // the normal before it is normalised
    Slopes change;
    if (instance.shape == ShapeType::mesh) {
        if (instance.normals == nullptr) return {};
        const Triangle corners = instance.triangles[point.primitive];
        const TriangleEdges edges = triangle_edges(scene, instance, corners);
        const Vec3 first = instance.normals[corners.b] - instance.normals[corners.a];
        const Vec3 second = instance.normals[corners.c] - instance.normals[corners.a];
        const auto along = [&](Vec3 step) {
            const Vec2 uv = plane_coordinates(step, edges.first, edges.second);
            return first * uv.x + second * uv.y;
        };
        raw = interpolate(instance.normals, corners, point.uv);
        change = {along(motion.u), along(motion.v)};
    } else {
        if (instance.shape == ShapeType::disk) return {};
        const Vec3 keep{1, 1, instance.shape == ShapeType::sphere ? 1.0F : 0.0F};
        raw = shape_point(instance.shape, point.uv).normal;
        change = {to_object.vector(motion.u) * keep, to_object.vector(motion.v) * keep};
    }
    if (instance.rotated) {
        raw = to_object.transposed(raw);
        change = {to_object.transposed(change.u), to_object.transposed(change.v)};
    }
    const float scale = dot(raw, normal);
    if (!(fabsf(scale) > 1e-18F)) return {};
    return {(change.u - normal * dot(normal, change.u)) / scale, (change.v - normal * dot(normal, change.v)) / scale};
}

/// A ray's differentials.
struct Pencil {
    Slopes origin, heading;

    /// Follows a ray along `in` to its hit, and through the delta event there. Returns the new direction, which is zero
    /// if it cannot refract.
    RESTIR_HD Vec3 deflect(const SceneView& scene, Vec3 in, const Hit& hit, const Surface& surface, float eta,
                           bool transmit) {
        const auto onto_surface = [&](Vec3 offset) {
            return offset - in * (dot(offset, surface.normal) / dot(in, surface.normal));
        };
        origin = {onto_surface(origin.u + heading.u * hit.t), onto_surface(origin.v + heading.v * hit.t)};
        const Vec3 normal = facing(surface.shading_normal, -in);
        const Slopes turning = normal_slopes(scene, hit.point, normal, origin);
        const float cosine = -dot(in, normal);
        // The new direction is ratio · in + bend · normal.
        const float ratio = 1 / eta;
        const float refracted = refracted_cosine(cosine, eta);
        if (!(refracted > 0)) return {};
        const float bend = transmit ? ratio * cosine - refracted : 2 * cosine;
        const float bend_slope = transmit ? ratio - square(ratio) * cosine / refracted : 2;
        const auto deflected = [&](Vec3 change, Vec3 turn) {
            return change * ratio + turn * bend - normal * (bend_slope * (dot(change, normal) + dot(in, turn)));
        };
        heading = {deflected(heading.u, turning.u), deflected(heading.v, turning.v)};
        return normalize(in * ratio + normal * bend);
    }
};

/// Where a chain starts.
struct ChainStart {
    Surface surface;
    Vec3 side;
    MediumStack media[2];  ///< on that side, and behind it

    RESTIR_HD static ChainStart at(const SceneView& scene, const Vertex& vertex) {
        const Vec3 side = vertex.bsdf.side;
        return {vertex.surface, side, {vertex.media, vertex.media_toward(scene, -side)}};
    }

    RESTIR_HD Segment leave(Vec3 direction) const {
        return {{surface.origin_toward(direction), 0, direction, far_away}, media[dot(direction, side) > 0 ? 0 : 1]};
    }
};

/// Where a chain must end: at a point, or in a direction.
struct ChainGoal {
    Vec3 place;
    bool finite;

    RESTIR_HD static ChainGoal at(const SceneView& scene, LightPoint point) {
        const LightRecord& light = scene.lights.records[point.light];
        if (light.type == LightType::distant) return {-light.first, false};
        if (light.type == LightType::point) return {light.position, true};
        if (light.type == LightType::triangle)
            return {TriangleEdges{light.position, light.first, light.second}.at(point.uv), true};
        const InstanceView& instance = scene.instances[light.owner];
        return {scene.placement(instance).to_world.point(shape_point(instance.shape, point.uv).position), true};
    }

    RESTIR_HD Vec3 direction_from(Vec3 origin) const { return finite ? normalize(place - origin) : place; }
};

/// A ray that has gone through a chain.
struct Shot {
    bool exists = false;
    Vec3 direction;  ///< at the receiver
    Segment last;    ///< the leg that leaves the chain
    Vec3 miss;       ///< the last direction, less that to the goal
    Slopes slopes;   ///< of `miss`, along the axes of `frame_around(direction)`

    // Only if it was shaded.
    Rgb throughput;
    float probability;  ///< that BSDF samples take these lobes
    SurfacePoint first;

    RESTIR_HD float determinant() const { return dot(cross(slopes.u, slopes.v), last.ray.direction); }
    /// The solid angle at the receiver for each unit of that in which the last vertex sees the goal's surroundings.
    RESTIR_HD float gain() const { return 1 / fabsf(determinant()); }
    /// Of the two roots that meet at a caustic's fold, one is.
    RESTIR_HD bool is_mirrored() const { return determinant() < 0; }

    /// Newton's step.
    RESTIR_HD Vec2 correction() const {
        const Vec3 normal = cross(slopes.u, slopes.v);
        return Vec2{dot(cross(slopes.v, miss), normal), dot(cross(miss, slopes.u), normal)} *
               (1 / length_squared(normal));
    }

    /// Just beyond a fold the miss is small too, but no root is near.
    RESTIR_HD bool has_converged(float slack) const {
        const Vec2 step = correction();
        return exists && length(miss) < 2e-4F * slack && dot(step, step) < square(5e-4F * slack);
    }

    /// Whether another direction leads to this same root. Roots that are no twins differ by much in what the slopes
    /// predict.
    RESTIR_HD bool is_root_of(Vec3 other, bool other_mirrored) const {
        const Vec3 apart = frame_around(direction).to_local(other - direction);
        return exists && is_mirrored() == other_mirrored && length_squared(apart) < square(0.05F) &&
               length_squared(slopes.u * apart.x + slopes.v * apart.y) < square(3e-3F);
    }
};

class ChainSolver {
public:
    RESTIR_HD ChainSolver(const SceneView& scene, const ChainStart& start, ChainGoal goal, ChainCode code)
        : scene_(scene), start_(start), goal_(goal), code_(code) {}

    /// The root that Newton's method reaches from `seed`, shaded. It is a pure function of its arguments.
    template <class Rays>
    RESTIR_HD_CALL Shot solve(Vec3 seed, int iterations, Rays& rays) {
        constexpr float longest_step = 0.3F;
        Shot best = shoot(seed, true, rays);
        if (!best.exists || best.has_converged(1)) return best;
        float reach = 1;
        for (int i = 0; i < iterations && reach > 0.01F; ++i) {
            const Vec2 step = best.correction();
            const float size = length(step);
            if (!(size < far_away)) break;
            const float scale = reach * min(longest_step / size, 1.0F);
            const Shot trial = shoot(
                normalize(frame_around(best.direction).to_world({step.x * scale, step.y * scale, 1})), false, rays);
            if (!trial.exists || !(length_squared(trial.miss) < length_squared(best.miss))) {
                reach *= 0.4F;
                continue;
            }
            reach = min(2.5F * reach, 1.0F);
            best = trial;
            if (best.has_converged(1)) {
                best = shoot(best.direction, true, rays);
                return best.has_converged(2) ? best : Shot{};
            }
        }
        return {};
    }

    /// A shaded shot finds the chain's surfaces, and what they do to light. The others keep to the surfaces of the last
    /// shaded one.
    template <class Rays>
    RESTIR_HD_CALL Shot shoot(Vec3 direction, bool shades, Rays& rays) {
        const Frame axes = frame_around(direction);
        Shot shot{true, direction, start_.leave(direction), {}, {}, splat(1), 1, {}};
        Ray& ray = shot.last.ray;
        Pencil pencil{{}, {axes.x, axes.y}};
        for (int i = 0; i < code_.length; ++i) {
            const bool analytic = !shades && scene_.instances[instances_[i]].shape != ShapeType::mesh;
            const Hit hit = analytic ? intersect_shape(scene_, instances_[i], ray) : rays.closest(scene_, ray);
            if (!hit.point.exists() || (!shades && hit.point.instance != instances_[i])) return {};
            const Surface surface = surface_at(scene_, hit.point);
            const Vec3 in = ray.direction;
            if (shades && !shade(i, hit, surface, shot)) return {};

            const Vec3 out = pencil.deflect(scene_, in, hit, surface, etas_[i], code_.transmits(i));
            if (is_black(out)) return {};
            if (shades && dot(in, surface.normal) * dot(out, surface.normal) > 0) {
                const InstanceView& instance = scene_.instances[hit.point.instance];
                shot.last.media = shot.last.media.across(scene_.media, instance.inside, instance.outside,
                                                         dot(out, surface.normal) < 0);
            }
            ray = {surface.origin_toward(out), 0, out, far_away};
        }
        const Vec3 wanted = goal_.direction_from(ray.origin);
        const float nearness = goal_.finite ? 1 / length(goal_.place - ray.origin) : 0;
        const auto parallax = [&](Vec3 step) { return (step - wanted * dot(wanted, step)) * nearness; };
        shot.miss = ray.direction - wanted;
        shot.slopes = {pencil.heading.u + parallax(pencil.origin.u), pencil.heading.v + parallax(pencil.origin.v)};
        return shot;
    }

private:
    RESTIR_HD bool shade(int i, const Hit& hit, const Surface& surface, Shot& shot) {
        const Segment& segment = shot.last;
        if (!may_be_in_chain(scene_, hit.point, segment.media)) return false;
        LobeStorage lobes;
        const DeltaEvent event = delta_event(
            make_bsdf(scene_, hit.point, surface, -segment.ray.direction, segment.media, lobes), code_.transmits(i));
        shot.throughput *= event.value * segment.transmittance(scene_, hit.t);
        shot.probability *= event.probability;
        if (i == 0) shot.first = hit.point;
        instances_[i] = hit.point.instance;
        etas_[i] = event.eta;
        return !is_black(shot.throughput);
    }

    const SceneView& scene_;
    ChainStart start_;
    ChainGoal goal_;
    ChainCode code_;
    int32_t instances_[ChainCode::longest]{};
    float etas_[ChainCode::longest]{};
};

/// The light that a root brings to its receiver.
struct ChainLight {
    Rgb irradiance{};       ///< radiance times `solid_angle`
    float solid_angle = 0;  ///< at the receiver, per unit of the light's own measure
};

/// A point light counts as its centre, whatever its size. Without `tests`, the last leg is known to be clear.
template <class Rays>
RESTIR_HD_CALL ChainLight light_through(const SceneView& scene, const Shot& shot, LightPoint point, bool tests,
                                        Rays& rays) {
    Segment leg = shot.last;
    LightRecord centre = scene.lights.records[point.light];
    centre.second.z = 0;
    const LightConnection light = centre.type == LightType::point ? connect_point(centre, {}, leg.ray.origin)
                                                                  : connect(scene, point, {leg.ray.origin});
    if (is_black(light.radiance)) return {};
    leg.end_at(light);
    if (tests && rays.closest_apart(scene, leg.ray, all_surfaces).point.exists()) return {};
    const float solid_angle = light.solid_angle * shot.gain();
    if (!(solid_angle < far_away)) return {};
    return {shot.throughput * leg.transmittance(scene, leg.ray.t_max) * light.radiance * solid_angle, solid_angle};
}

}  // namespace restir
