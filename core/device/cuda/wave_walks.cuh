// The shading half of a wave's round. See wave.h.
#pragma once

#include "core/device/cuda/warp.cuh"

namespace restir {

/// A walk's state in a wave.
template <class State>
struct StateWords {
    static constexpr uint32_t count = (sizeof(State) + sizeof(uint4) - 1) / sizeof(uint4);

    __device__ static void prefetch(const Wave& wave, uint32_t walk) {
#pragma unroll
        for (uint32_t k = 0; k < count; ++k)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(wave.from.states + k * wave.capacity + walk));
    }

    __device__ static void load(State& state, const Wave& wave, uint32_t walk) {
        uint4 words[count];
#pragma unroll
        for (uint32_t k = 0; k < count; ++k) words[k] = __ldcs(wave.from.states + k * wave.capacity + walk);
        memcpy(&state, words, sizeof(State));
    }

    __device__ static void store(const State& state, const Wave& wave, uint32_t walk) {
        uint4 words[count];
        memcpy(words, &state, sizeof(State));
#pragma unroll
        for (uint32_t k = 0; k < count; ++k) __stcs(wave.to.states + k * wave.capacity + walk, words[k]);
    }
};

/// Deals a block's walks to its threads in the order of the materials that they have hit.
__device__ inline uint32_t walk_by_material(const SceneView& scene, const Wave& wave, uint32_t length) {
    __shared__ uint32_t starts[32];
    __shared__ uint16_t order[walk_block];
    const uint32_t first = blockIdx.x * walk_block;
    const uint32_t walk = first + threadIdx.x;
    if (first + walk_block > length) return walk;
    const int32_t instance = wave.points[walk].instance;
    const uint32_t key = instance < 0 ? 0 : 1 + uint32_t(scene.instances[instance].material) % 31;
    if (threadIdx.x < 32) starts[threadIdx.x] = 0;
    __syncthreads();
    const uint32_t position = atomicAdd(starts + key, 1);
    __syncthreads();
    const int lane = threadIdx.x % 32;
    uint32_t end = starts[lane];
    for (int distance = 1; distance < 32; distance *= 2) {
        const uint32_t below = __shfl_up_sync(whole_warp, end, distance);
        end += lane >= distance ? below : 0;
    }
    order[__shfl_sync(whole_warp, end - starts[lane], int(key)) + position] = uint16_t(threadIdx.x);
    __syncthreads();
    return first + order[threadIdx.x];
}

/// Takes each walk of a wave one step forward, and begins new ones in the room that is left.
template <class Pass>
__global__ void __launch_bounds__(walk_block, 1) advance_walks(const __grid_constant__ Pass pass, ThreadGrid threads,
                                                               const __grid_constant__ Wave wave, uint64_t* ray_count) {
    using State = typename Pass::State;
    const Wave::Counts counts = *wave.before;
    const uint32_t starting = std::min(wave.capacity - counts.length, threads.size() - counts.begun);
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        wave.after->begun = counts.begun + starting;
        wave.after->left = threads.size() - counts.begun - starting;
        *wave.spare = {};
    }
    const uint32_t own = blockIdx.x * walk_block + threadIdx.x;
    if (own < counts.length && wave.from.tags[own] >= Wave::awaits_shadow) StateWords<State>::prefetch(wave, own);
    const uint32_t walk = walk_by_material(pass.scene, wave, counts.length);
    const bool is_new = walk >= counts.length;
    uint32_t tag = is_new ? 0 : wave.from.tags[walk];
    bool alive = !is_new || (walk - counts.length < starting && threads.item(counts.begun + walk - counts.length, tag));
    WideRays rays;
    State state;
    if (alive && tag < Wave::awaits_shadow) {
        state = pass.begin(tag);
    } else if (alive) {
        StateWords<State>::load(state, wave, walk);
        if constexpr (ShadowWalkPass<Pass>) {
            if (wave.lit[walk]) pass.unshadow(state, rays);
        }
    }
    bool has_shadow = false;
    if (!is_new) {
        alive = false;
        if (tag != Wave::awaits_shadow) {
            alive = pass.advance(state, Hit{WavePoint(wave.points[walk]), wave.distances[walk]}, rays);
            if constexpr (ShadowWalkPass<Pass>) has_shadow = state.shadow().t_max > 0;
            rays.count += has_shadow ? 2 : 1;
        }
        tag = alive ? Wave::goes_on : Wave::awaits_shadow;
        alive |= has_shadow;
        if constexpr (ShadowWalkPass<Pass>) {
            if (!alive) pass.finish(state);
        }
    }

    uint32_t length = 0;
    const uint32_t place = take_together(alive, &wave.after->length, length);
    if (alive) {
        wave.to.tags[place] = tag;
        wave.rays[place] = {tag != Wave::awaits_shadow ? state.ray() : Ray{}};
        if constexpr (ShadowWalkPass<Pass>) wave.shadows[place] = {has_shadow ? state.shadow() : Ray{}};
        if (!is_new) StateWords<State>::store(state, wave, place);
    }
    count_rays(rays, ray_count);
}

}  // namespace restir
