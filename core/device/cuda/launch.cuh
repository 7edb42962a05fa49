// How a GPU runs a pass.
#pragma once

#include "core/device/cuda/cuda_device.h"
#include "core/device/cuda/open.h"
#include "core/device/wide_bvh/traversal.h"

namespace restir {

constexpr uint32_t whole_warp = 0xffffffffU;
constexpr int item_block = 256;
/// It fills a multiprocessor. Shading is larger than the instruction cache, and warps that start together share each
/// fetch.
constexpr int walk_block = 512;

/// Threads are numbered so that a warp covers 8 × 4 pixels, and four warps 16 × 8.
struct ThreadGrid {
    Grid grid;
    uint32_t columns, count;

    explicit ThreadGrid(Grid items)
        : grid(items),
          columns((items.width + 15) / 16),
          count(items.height == 1 ? items.width : columns * ((items.height + 7) / 8) * 128) {}

    __device__ uint32_t size() const {
        return grid.length != nullptr ? uint32_t(*grid.length) * grid.items_per_entry : count;
    }

    /// False for the threads that pad the edges.
    __device__ bool item(uint32_t thread, uint32_t& index) const {
        index = thread;
        if (grid.height == 1) return true;
        const uint32_t block = thread / 128;
        const uint32_t x = block % columns * 16 + (thread & 7) + (thread >> 2 & 8);
        const uint32_t y = block / columns * 8 + (thread >> 3 & 3) + (thread >> 4 & 4);
        index = y * grid.width + x;
        return x < grid.width && y < grid.height;
    }
};

__device__ inline void count_rays(const WideRays& rays, uint64_t* total) {
    const uint32_t sum = __reduce_add_sync(whole_warp, rays.count);
    if (threadIdx.x % 32 == 0 && sum > 0) atomic_add(total, sum);
}

template <class Pass>
__global__ void __launch_bounds__(item_block, 2)
    run_items(const __grid_constant__ Pass pass, ThreadGrid threads, uint64_t* ray_count) {
    WideRays rays;
    const uint32_t thread = blockIdx.x * item_block + threadIdx.x;
    uint32_t index = 0;
    if (thread < threads.size() && threads.item(thread, index)) run_item(pass, index, rays);
    count_rays(rays, ray_count);
}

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

    const uint32_t staying = __ballot_sync(whole_warp, alive);
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t first = lane == 0 && staying != 0 ? atomicAdd(&wave.after->length, __popc(staying)) : 0;
    const uint32_t place = __shfl_sync(whole_warp, first, 0) + rank(staying, int(lane));
    if (alive) {
        wave.to.tags[place] = tag;
        wave.rays[place] = {tag != Wave::awaits_shadow ? state.ray() : Ray{}};
        if constexpr (ShadowWalkPass<Pass>) wave.shadows[place] = {has_shadow ? state.shadow() : Ray{}};
        if (!is_new) StateWords<State>::store(state, wave, place);
    }
    count_rays(rays, ray_count);
}

template <class Pass>
__global__ void report_shadows(const __grid_constant__ Pass pass, uint32_t count, const bool* lit,
                               uint64_t* ray_count) {
    WideRays rays;
    const uint32_t index = blockIdx.x * item_block + threadIdx.x;
    if (index < count && pass.shadows[index].t_max > 0) {
        rays.count = 1;
        pass.shadowed(index, !lit[index]);
    }
    count_rays(rays, ray_count);
}

template <auto Kernel>
inline const void* const listed_kernel = cuda_kernels().emplace_back(reinterpret_cast<const void*>(Kernel));

template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass) {
    auto& cuda = static_cast<CudaLauncher&>(device);
    ThreadGrid threads(grid);
    uint64_t* ray_count = cuda.begin_pass(name);
    if constexpr (WalkPass<Pass>) {
        const WaveShape shape{threads.count, StateWords<typename Pass::State>::count, ShadowWalkPass<Pass>};
        cuda.waves().run(pass.scene, shape, [&](Wave wave, uint32_t bound) {
            void* arguments[] = {const_cast<Pass*>(&pass), &threads, &wave, &ray_count};
            cudaLaunchKernel(listed_kernel<advance_walks<Pass>>, (bound + walk_block - 1) / walk_block, walk_block,
                             arguments);
        });
    } else if constexpr (ShadowListPass<Pass>) {
        uint32_t count = grid.width * grid.height;
        const bool* lit = cuda.waves().trace_shadows(pass.scene, pass.shadows, count);
        void* arguments[] = {const_cast<Pass*>(&pass), &count, &lit, &ray_count};
        cudaLaunchKernel(listed_kernel<report_shadows<Pass>>, (count + item_block - 1) / item_block, item_block,
                         arguments);
    } else {
        void* arguments[] = {const_cast<Pass*>(&pass), &threads, &ray_count};
        cudaLaunchKernel(listed_kernel<run_items<Pass>>, (threads.count + item_block - 1) / item_block, item_block,
                         arguments);
    }
    cuda.end_pass();
}

}  // namespace restir
