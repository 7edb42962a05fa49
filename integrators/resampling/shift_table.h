// The first half of the queued schedule: every shift of a step is made into a table, which a merge then only reads.
//
// Each shift goes through a queue to a thread of its own. A domain may add:
//
//     bool is_quick(const Sample&, Place from, Place to)      such shifts skip the queue, and share their context:
//     QuickContext, quick_context(…)                          as `Context` and `context`
//     Shifted<Sample> quick_shift(const Sample&, Place from, const QuickContext&, Occlusion, Ray& shadow)
//                                                             it holds if `shadow` is clear in this frame
//     void count_shadow(Place to, bool occluded)
//     bool keeps_samples(bool across_frames) const            on the host: shifts return the very sample that they got
//     ShiftWalk                                               a shift as a walk, with `ray()` and `result()`:
//     ShiftWalk begin_shift(const SceneView& to, const Sample&, Place from, Place to, Occlusion)
//     bool advance_shift(const SceneView& to, ShiftWalk&, const Hit&, Rays&)
//     bool is_walked(const Sample&), and on the host has_unwalked()      the other samples go through `shift`
//     SceneView scenes[2]                                     now, and in the previous frame
#pragma once

#include "integrators/resampling/step.h"

namespace restir {

template <class Domain>
concept HasQuickShifts = requires { typename Domain::QuickContext; };

/// The context that the quick shifts to one place share, made when the first needs it.
template <class Domain>
struct SharedContext {};

template <HasQuickShifts Domain>
struct SharedContext<Domain> {
    typename Domain::QuickContext context;
    bool exists = false;
};

template <class Domain>
concept HasShiftWalks = requires { typename Domain::ShiftWalk; };

/// One shift between two inputs of a merge. Input 0 is the slot itself, and input j + 1 is its neighbour j. A
/// neighbour's sample reaches another neighbour by way of the slot.
struct ShiftTask {
    uint32_t item;
    uint16_t source, target;
};

RESTIR_HD size_t shifts_per_item(Normalization normalization, int neighbors, bool reciprocal) {
    return size_t(neighbors) * size_t(normalization == Normalization::balance ? neighbors + 2 : reciprocal ? 1 : 2);
}

template <class Domain>
struct ShiftTable {
    using Sample = typename Domain::Sample;

    ReuseStep<Domain> step;
    ShiftValue* values;
    Sample* moved;       ///< each neighbour's sample as it is here; null if shifts keep them as they are
    StoredRay* shadows;  ///< for each value of a quick shift

    /// A pair of reciprocal neighbours needs each of its shifts twice, and makes it once.
    RESTIR_HD bool shares_pairs() const { return step.lists.reciprocal; }

    RESTIR_HD ShiftValue& value(ShiftTask task) const {
        const auto& lists = step.lists;
        if (task.target == 0) return values[lists.index(task.item, task.source - 1)];
        if (task.source == 0 && shares_pairs())
            return values[lists.index(lists.item_of(lists.at(task.item, task.target - 1)), task.target - 1)];
        return values[lists.index(task.item, lists.most * (task.source + 1) + task.target - 1)];
    }

    RESTIR_HD Place place(uint32_t item, int input) const {
        return input == 0 ? Place{step.slot(item)} : step.lists.at(item, input - 1);
    }

    /// An input's sample, once it is here.
    RESTIR_HD const Sample& arrived(uint32_t item, int input) const {
        if (input > 0 && moved != nullptr) return moved[step.lists.index(item, input - 1)];
        return step.stored(place(item, input)).sample;
    }

    RESTIR_HD Place from(ShiftTask task) const { return place(task.item, task.target == 0 ? task.source : 0); }
    RESTIR_HD Place to(ShiftTask task) const { return place(task.item, task.target); }
    RESTIR_HD const Sample& sample(ShiftTask task) const {
        return task.target == 0 ? step.stored(from(task)).sample : arrived(task.item, task.source);
    }

    RESTIR_HD void write(ShiftTask task, const Shifted<Sample>& shifted) const {
        value(task) = shifted.value();
        if (task.target == 0 && moved != nullptr && !is_black(shifted.contribution))
            moved[step.lists.index(task.item, task.source - 1)] = shifted.sample;
    }
};

/// The shifts that one item needs. Samples that do not exist are skipped.
template <class Domain>
struct ItemShifts {
    const ShiftTable<Domain>& table;
    uint32_t item;
    bool onward;  ///< the second stage of the balance heuristic: from neighbour to neighbour

    /// Calls `visit(target, place)` for each input that shifts lead to.
    template <class Visit>
    RESTIR_HD void for_each_target(const Visit& visit) const {
        const auto& lists = table.step.lists;
        const int targets = table.shares_pairs() && !onward ? 0 : lists.most;
        for (int target = onward ? 1 : 0; target <= targets; ++target) {
            const Place to = table.place(item, target);
            if (to.exists() && (target == 0 || lists.receives(target - 1))) visit(target, to);
        }
    }

    template <class Visit>
    RESTIR_HD void for_each_task(int target, const Visit& visit) const {
        const bool of_neighbors = onward || target == 0;
        for (int source = of_neighbors ? 1 : 0; source <= (of_neighbors ? table.step.lists.most : 0); ++source) {
            const ShiftTask task{item, uint16_t(source), uint16_t(target)};
            if (is_needed(task)) visit(task);
        }
    }

private:
    RESTIR_HD bool is_needed(ShiftTask task) const {
        const Place source = table.place(task.item, task.source);
        if (task.source == task.target || !source.exists() || table.step.stored(source).empty()) return false;
        if (task.source > 0 && !table.step.lists.gives(task.source - 1)) return false;
        return !onward || !is_black(table.value({task.item, task.source, 0}).contribution);
    }
};

/// Makes the quick shifts, all but their shadow rays, and queues the others.
template <class Domain>
struct PairPass {
    ShiftTable<Domain> table;
    Queue<ShiftTask> tasks[3];  ///< into this frame, into the previous one, and those that are not walked
    bool onward;

    RESTIR_HD void operator()(uint32_t item) const {
        if constexpr (HasQuickShifts<Domain>) {
            const auto& lists = table.step.lists;
            const auto count = int(shifts_per_item(table.step.settings.normalization, lists.most, lists.reciprocal));
            for (int k = 0; k < count; ++k) table.shadows[lists.index(item, k)] = {};
        }
        const ItemShifts<Domain> shifts{table, item, onward};
        shifts.for_each_target([&](int target, Place to) {
            [[maybe_unused]] typename Domain::Storage storage;
            [[maybe_unused]] SharedContext<Domain> shared;
            shifts.for_each_task(target, [&](ShiftTask task) { start(task, to, shared, storage); });
        });
    }

private:
    RESTIR_HD void start(ShiftTask task, Place to, [[maybe_unused]] SharedContext<Domain>& shared,
                         [[maybe_unused]] typename Domain::Storage& storage) const {
        [[maybe_unused]] const Domain& domain = table.step.domain;
        int queue = to.is_previous() ? 1 : 0;
        if constexpr (HasShiftWalks<Domain>) queue = domain.is_walked(table.sample(task)) ? queue : 2;
        if constexpr (HasQuickShifts<Domain>) {
            const Place from = table.from(task);
            if (domain.is_quick(table.sample(task), from, to)) {
                if (!shared.exists) shared.context = domain.quick_context(to, storage);
                shared.exists = true;
                StoredRay shadow{};
                table.write(task, domain.quick_shift(table.sample(task), from, shared.context,
                                                     table.step.settings.target_occlusion, shadow));
                table.shadows[&table.value(task) - table.values] = shadow;
                return;
            }
        }
        tasks[queue].add(task);
    }
};

/// The shadow rays of the quick shifts.
template <class Domain>
struct ShadowPass {
    SceneView scene;
    const StoredRay* shadows;
    ShiftTable<Domain> table;

    RESTIR_HD void shadowed(uint32_t index, bool blocked) const {
        if (blocked) table.values[index] = {};
        const auto& lists = table.step.lists;
        const auto k = int(index / lists.items);
        table.step.domain.count_shadow(table.place(index % lists.items, k < lists.most ? 0 : k % lists.most + 1),
                                       blocked);
    }
};

template <class Domain>
struct ShiftPass {
    ShiftTable<Domain> table;
    const ShiftTask* tasks;

    template <class Rays>
    RESTIR_HD void operator()(uint32_t index, Rays& rays) const {
        const ShiftTask task = tasks[index];
        table.write(task, table.step.shift_to(table.sample(task), table.from(task), table.to(task),
                                              table.step.settings.target_occlusion, rays));
    }
};

/// ShiftPass for shifts that trace whole paths.
template <class Domain>
struct ShiftWalkPass {
    SceneView scene;
    ShiftTable<Domain> table;
    const ShiftTask* tasks;

    struct State {
        typename Domain::ShiftWalk walk;
        ShiftTask task;

        RESTIR_HD const Ray& ray() const { return walk.ray(); }
    };

    RESTIR_HD State begin(uint32_t index) const {
        const ShiftTask task = tasks[index];
        return {table.step.domain.begin_shift(scene, table.sample(task), table.from(task), table.to(task),
                                              table.step.settings.target_occlusion),
                task};
    }

    template <class Rays>
    RESTIR_HD bool advance(State& state, const Hit& hit, Rays& rays) const {
        if (table.step.domain.advance_shift(scene, state.walk, hit, rays)) return true;
        table.write(state.task, state.walk.result());
        return false;
    }
};

}  // namespace restir
