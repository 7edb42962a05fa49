// Walks that stay in their threads from beginning to end. That is faster than waves for one that takes hundreds of
// light steps, since each round of a wave stores and loads the whole state, and waits for its slowest ray.
#pragma once

#include "core/device/cuda/warp.cuh"

namespace restir {

/// One thread, which takes one walk after another. It knows only the scene's flat tree.
template <ShadowWalkPass Pass>
struct ResidentWalk {
    const Pass& pass;
    typename Pass::State state{};
    Traversal<false> traversal{};
    bool alive = false;
    bool goes_on = false;    ///< the walk has a next ray
    bool in_shadow = false;  ///< the traversal is of its shadow ray, which comes first
    bool lit = false;

    /// Starts walks in the warp's idle lanes. Returns false once none are left.
    __device__ bool refill(const ThreadGrid& threads, uint32_t* begun) {
        uint32_t end = 0, index = 0;
        const uint32_t thread = take_together(!alive, begun, end);
        if (!alive && thread < threads.size() && threads.item(thread, index)) {
            state = pass.begin(index);
            alive = goes_on = true;
            start_ray();
        }
        return end < threads.size();
    }

    /// Traverses until few of the warp's rays are unfinished. Those resume beside the next ones.
    __device__ void trace(TraversalStack<false>& stack) {
        const int may_remain = lanes_with(alive) / 8;
        do {
            step_together(pass.scene, traversal, stack);
            if (in_shadow && traversal.done()) {
                lit = !traversal.hit.point.exists();
                in_shadow = false;
                if (goes_on) start_ray();
            }
        } while (lanes_with(!traversal.done()) > may_remain);
    }

    __device__ void shade(WideRays& rays) {
        if (lit) pass.unshadow(state, rays);
        lit = false;
        if (goes_on) {
            goes_on = pass.advance(state, traversal.hit, rays);
            in_shadow = state.shadow().t_max > 0;
            rays.count += in_shadow ? 2 : 1;
        }
        alive = goes_on || in_shadow;
        if (alive) return start_ray();
        pass.finish(state);
    }

    __device__ void start_ray() {
        traversal = {in_shadow ? Ray(state.shadow()) : Ray(state.ray()), in_shadow ? solid_surfaces : all_surfaces,
                     in_shadow};
    }
};

template <class Pass>
__global__ void __launch_bounds__(walk_block, 1)
    run_resident_walks(const __grid_constant__ Pass pass, ThreadGrid threads, uint32_t* begun, uint64_t* ray_count) {
    ResidentWalk<Pass> walk{pass};
    TraversalStack<false> stack;
    WideRays rays;
    for (bool more = true;;) {
        more = more && walk.refill(threads, begun);
        walk.trace(stack);
        if (__syncthreads_or(walk.alive || more) == 0) break;
        if (walk.alive && walk.traversal.done()) walk.shade(rays);
    }
    count_rays(rays, ray_count);
}

}  // namespace restir
