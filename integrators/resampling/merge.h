// Merging each slot's reservoir with those of its neighbours, for any domain.
#pragma once

#include "integrators/resampling/neighbors.h"
#include "integrators/resampling/pairwise.h"

namespace restir {

/// How the merged sample is weighted. All but `pairwise` select by confidence, and repair the winner's weight
/// afterwards.
enum class Normalization : uint8_t {
    count,     ///< as if every input could have delivered it (biased)
    targets,   ///< by the balance heuristic over the inputs' targets (Bitterli et al. 2020)
    pairwise,  ///< pairwise MIS over the targets
    traced,    ///< as `targets`, with a shadow ray for each
};

struct MergeSettings {
    Normalization normalization;
    Occlusion target_occlusion;  ///< `counted` if targets include visibility, else `ignored`
    Shading shading;
    bool defensive;
    bool visibility_shortcut;
    bool discount;
    float history_cap;
};

/// What both schedules of a reuse step read.
template <class Domain>
struct ReuseStep {
    using Sample = typename Domain::Sample;

    Domain domain;
    ReuseKind kind;
    MergeSettings settings;
    Leaders leaders;
    NeighborLists lists;
    const Reservoir<Sample>*reservoirs, *previous_reservoirs;

    RESTIR_HD uint32_t slot(uint32_t item) const { return kind == ReuseKind::gaps ? item : leaders.pixel(item); }

    RESTIR_HD const Reservoir<Sample>& stored(Place place) const {
        return (place.is_previous() ? previous_reservoirs : reservoirs)[place.slot()];
    }

    RESTIR_HD float confidence(Place place) const {
        return place.is_previous() ? min(stored(place).confidence, settings.history_cap) : stored(place).confidence;
    }

    template <class Rays>
    RESTIR_HD Shifted<Sample> shift_to(const Sample& sample, Place from, Place to, Occlusion occlusion,
                                       Rays& rays) const {
        typename Domain::Storage storage;
        return domain.shift(sample, from, domain.context(to, storage), occlusion, rays);
    }
};

/// One shift that the queued schedule has to make.
struct ShiftTask {
    uint32_t item;
    uint16_t neighbor;
    bool outgoing;
};

/// Queues the shifts of all samples that exist.
template <class Domain>
struct PairPass {
    ReuseStep<Domain> step;
    Queue<ShiftTask> tasks;

    RESTIR_HD void operator()(uint32_t item) const {
        for (int j = 0; step.lists.at(item, j).exists(); ++j) {
            if (!step.stored(step.lists.at(item, j)).empty()) tasks.push({item, uint16_t(j), false});
            if (!step.stored({step.slot(item)}).empty()) tasks.push({item, uint16_t(j), true});
        }
    }
};

template <class Domain>
struct ShiftPass {
    ReuseStep<Domain> step;
    const ShiftTask* tasks;
    ShiftPair<typename Domain::Sample>* pairs;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        const ShiftTask task = tasks[index];
        const Place here{step.slot(task.item)};
        const Place there = step.lists.at(task.item, task.neighbor);
        const Place from = task.outgoing ? here : there;
        auto& pair = pairs[step.lists.index(task.item, task.neighbor)];
        (task.outgoing ? pair.outgoing : pair.incoming) = step.shift_to(
            step.stored(from).sample, from, task.outgoing ? there : here, step.settings.target_occlusion, rays);
    }
};

/// Which merge a MergePass runs. Each is a kernel of its own, so that none pays for another's registers.
enum class Merge : uint8_t { pairwise, pairwise_queued, winner };

template <class Domain, Merge Kind>
struct MergePass {
    using Sample = typename Domain::Sample;

    ReuseStep<Domain> step;
    FrameSeed seed;
    uint32_t purpose;
    const Guide *guides, *previous_guides;
    const ShiftPair<Sample>* pairs;  ///< the queued schedule's results
    /// May be `step.reservoirs` itself, unless the step reads reservoirs that it also changes.
    Reservoir<Sample>* merged;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t item, Rays& rays) const {
        const Place here{step.slot(item)};
        int count = 0;
        float others = 0;
        for (; step.lists.at(item, count).exists(); ++count) others += step.confidence(step.lists.at(item, count));
        if (count == 0) {
            if (merged != step.reservoirs) merged[here.slot()] = step.stored(here);
            return;
        }
        RandomStream random(seed.key(here.slot()), purpose);
        if constexpr (Kind == Merge::winner) {
            merged[here.slot()] = merge_by_winner(item, here, count, others, random, rays);
        } else {
            merged[here.slot()] = merge_pairwise(item, here, count, others, random, rays);
        }
    }

private:
    /// A neighbour's reservoir as it arrives here.
    RESTIR_HD Reservoir<Sample> neighbor(Place here, Place there) const {
        Reservoir<Sample> other = step.stored(there);
        other.confidence = step.confidence(there);
        Trail& trail = other.trail;
        trail.reuse = there.is_previous() ? Trail::temporal : trail.reuse | Trail::spatial;
        if (step.settings.target_occlusion == Occlusion::ignored && trail.age != Trail::untested) {
            const auto width = uint32_t(step.leaders.width);
            const int travelled = max(std::abs(int(here.slot() % width) - int(there.slot() % width)),
                                      std::abs(int(here.slot() / width) - int(there.slot() / width)));
            trail.distance = uint8_t(min(trail.distance + travelled, 255));
            trail.age += there.is_previous() ? 1 : 0;
        }
        return other;
    }

    template <class Rays>
    RESTIR_HD Reservoir<Sample> merge_pairwise(uint32_t item, Place here, int count, float others, RandomStream& random,
                                               Rays& rays) const {
        const MergeSettings& settings = step.settings;
        const Reservoir<Sample> own = step.stored(here);
        [[maybe_unused]] typename Domain::Storage storage;
        [[maybe_unused]] typename Domain::Context context;
        if constexpr (Kind == Merge::pairwise) context = step.domain.context(here, storage);
        PairwiseMerge<Sample> merge(own, others, settings.defensive && step.kind != ReuseKind::temporal);
        const bool discounts = settings.discount && step.kind != ReuseKind::temporal;
        float discounted = own.confidence;
        const bool controls = settings.shading == Shading::control_variate;
        const float fading = controls && step.lists.at(item, 0).is_previous() ? step.domain.fading(here.slot()) : 1;
        for (int j = 0; j < count; ++j) {
            const Place there = step.lists.at(item, j);
            const Reservoir<Sample> other = neighbor(here, there);
            ShiftPair<Sample> pair;
            if constexpr (Kind == Merge::pairwise) {
                if (!other.empty())
                    pair.incoming = step.domain.shift(other.sample, there, context, settings.target_occlusion, rays);
                if (!own.empty())
                    pair.outgoing = step.shift_to(own.sample, here, there, settings.target_occlusion, rays);
            } else {
                if (!other.empty()) pair.incoming = pairs[step.lists.index(item, j)].incoming;
                if (!own.empty()) pair.outgoing = pairs[step.lists.index(item, j)].outgoing;
            }
            Rgb scale = splat(1);
            if (controls) {
                scale = min(guides[here.slot()].albedo /
                                (there.is_previous() ? previous_guides : guides)[there.slot()].albedo,
                            splat(2)) *
                        fading;
            }
            merge.add(other, pair, scale, random.next());
            if (discounts)
                discounted += other.confidence * min(agreement(other, pair.incoming), agreement(own, pair.outgoing));
        }
        Reservoir<Sample> result = merge.finish(settings.shading, random.next());
        if (discounts) result.confidence = discounted;
        return result;
    }

    /// Near 1 where a sample is worth as much after its shift as before it.
    RESTIR_HD static float agreement(const Reservoir<Sample>& source, const Shifted<Sample>& shifted) {
        if (source.empty()) return 1;
        return square(square(square(min(target_of(shifted.contribution) * shifted.jacobian / source.target(), 1.0F))));
    }

    template <class Rays>
    RESTIR_HD Reservoir<Sample> merge_by_winner(uint32_t item, Place here, int count, float others,
                                                RandomStream& random, Rays& rays) const {
        const MergeSettings& settings = step.settings;
        const Reservoir<Sample> own = step.stored(here);
        typename Domain::Storage storage;
        const typename Domain::Context context = step.domain.context(here, storage);
        Selection<Sample> selection;
        selection.offer(own.sample, own.contribution, own.confidence * own.weight, own.trail, 0);
        int winner = -1;
        float winner_target = own.target();  // in its own domain, carried over to this one's measure
        for (int j = 0; j < count; ++j) {
            const Place there = step.lists.at(item, j);
            const Reservoir<Sample> other = neighbor(here, there);
            if (other.empty()) continue;
            const Shifted<Sample> moved =
                step.domain.shift(other.sample, there, context, settings.target_occlusion, rays);
            if (selection.offer(moved.sample, moved.contribution, other.confidence * other.weight * moved.jacobian,
                                other.trail, random.next())) {
                winner = j;
                winner_target = other.target() / moved.jacobian;
            }
        }
        Reservoir<Sample> result = selection.finish(own.confidence + others);
        if (result.empty()) return result;

        if (settings.normalization == Normalization::count) {
            result.weight /= result.confidence;
        } else {
            const bool traces =
                settings.normalization == Normalization::traced && settings.target_occlusion == Occlusion::ignored;
            float sum = 0;
            for (int j = -1; j < count && winner_target > 0; ++j) {
                const Place there = j < 0 ? here : step.lists.at(item, j);
                float target = j == winner ? winner_target : result.target();
                const bool vouched = j == winner && there.is_previous() && settings.visibility_shortcut;
                if (traces ? !vouched : j >= 0 && j != winner) {
                    const Shifted<Sample> back = step.shift_to(
                        result.sample, here, there, traces ? Occlusion::tested : settings.target_occlusion, rays);
                    target = target_of(back.contribution) * back.jacobian;
                    if (target == 0 && (j < 0 || j == winner)) winner_target = 0;
                }
                sum += step.confidence(there) * target;
            }
            result.weight *= winner_target > 0 ? winner_target / sum : 0;
        }
        result.estimate = result.contribution * result.weight;
        return result;
    }
};

}  // namespace restir
