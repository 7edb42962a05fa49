// The merge of Bitterli et al. 2020: select by confidence, then repair the winner's weight.
#pragma once

#include "integrators/resampling/step.h"

namespace restir {

template <class Domain, class Rays>
RESTIR_HD Reservoir<typename Domain::Sample> merge_by_winner(const ReuseStep<Domain>& step, uint32_t item, float others,
                                                             RandomStream& random, Rays& rays) {
    using Sample = typename Domain::Sample;
    const MergeSettings& settings = step.settings;
    const Place here{step.slot(item)};
    const Reservoir<Sample> own = step.stored(here);
    const float total = own.confidence.value() + others;
    typename Domain::Storage storage;
    const typename Domain::Context context = step.domain.context(here, storage);
    Selection<Sample> selection;
    selection.offer(own.sample, own.contribution, own.confidence.value() * own.weight, own.trail, 0);
    int winner = -1;
    float winner_target = own.target();  // in its own domain, carried over to this one's measure
    for (int j = 0; j < step.lists.most; ++j) {
        const Place there = step.lists.at(item, j);
        if (!there.exists() || step.stored(there).empty()) continue;
        const ReservoirHead other = step.arriving(here, there);
        const Shifted<Sample> moved =
            step.domain.shift(step.stored(there).sample, there, context, settings.target_occlusion, rays);
        if (selection.offer(moved.sample, moved.contribution, step.confidence(there) * other.weight * moved.jacobian,
                            other.trail, random.next())) {
            winner = j;
            winner_target = other.target() / moved.jacobian;
        }
    }
    Reservoir<Sample> result = selection.finish(total);
    if (result.empty()) return result;
    if (settings.normalization == Normalization::count) {
        result.weight /= total;
        return result;
    }

    const bool traces =
        settings.normalization == Normalization::traced && settings.target_occlusion == Occlusion::ignored;
    float sum = 0;
    for (int j = -1; j < step.lists.most && winner_target > 0; ++j) {
        const Place there = j < 0 ? here : step.lists.at(item, j);
        if (!there.exists()) continue;
        float target = j == winner ? winner_target : result.target();
        const bool vouched = j == winner && there.is_previous() && settings.visibility_shortcut;
        if (traces ? !vouched : j >= 0 && j != winner) {
            const Occlusion occlusion = traces ? Occlusion::tested : settings.target_occlusion;
            target = step.shift_to(result.sample, here, there, occlusion, rays).value().target();
            if (target == 0 && (j < 0 || j == winner)) winner_target = 0;
        }
        sum += step.confidence(there) * target;
    }
    result.weight *= winner_target > 0 ? winner_target / sum : 0;
    return result;
}

}  // namespace restir
