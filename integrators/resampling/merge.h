// Merging each slot's reservoir with those of its neighbours, for any domain.
#pragma once

#include "integrators/resampling/shift_table.h"
#include "integrators/resampling/sweep_pass.h"
#include "integrators/resampling/winner.h"

namespace restir {

/// Gives a merge its shifts by making them. With `Apart` it is smaller and slower.
template <class Domain, class Rays, bool Apart>
struct DirectShifts {
    using Pick = typename Domain::Sample;

    const ReuseStep<Domain>& step;
    Place here;
    const typename Domain::Context* context;  ///< of `here`, unless `Apart`
    Rays& rays;

    RESTIR_HD Pick own() const { return step.stored(here).sample; }
    RESTIR_HD Pick sample(const Pick& pick) const { return pick; }

    RESTIR_HD Shifted<Pick> incoming(int /*neighbor*/, Place there) const {
        const Pick& sample = step.stored(there).sample;
        if constexpr (Apart) return step.shift_apart(sample, there, here, rays);
        return step.domain.shift(sample, there, *context, step.settings.target_occlusion, rays);
    }

    RESTIR_HD ShiftValue outgoing(const Pick& pick, int /*neighbor*/, Place there) const {
        if constexpr (Apart) return step.shift_apart(pick, here, there, rays).value();
        return step.shift_to(pick, here, there, step.settings.target_occlusion, rays).value();
    }
};

/// Gives a merge its shifts from the table. It names samples by their input, so that only the winner's is loaded.
template <class Domain>
struct TabledShifts {
    using Pick = uint16_t;

    const ShiftTable<Domain>& table;
    uint32_t item;

    RESTIR_HD Pick own() const { return 0; }
    RESTIR_HD typename Domain::Sample sample(Pick input) const { return table.arrived(item, input); }

    RESTIR_HD Shifted<Pick> incoming(int neighbor, Place /*there*/) const {
        const ShiftValue value = table.value({item, Pick(neighbor + 1), 0});
        return {Pick(neighbor + 1), value.contribution, value.jacobian};
    }

    RESTIR_HD ShiftValue outgoing(Pick input, int neighbor, Place /*there*/) const {
        return table.value({item, input, Pick(neighbor + 1)});
    }
};

/// Which merge a MergePass runs. Each is a kernel of its own, so that none pays for another's registers.
enum class Merge : uint8_t {
    pairwise,  ///< with its shifts inside, stochastic or not
    balance,   ///< likewise
    winner,    ///< likewise
    queued,    ///< either of the first two, from the table
};

template <class Domain, Merge Kind>
struct MergePass {
    using Sample = typename Domain::Sample;

    ShiftTable<Domain> table;  ///< only its step, unless `queued`
    FrameSeed seed;
    uint32_t purpose;
    const Guide *guides, *previous_guides;
    /// May be the step's current slots, unless the step reads reservoirs that it also changes.
    Slots<Sample> merged;
    SweepRow* rows;  ///< null unless sweeps follow

    template <class Rays>
    RESTIR_HD void operator()(uint32_t item, Rays& rays) const {
        const ReuseStep<Domain>& step = table.step;
        const Place here{step.slot(item)};
        const float others = step.others_confidence(item);
        if (others == 0) {
            if (merged.reservoirs != step.current.reservoirs)
                merged.set(here.slot(), step.stored(here), step.estimate(here));
            return;
        }
        RandomStream random(seed.key(step.number(here)), purpose);
        if constexpr (Kind == Merge::winner) {
            const Reservoir<Sample> result = merge_by_winner(step, item, others, random, rays);
            merged.set(here.slot(), result, result.value());
        } else if constexpr (Kind == Merge::pairwise) {
            typename Domain::Storage storage;
            const typename Domain::Context context = step.domain.context(here, storage);
            merge_pairwise(item, others, DirectShifts<Domain, Rays, false>{step, here, &context, rays}, random);
        } else if constexpr (Kind == Merge::balance) {
            merge_balanced(item, others, DirectShifts<Domain, Rays, true>{step, here, nullptr, rays}, random);
        } else if (step.settings.normalization == Normalization::balance) {
            merge_balanced(item, others, TabledShifts<Domain>{table, item}, random);
        } else {
            merge_pairwise(item, others, TabledShifts<Domain>{table, item}, random);
        }
    }

private:
    template <class Shifts>
    RESTIR_HD void store(Place here, const Shifts& shifts, const Reservoir<typename Shifts::Pick>& kept,
                         Rgb estimate) const {
        const ReservoirHead& head = kept;
        merged.set(here.slot(), {head, kept.empty() ? Sample{} : shifts.sample(kept.sample)}, estimate);
    }

    template <class Shifts>
    RESTIR_HD void merge_pairwise(uint32_t item, float others, const Shifts& shifts, RandomStream& random) const {
        using Pick = typename Shifts::Pick;
        const ReuseStep<Domain>& step = table.step;
        const MergeSettings& settings = step.settings;
        const auto& lists = step.lists;
        const Place here{step.slot(item)};
        const ReservoirHead own = static_cast<const ReservoirHead&>(step.stored(here));
        const bool controls = settings.shading == Shading::control_variate;
        const float fading = controls && step.crosses_frames() ? step.domain.fading(here.slot()) : 1;
        const bool discounts = settings.discount && step.kind != ReuseKind::temporal;
        float discounted = own.confidence.value();

        PairwiseMerge<Pick> merge(own, step.estimate(here), others,
                                  settings.defensive && step.kind != ReuseKind::temporal);
        for (int j = 0; j < lists.most; ++j) {
            const Place there = lists.at(item, j);
            if (!there.exists()) continue;
            const ReservoirHead other = step.arriving(here, there);
            const float confidence = step.confidence(there) * lists.multiplicity(item, j);
            Rgb scale = splat(1);
            if (controls) {
                const Guide& guide = (there.is_previous() ? previous_guides : guides)[step.pixel(there)];
                scale = guides[step.pixel(here)].scale_from(guide) * fading;
            }
            Shifted<Pick> incoming;
            ShiftValue outgoing;
            if (lists.gives(j)) {
                if (!other.empty()) incoming = shifts.incoming(j, there);
                merge.add_incoming(other, confidence, incoming, controls ? step.estimate(there) : Rgb{}, scale,
                                   random.next());
            }
            if (lists.receives(j)) {
                if (!own.empty()) outgoing = shifts.outgoing(shifts.own(), j, there);
                merge.add_outgoing(confidence, outgoing, scale);
            }
            if (rows != nullptr)
                rows[here.slot()].sum += pair_difference(own, outgoing, other, incoming.value(), scale);
            if (discounts) discounted += confidence * min(agreement(other, incoming.value()), agreement(own, outgoing));
        }
        Reservoir<Pick> kept = merge.finish(shifts.own(), random.next());
        if (discounts) kept.confidence = Confidence::of(discounted);
        store(here, shifts, kept, merge.estimate(settings.shading));
    }

    /// Near 1 where a sample is worth as much after its shift as before it.
    RESTIR_HD static float agreement(const ReservoirHead& source, const ShiftValue& shifted) {
        return source.empty() ? 1 : square(square(square(min(shifted.target() / source.target(), 1.0F))));
    }

    template <class Shifts>
    RESTIR_HD void merge_balanced(uint32_t item, float others, const Shifts& shifts, RandomStream& random) const {
        using Pick = typename Shifts::Pick;
        const ReuseStep<Domain>& step = table.step;
        const Place here{step.slot(item)};
        Selection<Pick> selection;
        for (int input = 0; input <= step.lists.most; ++input) {
            const Place source = table.place(item, input);
            if (!source.exists() || step.stored(source).empty()) continue;
            const ReservoirHead& own = step.stored(here);
            const ReservoirHead head = input == 0 ? own : step.arriving(here, source);
            const Shifted<Pick> moved =
                input == 0 ? Shifted<Pick>{shifts.own(), own.contribution} : shifts.incoming(input - 1, source);
            if (is_black(moved.contribution)) continue;
            const float at_source = step.confidence(source) * head.target() / moved.jacobian;
            float sum = at_source + (input == 0 ? 0 : step.confidence(here) * target_of(moved.contribution));
            for (int j = 0; j < step.lists.most; ++j) {
                const Place there = step.lists.at(item, j);
                if (there.exists() && j + 1 != input)
                    sum += step.confidence(there) * shifts.outgoing(moved.sample, j, there).target();
            }
            selection.offer(moved.sample, moved.contribution, at_source / sum * head.weight * moved.jacobian,
                            head.trail, random.next());
        }
        const Reservoir<Pick> kept = selection.finish(step.confidence(here) + others);
        store(here, shifts, kept, step.settings.shading == Shading::vector ? selection.estimate : kept.value());
    }
};

}  // namespace restir
