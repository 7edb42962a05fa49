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

/// The two shifts between a slot and one neighbour.
template <class Sample>
struct ShiftPair {
    Shifted<Sample> incoming;  ///< the neighbour's sample, here
    Shifted<Sample> outgoing;  ///< the slot's own sample, there
};

template <class Sample>
class PairwiseMerge {
public:
    /// `others` is the sum of the confidences of the neighbours that will be added. The defensive form gives the slot's
    /// own sample at least its share of the confidence.
    RESTIR_HD PairwiseMerge(const Reservoir<Sample>& own, float others, bool defensive)
        : own_(own),
          others_(others),
          per_confidence_(1 / (defensive ? others + own.confidence : others)),
          own_weight_(defensive ? own.confidence * per_confidence_ : 0),
          controlled_(own.estimate * own.confidence) {}

    /// `scale` guesses the ratio of this slot's integral to the neighbour's, and serves the control variate only.
    RESTIR_HD void add(const Reservoir<Sample>& other, const ShiftPair<Sample>& pair, Rgb scale, float u) {
        const auto& [incoming, outgoing] = pair;
        const float share = other.confidence * per_confidence_;
        const float at_theirs = ratio(other.target(), target_of(incoming.contribution) * incoming.jacobian);
        const float at_ours = ratio(target_of(outgoing.contribution) * outgoing.jacobian, own_.target());
        selection_.offer(incoming.sample, incoming.contribution, share * at_theirs * other.weight * incoming.jacobian,
                         other.trail, u);
        own_weight_ += share * (1 - at_ours);

        const Rgb difference =
            (own_.contribution - scale * outgoing.contribution * outgoing.jacobian) * ((1 - at_ours) * own_.weight) +
            (incoming.contribution * incoming.jacobian - scale * other.contribution) * (at_theirs * other.weight);
        controlled_ += (scale * other.estimate + difference) * other.confidence;
    }

    RESTIR_HD Reservoir<Sample> finish(Shading shading, float u) {
        selection_.offer(own_.sample, own_.contribution, own_weight_ * own_.weight, own_.trail, u);
        Reservoir<Sample> merged = selection_.finish(own_.confidence + others_);
        if (shading == Shading::sample) merged.estimate = merged.contribution * merged.weight;
        if (shading == Shading::control_variate) merged.estimate = controlled_ / merged.confidence;
        return merged;
    }

private:
    /// The neighbour's part of a pair's weight, given both targets at one point, in one measure.
    RESTIR_HD float ratio(float theirs, float ours) const {
        return theirs > 0 ? 1 / (1 + (own_.confidence / others_) * (ours / theirs)) : 0;
    }

    Reservoir<Sample> own_;
    float others_, per_confidence_, own_weight_;
    Rgb controlled_;
    Selection<Sample> selection_;
};

}  // namespace restir
