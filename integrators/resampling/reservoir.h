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

/// The resampling target p̂. It is positive for every colour but black.
RESTIR_HD float target_of(Rgb contribution) { return luminance(abs(contribution)); }

/// A failed shift has a black contribution.
template <class Sample>
struct Shifted {
    Sample sample{};
    Rgb contribution{};
    float jacobian = 1;
};

/// Where a sample has been. No estimate depends on it, unless visibility is reused.
struct Trail {
    static constexpr uint8_t untested = 255;
    enum Reuse : uint8_t { temporal = 1, spatial = 2 };

    uint8_t source = 0;      ///< the domain's code for what drew it
    uint8_t reuse = 0;       ///< how it came here in this frame
    uint8_t age = untested;  ///< frames since a shadow ray found it visible
    uint8_t distance = 0;    ///< pixels that it has travelled since
};

template <class Sample>
struct alignas(16) Reservoir {
    Sample sample{};
    float weight = 0;    ///< the unbiased contribution weight W; 0 if it is empty
    Rgb contribution{};  ///< F(sample)
    /// Steers the MIS weights. It may depend on geometry and on the length of the history, never on samples.
    /// It is 0 where a slot takes no part in reuse.
    float confidence = 0;
    Rgb estimate{};  ///< of the slot's integral, from every sample that the last resampling saw
    Trail trail;

    RESTIR_HD bool empty() const { return weight == 0; }
    RESTIR_HD float target() const { return target_of(contribution); }

    RESTIR_HD void discard() {
        weight = 0;
        contribution = estimate = {};
    }
};

/// Keeps one of a stream of candidates, in proportion to their weights.
template <class Sample>
struct Selection {
    Reservoir<Sample> kept;
    float weight_sum = 0;

    /// `weight` is m · W · J, which lacks only the target. Returns whether the candidate is now the kept one.
    RESTIR_HD bool offer(const Sample& sample, Rgb contribution, float weight, Trail trail, float u) {
        const float resampling_weight = target_of(contribution) * weight;
        if (resampling_weight == 0) return false;
        kept.estimate += contribution * weight;
        weight_sum += resampling_weight;
        if (u * weight_sum >= resampling_weight) return false;
        kept.sample = sample;
        kept.contribution = contribution;
        kept.trail = trail;
        return true;
    }

    RESTIR_HD Reservoir<Sample> finish(float confidence) {
        kept.weight = weight_sum == 0 ? 0 : weight_sum / kept.target();
        kept.confidence = confidence;
        return kept;
    }
};

}  // namespace restir
