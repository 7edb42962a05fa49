// How a GPU runs a pass.
#pragma once

#include "core/device/cuda/cuda_device.h"
#include "core/device/cuda/open.h"
#include "core/device/wide_bvh/traversal.h"

namespace restir {

constexpr uint32_t whole_warp = 0xffffffffU;
constexpr int block_size = 128;

inline int tune(const char* name, int fallback) {
    const char* v = getenv(name);
    return v ? atoi(v) : fallback;
}

/// Threads are numbered so that a warp covers 8 × 4 pixels, and a block 16 × 8.
struct ThreadGrid {
    Grid grid;
    uint32_t columns, count;

    explicit ThreadGrid(Grid items)
        : grid(items),
          columns((items.width + 15) / 16),
          count(items.height == 1 ? items.width : columns * ((items.height + 7) / 8) * block_size) {}

    __device__ uint32_t size() const {
        return grid.length != nullptr ? uint32_t(*grid.length) * grid.items_per_entry : count;
    }

    /// False for the threads that pad the edges.
    __device__ bool item(uint32_t thread, uint32_t& index) const {
        index = thread;
        if (grid.height == 1) return true;
        const uint32_t block = thread / block_size;
        const uint32_t x = block % columns * 16 + (thread & 7) + (thread >> 2 & 8);
        const uint32_t y = block / columns * 8 + (thread >> 3 & 3) + (thread >> 4 & 4);
        index = y * grid.width + x;
        return x < grid.width && y < grid.height;
    }
};

__device__ inline void count_rays(const WideRays& rays, uint64_t* total) {
    uint32_t sum = rays.count;
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(whole_warp, sum, distance);
    if (threadIdx.x % 32 == 0 && sum > 0) atomic_add(total, sum);
}

template <class Pass, int Blocks>
__global__ void __launch_bounds__(block_size, Blocks)
    run_items(const __grid_constant__ Pass pass, ThreadGrid threads, CudaLauncher::Shared shared) {
    WideRays rays;
    const uint32_t thread = blockIdx.x * block_size + threadIdx.x;
    uint32_t index = 0;
    if (thread < threads.size() && threads.item(thread, index)) run_item(pass, index, rays);
    count_rays(rays, shared.rays);
}

__device__ inline int lanes_with(bool condition) { return __popc(__ballot_sync(whole_warp, condition)); }

/// Each lane takes one walk after another. A warp traverses until few of its rays are unfinished, shades the others,
/// and resumes those few beside the new ones.
template <class Pass, int Blocks>
__global__ void __launch_bounds__(block_size, Blocks)
    run_walks(const __grid_constant__ Pass pass, ThreadGrid threads, CudaLauncher::Shared shared, int stragglers,
              int quorum, int refill) {
    const SceneView& scene = pass.scene;
    const uint32_t size = threads.size();
    const uint32_t lane = threadIdx.x % 32;
    typename Pass::State state{};
    WideRays rays;
    TraversalStack stack;
    Traversal traversal{};
    bool alive = false;
    for (bool more = true;;) {
        const uint32_t idle = __ballot_sync(whole_warp, !alive);
        if (more && __popc(idle) >= refill) {
            uint32_t first = lane == 0 ? atomicAdd(shared.next_item, __popc(idle)) : 0;
            first = __shfl_sync(whole_warp, first, 0);
            more = first + __popc(idle) < size;
            const uint32_t thread = first + rank(idle, int(lane));
            uint32_t index = 0;
            if (!alive && thread < size && threads.item(thread, index)) {
                state = pass.begin(index);
                traversal.start(0, state.ray().t_max);
                alive = true;
            }
        }
        const int living = lanes_with(alive);
        if (living == 0 && !more) break;

        const PreparedRay ray(state.ray());
        const int may_remain = living * stragglers / 32;
        for (;;) {
            if (traversal.wants_node()) traversal.visit_node(scene.bvh.flat, ray, stack);
            int at_nodes = lanes_with(traversal.wants_node());
            int at_primitives = lanes_with(traversal.wants_primitive());
            while (at_primitives > 0 && at_primitives * quorum >= at_nodes * 8) {
                if (traversal.wants_primitive()) traversal.visit_primitive(scene, ray, all_surfaces);
                at_nodes = lanes_with(traversal.wants_node());
                at_primitives = lanes_with(traversal.wants_primitive());
            }
            if (at_nodes + at_primitives <= may_remain) break;
        }

        if (alive && traversal.done()) {
            ++rays.count;
            alive = pass.advance(state, with_placed(scene, state.ray(), traversal.hit, all_surfaces, false), rays);
            if (alive) traversal.start(0, state.ray().t_max);
        }
    }
    count_rays(rays, shared.rays);
}

template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass) {
    auto& cuda = static_cast<CudaLauncher&>(device);
    const ThreadGrid threads(grid);
    const uint32_t blocks = (threads.count + block_size - 1) / block_size;
    const CudaLauncher::Shared shared = cuda.begin_pass(name, WalkPass<Pass>);
    if constexpr (WalkPass<Pass>) {
        const int b = tune("T_BLOCKS", 4);
        const auto kernel = b == 4 ? run_walks<Pass, 4> : b == 6 ? run_walks<Pass, 6> : run_walks<Pass, 8>;
        kernel<<<std::min(blocks, uint32_t(cuda.multiprocessors() * b)), block_size>>>(
            pass, threads, shared, tune("T_STRAGGLERS", 8), tune("T_QUORUM", 24), tune("T_REFILL", 1));
    } else {
        run_items<Pass, 4><<<blocks, block_size>>>(pass, threads, shared);
    }
    cuda.end_pass();
}

}  // namespace restir
