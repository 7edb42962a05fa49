// How a GPU runs a pass.
#pragma once

#include "core/device/cuda/cuda_device.h"
#include "core/device/cuda/open.h"
#include "core/device/wide_bvh/traversal.h"

namespace restir {

constexpr uint32_t whole_warp = 0xffffffffU;
constexpr int item_block = 256;
/// A block of walks fills a multiprocessor, at 80 registers a thread, or at 128 for a large state.
template <class Pass>
constexpr int walk_block = LargeWalkPass<Pass> ? 512 : 768;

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
    uint32_t sum = rays.count;
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(whole_warp, sum, distance);
    if (threadIdx.x % 32 == 0 && sum > 0) atomic_add(total, sum);
}

template <class Pass>
__global__ void __launch_bounds__(item_block, 2)
    run_items(const __grid_constant__ Pass pass, ThreadGrid threads, CudaLauncher::Shared shared) {
    WideRays rays;
    const uint32_t thread = blockIdx.x * item_block + threadIdx.x;
    uint32_t index = 0;
    if (thread < threads.size() && threads.item(thread, index)) run_item(pass, index, rays);
    count_rays(rays, shared.rays);
}

__device__ inline int lanes_with(bool condition) { return __popc(__ballot_sync(whole_warp, condition)); }

/// One thread of a walk pass. It takes one walk after another.
template <class Pass>
struct Lane {
    const Pass& pass;
    typename Pass::State state{};
    WideRays rays;
    Traversal traversal{};
    bool alive = false;
    bool goes_on = false;    ///< the walk has a next ray
    bool in_shadow = false;  ///< the traversal is of its shadow ray, which comes first
    bool lit = false;

    __device__ explicit Lane(const Pass& walks) : pass(walks) {}

    __device__ Ray current_ray() const {
        if constexpr (ShadowWalkPass<Pass>) {
            if (in_shadow) return state.shadow();
        }
        return state.ray();
    }

    /// Starts walks in the warp's idle lanes. Returns whether any are left.
    __device__ bool refill(const ThreadGrid& threads, uint32_t* next_item) {
        const uint32_t idle = __ballot_sync(whole_warp, !alive);
        if (idle == 0) return true;
        const uint32_t lane = threadIdx.x % 32;
        const uint32_t first = __shfl_sync(whole_warp, lane == 0 ? atomicAdd(next_item, __popc(idle)) : 0, 0);
        const uint32_t thread = first + rank(idle, int(lane));
        uint32_t index = 0;
        if (!alive && thread < threads.size() && threads.item(thread, index)) {
            state = pass.begin(index);
            traversal.start(0, state.ray().t_max);
            alive = goes_on = true;
        }
        return first + __popc(idle) < threads.size();
    }

    /// Traverses until few of the warp's rays are unfinished. Those resume beside the next ones.
    __device__ void traverse(TraversalStack& stack) {
        const SceneView& scene = pass.scene;
        const int may_remain = lanes_with(alive) / 8;
        PreparedRay ray(current_ray());
        do {
            if (traversal.wants_node()) traversal.visit_node(scene.bvh.flat, ray, stack);
            // Triangle tests wait until enough lanes want one.
            for (int waiting = lanes_with(traversal.wants_primitive());
                 waiting > 0 && 2 * waiting >= lanes_with(traversal.wants_node());
                 waiting = lanes_with(traversal.wants_primitive())) {
                if (traversal.wants_primitive())
                    traversal.visit_primitive(scene, ray, in_shadow ? solid_surfaces : all_surfaces);
                if (in_shadow && traversal.hit.point.exists()) traversal.stop();
            }
            if (in_shadow && traversal.done()) {
                lit = !traversal.hit.point.exists();
                in_shadow = false;
                if (goes_on) traversal.start(0, state.ray().t_max);
                ray = PreparedRay(state.ray());
            }
        } while (lanes_with(!traversal.done()) > may_remain);
    }

    __device__ void shade() {
        if constexpr (ShadowWalkPass<Pass>) {
            const Hit clear{{}, state.shadow().t_max};
            if (lit && !with_placed(pass.scene, state.shadow(), clear, solid_surfaces, true).point.exists())
                pass.unshadow(state, rays);
            lit = false;
        }
        if (goes_on) {
            goes_on =
                pass.advance(state, with_placed(pass.scene, state.ray(), traversal.hit, all_surfaces, false), rays);
            if constexpr (ShadowWalkPass<Pass>) in_shadow = state.shadow().t_max > 0;
            rays.count += in_shadow ? 2 : 1;
        }
        alive = goes_on || in_shadow;
        if (alive) {
            traversal.start(0, current_ray().t_max);
        } else if constexpr (ShadowWalkPass<Pass>) {
            pass.finish(state);
        }
    }
};

template <class Pass>
__global__ void __launch_bounds__(walk_block<Pass>, 1)
    run_walks(const __grid_constant__ Pass pass, ThreadGrid threads, CudaLauncher::Shared shared) {
    Lane<Pass> lane(pass);
    TraversalStack stack;
    for (bool more = true;;) {
        more = more && lane.refill(threads, shared.next_item);
        lane.traverse(stack);
        // Shading is far larger than the instruction cache. Warps that enter it together share each fetch.
        if (__syncthreads_or(lane.alive || more) == 0) break;
        if (lane.alive && lane.traversal.done()) lane.shade();
    }
    count_rays(lane.rays, shared.rays);
}

template <auto Kernel>
inline const void* const listed_kernel = cuda_kernels().emplace_back(reinterpret_cast<const void*>(Kernel));

template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass) {
    auto& cuda = static_cast<CudaLauncher&>(device);
    ThreadGrid threads(grid);
    CudaLauncher::Shared shared = cuda.begin_pass(name, WalkPass<Pass>);
    void* arguments[] = {const_cast<Pass*>(&pass), &threads, &shared};
    if constexpr (WalkPass<Pass>) {
        const uint32_t blocks = (threads.count + walk_block<Pass> - 1) / walk_block<Pass>;
        cudaLaunchKernel(listed_kernel<run_walks<Pass>>, std::min(blocks, uint32_t(cuda.multiprocessors())),
                         walk_block<Pass>, arguments);
    } else {
        cudaLaunchKernel(listed_kernel<run_items<Pass>>, (threads.count + item_block - 1) / item_block, item_block,
                         arguments);
    }
    cuda.end_pass();
}

}  // namespace restir
