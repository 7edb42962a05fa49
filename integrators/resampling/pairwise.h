// Pairwise MIS (Bitterli 2022; Lin et al. 2022, section 5.6). With one neighbour it is the balance heuristic.
#pragma once

#include "integrators/resampling/reservoir.h"

namespace restir {

/// How a slot's integral is estimated from what a merge has seen.
enum class Shading : uint8_t {
    sample,           ///< F · W of the kept sample
    vector,           ///< Σ m · F · W · J over all inputs, which has less colour noise (Lin, Kettunen and Wyman 2026)
    control_variate,  ///< each neighbour's estimate, plus an estimate of the difference to it (Shi et al. 2026)
};

/// The weights of the pairs that a slot forms with its neighbours.
struct PairWeights {
    float own, others;  ///< the slot's confidence, and the sum of the neighbours'
    bool defensive;     ///< the slot's own sample keeps at least its share of the confidence

    /// The part of all weight that a pair, or the defence, divides.
    RESTIR_HD float share(float confidence) const { return confidence / (defensive ? others + own : others); }

    /// The neighbour's part of a pair's weight, given both targets at one point, in one measure.
    RESTIR_HD float ratio(float theirs, float ours) const {
        return theirs > 0 ? 1 / (1 + (own / others) * (ours / theirs)) : 0;
    }

    // These two add up to an estimate of the slot's integral, less `scale` times the neighbour's.

    RESTIR_HD Rgb incoming_difference(const ReservoirHead& other, const ShiftValue& incoming, Rgb scale) const {
        return (incoming.contribution * incoming.jacobian - scale * other.contribution) *
               (ratio(other.target(), incoming.target()) * other.weight);
    }

    RESTIR_HD Rgb outgoing_difference(const ReservoirHead& head, const ShiftValue& outgoing, Rgb scale) const {
        return (head.contribution - scale * outgoing.contribution * outgoing.jacobian) *
               ((1 - ratio(outgoing.target(), head.target())) * head.weight);
    }
};

/// That estimate under the pair's own balance heuristic, so that both ends of a pair agree on it.
RESTIR_HD Rgb pair_difference(const ReservoirHead& own, const ShiftValue& outgoing, const ReservoirHead& other,
                              const ShiftValue& incoming, Rgb scale) {
    const PairWeights alone{own.confidence.value(), other.confidence.value(), false};
    return alone.incoming_difference(other, incoming, scale) + alone.outgoing_difference(own, outgoing, scale);
}

/// Each neighbour is added in two halves, one for each shift between it and the slot. `scale` guesses the ratio of the
/// slot's integral to the neighbour's, and serves the control variate only.
template <class Sample>
class PairwiseMerge {
public:
    RESTIR_HD PairwiseMerge(const ReservoirHead& own, Rgb own_estimate, float others, bool defensive)
        : own_(own),
          weights_{own.confidence.value(), others, defensive},
          own_weight_(defensive ? weights_.share(weights_.own) : 0),
          controlled_(own_estimate * weights_.own) {}

    /// The neighbour's sample, shifted here.
    RESTIR_HD void add_incoming(const ReservoirHead& other, float confidence, const Shifted<Sample>& incoming,
                                Rgb estimate, Rgb scale, float u) {
        const float weight = weights_.ratio(other.target(), incoming.value().target()) * other.weight;
        selection_.offer(incoming.sample, incoming.contribution,
                         weights_.share(confidence) * weight * incoming.jacobian, other.trail, u);
        controlled_ += (scale * estimate + weights_.incoming_difference(other, incoming.value(), scale)) * confidence;
    }

    /// The slot's own sample, shifted there.
    RESTIR_HD void add_outgoing(float confidence, const ShiftValue& outgoing, Rgb scale) {
        own_weight_ += weights_.share(confidence) * (1 - weights_.ratio(outgoing.target(), own_.target()));
        controlled_ += weights_.outgoing_difference(own_, outgoing, scale) * confidence;
    }

    RESTIR_HD Reservoir<Sample> finish(const Sample& own_sample, float u) {
        selection_.offer(own_sample, own_.contribution, own_weight_ * own_.weight, own_.trail, u);
        return selection_.finish(weights_.own + weights_.others);
    }

    /// After `finish`.
    RESTIR_HD Rgb estimate(Shading shading) const {
        if (shading == Shading::control_variate) return controlled_ / (weights_.own + weights_.others);
        return shading == Shading::vector ? selection_.estimate : selection_.kept.value();
    }

private:
    ReservoirHead own_;
    PairWeights weights_;
    float own_weight_;
    Rgb controlled_;
    Selection<Sample> selection_;
};

}  // namespace restir
