// What a pass is. Either device runs the same function object, in one of four forms:
//
//     void operator()(uint32_t index) const                   no rays
//     void operator()(uint32_t index, Rays& rays) const       rays.closest(scene, ray, mask), rays.occluded(scene, ray)
//     a walk: State begin(uint32_t index) const, with the next ray in state.ray(), and
//             bool advance(State&, const Hit&, Rays&) const, which returns false when the walk is over
//     a list of `shadows` that another pass has left, and void shadowed(uint32_t index, bool blocked) const, which the
//             device calls for each whose t_max is positive
//
// The device traces a walk's rays through the pass's `scene` itself. So the CPU can send them in
// packets, and a GPU can trace in a kernel apart. `begin` may be called twice for an item. `advance` may also leave a
// shadow ray in state.shadow(), with t_max = 0 for none. If no solid surface blocks it, the device calls
// unshadow(State&, Rays&) before the next `advance`. After the last of those it calls finish(State&). One of light
// steps may also tell, by repeats() on the host, how many paths each walk traces in turn. The order of work items is
// not defined.
#pragma once

#include <cstring>

#include "core/device/cpu/staging.h"
#include "core/scene/ray.h"

namespace restir {

template <class Pass>
concept WalkPass = requires { typename Pass::State; };

template <class Pass>
concept ShadowWalkPass = requires(typename Pass::State state) { state.shadow(); };

template <class Pass>
concept ShadowListPass = requires(Pass pass) { pass.shadowed(0U, false); };

template <class Pass, class Rays>
RESTIR_HD void run_item(const Pass& pass, uint32_t index, Rays& rays) {
    if constexpr (requires { pass(index); }) {
        pass(index);
    } else {
        pass(index, rays);
    }
}

/// The work items of a pass: y · width + x. Neighbours in a grid run together.
struct Grid {
    uint32_t width = 0, height = 1;
    /// If not null, the grid is one row, and only this many of its items exist. It is read on the device.
    const uint64_t* length = nullptr;
    uint32_t items_per_entry = 1;  ///< multiplies `length`
};

/// Work that one pass leaves for another. Nothing may depend on the order of the items.
template <class T>
struct Queue {
    T* items;
    uint64_t* length;
    uint32_t capacity;

    /// Returns the item's position. The pass that fills the queue must know that all items fit.
    RESTIR_HD uint32_t push(const T& item) const {
        const auto position = uint32_t(atomic_add(length, 1));
        items[position] = item;
        return position;
    }
    /// Cheaper, if the position is of no interest.
    RESTIR_HD void add(const T& item) const {
#ifdef __CUDA_ARCH__
        push(item);
#else
        static_assert(sizeof(T) <= largest_staged_item);
        std::memcpy(stage_item(items, length, sizeof(T)), &item, sizeof(T));
#endif
    }
    Grid grid(uint32_t items_per_entry = 1) const { return {capacity * items_per_entry, 1, length, items_per_entry}; }
};

}  // namespace restir
