// Choosing a light for a place. The tree follows Conty Estevez and Kulla 2018, four wide and with a bound of our own.
#pragma once

#include "core/device/fetch.h"
#include "core/lights/light_view.h"
#include "core/lights/normal_bins.h"

namespace restir {

enum class LightSampler : uint8_t { tree, power, uniform };

struct LightChoice {
    int32_t light = -1;
    float probability = 0;
};

/// A light, and the numbers that pick a point on it.
struct LightDraw {
    int32_t light = -1;
    Vec2 u{};
    float weight = 0;       ///< an unbiased estimate of 1 / the probability of the light and the numbers
    float probability = 0;  ///< of the light, or a stand-in for it that MIS can compute again
};

RESTIR_HD LightDraw draw_of(LightChoice choice, Vec2 u) {
    return choice.probability > 0 ? LightDraw{choice.light, u, 1 / choice.probability, choice.probability}
                                  : LightDraw{};
}

/// A guess at what each child gives the receiver. It is zero only where the child can give nothing.
struct ChildWeights {
    float weights[LightNode::width];

    RESTIR_HD ChildWeights(const LightNode& node, LightSampler sampler, const Receiver& receiver) {
        if (sampler == LightSampler::power) {
            for (int i = 0; i < LightNode::width; ++i) weights[i] = node.flux[i];
            return;
        }
        const Vec3 p = receiver.position;
        const Vec3 n = receiver.normal;
        const float all_sides = 1 - length_squared(n) > 0.5F ? 1.0F : 0.0F;
        RESTIR_SIMD
        for (int i = 0; i < LightNode::width; ++i) {
            const float dx = p.x - node.x[i];
            const float dy = p.y - node.y[i];
            const float dz = p.z - node.z[i];
            const float radius = node.radius[i] + receiver.radius;
            const float distance2 = dx * dx + dy * dy + dz * dz;
            const float distance = sqrtf(distance2);
            const float inverse = 1 / (distance + 0.5F * radius + 1e-18F);
            // `height` bounds (normal · (p − point)) over the child's points and normals. For a flat child it is exact.
            const float axial = dx * node.axis_x[i] + dy * node.axis_y[i] + dz * node.axis_z[i];
            const float ahead = axial + node.thickness[i] + receiver.radius;
            const float aside = sqrtf(max(distance2 - axial * axial, 0.0F)) + radius;
            const bool in_cone = aside * node.cos_spread[i] <= ahead * node.sin_spread[i];
            const float height = in_cone ? distance + radius : ahead * node.cos_spread[i] + aside * node.sin_spread[i];
            const float gap = max(distance - radius, 0.0F);
            const float cos_receiver = max((radius - dx * n.x - dy * n.y - dz * n.z) * inverse, all_sides);
            const float weight = node.intensity[i] * min(height * inverse, 1.0F) * min(cos_receiver, 1.0F) /
                                 (distance2 + 0.25F * radius * radius + 1e-24F);
            const float in_beam = height > node.cos_beam[i] * gap ? weight : 0.0F;
            weights[i] = gap < node.range[i] ? in_beam : 0.0F;
        }
    }

    RESTIR_HD float total() const { return weights[0] + weights[1] + weights[2] + weights[3]; }
    RESTIR_HD float operator[](uint32_t i) const {
        return i < 2 ? (i == 0 ? weights[0] : weights[1]) : (i == 2 ? weights[2] : weights[3]);
    }
};

/// The tree of this many lights stays in a processor's cache.
constexpr uint32_t cached_lights = 4096;

RESTIR_HD void prefetch_children(const LightSet& lights, const LightNode& node) {
    for (const uint32_t child : node.child) {
        if ((child & LightNode::leaf_bit) == 0) {
            prefetch(lights.nodes + child);
        } else if (child != LightNode::nothing) {
            prefetch(lights.records + (child & ~LightNode::leaf_bit));
        }
    }
}

/// Chooses among the finite lights, of which there must be some. `u.y` takes over from `u.x` once the choices so far
/// have used up its bits.
RESTIR_HD LightChoice choose_finite_light(const LightSet& lights, LightSampler sampler, const Receiver& receiver,
                                          Vec2 u) {
    if (sampler == LightSampler::uniform) {
        const uint64_t bits = uint64_t(u.x * 0x1p24F) << 12 | uint64_t(u.y * 0x1p12F);
        return {int32_t(bits * lights.finite_count >> 36), 1 / float(lights.finite_count)};
    }
    float probability = 1;
    float rest = u.x;
    float fresh_below = 0x1p-10F;
    for (uint32_t index = 0;;) {
        const LightNode& node = lights.nodes[index];
        if (lights.finite_count > cached_lights) prefetch_children(lights, node);
        const ChildWeights children(fetch(node), sampler, receiver);
        const float total = children.total();
        if (!(total > 0)) return {};
        const float first = children.weights[0];
        const float second = first + children.weights[1];
        const float third = second + children.weights[2];
        const float target = rest * total;
        const uint32_t i = uint32_t(target >= first) + uint32_t(target >= second) + uint32_t(target >= third);
        const float before =
            max(max(target >= first ? first : 0, target >= second ? second : 0), target >= third ? third : 0);
        const float weight = children[i];
        if (!(weight > 0)) return {};
        probability *= weight / total;
        index = node.child[i];
        if ((index & LightNode::leaf_bit) != 0) return {int32_t(index & ~LightNode::leaf_bit), probability};
        rest = rescale(target, before, weight);
        if (probability < fresh_below) {
            rest = u.y;
            fresh_below = 0;
        }
    }
}

/// The probability with which `choose_finite_light` returns `light`.
RESTIR_HD float finite_light_probability(const LightSet& lights, LightSampler sampler, const Receiver& receiver,
                                         int32_t light) {
    if (sampler == LightSampler::uniform) return 1 / float(lights.finite_count);
    if (sampler == LightSampler::power) {
        const uint32_t slot = lights.slots[light];
        const float flux = lights.nodes[slot / LightNode::width].flux[slot % LightNode::width];
        return flux > 0 ? flux / ChildWeights(lights.nodes[0], sampler, receiver).total() : 0;
    }
    float probability = 1;
    for (uint32_t slot = lights.slots[light]; slot != LightNode::nothing;) {
        const LightNode& node = lights.nodes[slot / LightNode::width];
        const ChildWeights children(fetch(node), sampler, receiver);
        const float weight = children[slot % LightNode::width];
        if (!(weight > 0)) return 0;
        probability *= weight / children.total();
        slot = node.slot;
    }
    return probability;
}

/// A run of the infinite lights: all of them, the distant ones or the skies.
struct InfiniteLights {
    const float* cdf;
    int32_t first, count;

    RESTIR_HD InfiniteLights(const LightSet& lights, uint32_t skipped, uint32_t size, int bin = NormalBins::all_sides)
        : cdf(lights.infinite_cdf + size_t(bin) * (lights.infinite_count + 1) + skipped),
          first(int32_t(lights.finite_count + skipped)),
          count(int32_t(size)) {}

    RESTIR_HD float probability(int32_t light) const {
        const float own = cdf[light - first + 1] - cdf[light - first];
        return own > 0 ? own / (cdf[count] - cdf[0]) : 0;
    }

    RESTIR_HD LightChoice choose(float u) const {
        const int32_t light = first + StepDistribution{cdf, count}.sample_bin(mix(cdf[0], cdf[count], u));
        return probability(light) > 0 ? LightChoice{light, probability(light)} : LightChoice{};
    }
};

/// Only the sampler `tree` heeds the receiver.
RESTIR_HD InfiniteLights infinite_lights(const LightSet& lights, LightSampler sampler, const Receiver& receiver) {
    const bool heeds = sampler == LightSampler::tree && lights.infinite_count > 1;
    return {lights, 0, lights.infinite_count, heeds ? NormalBins::of(receiver.normal) : NormalBins::all_sides};
}
RESTIR_HD InfiniteLights distant_lights(const LightSet& lights) { return {lights, 0, lights.distant_count}; }
RESTIR_HD InfiniteLights sky_lights(const LightSet& lights) {
    return {lights, lights.distant_count, lights.infinite_count - lights.distant_count};
}

/// The probability of choosing among the finite lights. It follows the irradiance that each group could give, within
/// limits, since nothing is known of what hides either.
RESTIR_HD float finite_share(const LightSet& lights, const Receiver& receiver) {
    if (lights.finite_count == 0) return 0;
    if (lights.infinite_irradiance == 0) return 1;
    const float finite = ChildWeights(lights.nodes[0], LightSampler::tree, receiver).total();
    return clamp(finite / (finite + lights.infinite_irradiance), 0.3F, 0.95F);
}

/// Chooses among all lights.
RESTIR_HD LightChoice choose_light(const LightSet& lights, LightSampler sampler, const Receiver& receiver, Vec2 u) {
    if (lights.count() == 0) return {};
    const float share = finite_share(lights, receiver);
    const bool finite = u.x < share;
    const LightChoice choice =
        finite ? choose_finite_light(lights, sampler, receiver, {share == 1 ? u.x : rescale(u.x, 0, share), u.y})
               : infinite_lights(lights, sampler, receiver).choose(rescale(u.x, share, 1 - share));
    return {choice.light, choice.probability * (finite ? share : 1 - share)};
}

/// The probability with which `choose_light` returns `light`.
RESTIR_HD float light_probability(const LightSet& lights, LightSampler sampler, const Receiver& receiver,
                                  int32_t light) {
    const float share = finite_share(lights, receiver);
    if (uint32_t(light) >= lights.finite_count)
        return (1 - share) * infinite_lights(lights, sampler, receiver).probability(light);
    return share * finite_light_probability(lights, sampler, receiver, light);
}

}  // namespace restir
