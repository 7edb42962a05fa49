// Generalized resampled importance sampling (Lin et al. 2022): what is stored, and what a domain must supply.
//
// A domain is a kernel struct with:
//
//     Sample                                 what a reservoir holds, in a measure of the domain's choosing
//     Context, Storage                       an integrand made ready to evaluate, and memory that it may point into
//     Context context(Place, Storage&)
//     Shifted<Sample> shift(const Sample&, Place from, const Context& to, Occlusion, Rays&)
//     float fading(uint32_t slot)            a guess, at most 1, at the slot's integral over what it was a frame ago
//
// A shift must be invertible, and fail in both directions or in neither. From a place to itself it is the identity.
// shift_table.h lists what a domain may add, to make the queued schedule faster, and layer_lists.h how a pixel comes to
// own several slots.
#pragma once

#include "core/math/random.h"

namespace restir {

/// A reservoir's slot, in this frame or the previous one.
struct Place {
    static constexpr uint32_t previous_bit = 0x80000000U;
    static constexpr uint32_t nowhere = 0xffffffffU;

    uint32_t bits = nowhere;

    RESTIR_HD bool exists() const { return bits != nowhere; }
    RESTIR_HD uint32_t slot() const { return bits & ~previous_bit; }
    RESTIR_HD bool is_previous() const { return (bits & previous_bit) != 0; }
};

/// How a shift treats what stands between the ends of a new connection.
enum class Occlusion : uint8_t {
    ignored,
    tested,   ///< it fails if no light passes, and is otherwise as if `ignored`
    counted,  ///< the contribution includes the transmittance
};

RESTIR_HD Rgb occluded_as(Occlusion occlusion, Rgb unshadowed, Rgb passed) {
    return occlusion == Occlusion::counted || is_black(passed) ? unshadowed * passed : unshadowed;
}

/// The resampling target p̂. It is positive for every colour but black.
RESTIR_HD float target_of(Rgb contribution) { return luminance(abs(contribution)); }

/// What a sample is worth after a shift. A failed shift has a black contribution.
struct alignas(16) ShiftValue {
    Rgb contribution{};
    float jacobian = 1;

    /// The target there, in the measure of the place that the sample left.
    RESTIR_HD float target() const { return target_of(contribution) * jacobian; }
};

template <class Sample>
struct Shifted {
    Sample sample{};
    Rgb contribution{};
    float jacobian = 1;

    RESTIR_HD ShiftValue value() const { return {contribution, jacobian}; }
};

/// Where a sample has been. No estimate depends on it, unless visibility is reused.
struct Trail {
    static constexpr int untested = 31, farthest = 63;
    enum Reuse : uint8_t { temporal = 1, spatial = 2 };

    uint16_t source : 3 = 0;      ///< the domain's code for what drew it
    uint16_t reuse : 2 = 0;       ///< how it came here in this frame
    uint16_t age : 5 = untested;  ///< frames since a shadow ray found it visible
    uint16_t distance : 6 = 0;    ///< pixels that it has travelled since
};

/// Steers the MIS weights, so 8 significant bits are enough. It may depend on geometry and on the length of the
/// history, never on samples. It is 0 where a slot takes no part in reuse.
struct Confidence {
    uint16_t bits = 0;

    RESTIR_HD static Confidence of(float value) { return {uint16_t((float_bits(value) + 0x8000U) >> 16)}; }
    RESTIR_HD float value() const { return bits_float(uint32_t(bits) << 16); }
};

/// All of a reservoir but its sample.
struct ReservoirHead {
    float weight = 0;    ///< the unbiased contribution weight W; 0 if it is empty
    Rgb contribution{};  ///< F(sample)
    Confidence confidence;
    Trail trail;

    RESTIR_HD bool empty() const { return weight == 0; }
    RESTIR_HD float target() const { return target_of(contribution); }
    RESTIR_HD Rgb value() const { return contribution * weight; }

    RESTIR_HD void discard() {
        weight = 0;
        contribution = {};
    }
};

template <class Sample>
struct alignas(16) Reservoir : ReservoirHead {
    Sample sample{};
};

/// The heads of an array of reservoirs of any type.
struct Heads {
    const ReservoirHead* first;
    uint32_t stride;  ///< in bytes

    RESTIR_HD const ReservoirHead& operator[](uint32_t slot) const {
        return *reinterpret_cast<const ReservoirHead*>(reinterpret_cast<const char*>(first) + size_t(slot) * stride);
    }
};

/// One frame's slots.
template <class Sample>
struct Slots {
    Reservoir<Sample>* reservoirs;
    Rgb* estimates;  ///< of each slot's integral, from every sample that the last resampling saw

    Heads heads() const { return {reservoirs, sizeof(Reservoir<Sample>)}; }
    /// Those from this slot on.
    Slots from(size_t slot) const {
        return {reservoirs != nullptr ? reservoirs + slot : nullptr, estimates != nullptr ? estimates + slot : nullptr};
    }

    RESTIR_HD void set(uint32_t slot, const Reservoir<Sample>& reservoir, Rgb estimate) const {
        reservoirs[slot] = reservoir;
        estimates[slot] = estimate;
    }
};

/// Keeps one of a stream of candidates, in proportion to their weights.
template <class Sample>
struct Selection {
    Reservoir<Sample> kept;
    float weight_sum = 0;
    Rgb estimate{};

    /// `weight` is m · W · J, which lacks only the target. Returns whether the candidate is now the kept one.
    RESTIR_HD bool offer(const Sample& sample, Rgb contribution, float weight, Trail trail, float u) {
        const float resampling_weight = target_of(contribution) * weight;
        if (resampling_weight == 0) return false;
        estimate += contribution * weight;
        weight_sum += resampling_weight;
        if (u * weight_sum >= resampling_weight) return false;
        kept.sample = sample;
        kept.contribution = contribution;
        kept.trail = trail;
        return true;
    }

    RESTIR_HD Reservoir<Sample> finish(float confidence) {
        kept.weight = weight_sum == 0 ? 0 : weight_sum / kept.target();
        kept.confidence = Confidence::of(confidence);
        return kept;
    }
};

}  // namespace restir
