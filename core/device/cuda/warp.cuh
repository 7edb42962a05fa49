// What the GPU's kernels share: the numbering of threads, and the things that a warp does together.
#pragma once

#include "core/device/cuda/cuda_device.h"
#include "core/device/pass.h"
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

__device__ inline int lanes_with(bool condition) { return __popc(__ballot_sync(whole_warp, condition)); }

/// Takes each lane's traversal one node further. Triangle tests wait until enough lanes want one.
template <bool Placed>
__device__ __forceinline__ void step_together(const SceneView& scene, Traversal<Placed>& traversal,
                                              TraversalStack<Placed>& stack) {
    if (traversal.wants_node()) traversal.visit_node(scene, stack);
    for (int waiting = lanes_with(traversal.wants_primitive());
         waiting > 0 && 2 * waiting >= lanes_with(traversal.wants_node());
         waiting = lanes_with(traversal.wants_primitive())) {
        if (traversal.wants_primitive()) traversal.visit_primitive(scene, stack);
    }
    traversal.change_tree(stack);
}

/// Gives the lanes that ask successive values of a counter. `end` becomes its new value.
__device__ inline uint32_t take_together(bool asks, uint32_t* counter, uint32_t& end) {
    const uint32_t asking = __ballot_sync(whole_warp, asks);
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t first =
        __shfl_sync(whole_warp, lane == 0 && asking != 0 ? atomicAdd(counter, __popc(asking)) : 0, 0);
    end = first + __popc(asking);
    return first + rank(asking, int(lane));
}

template <auto Kernel>
inline const void* const listed_kernel = cuda_kernels().emplace_back(reinterpret_cast<const void*>(Kernel));

/// With at least this many threads. The arguments must have the very types of the kernel's parameters.
template <auto Kernel, class... Arguments>
void launch_kernel(uint32_t threads, uint32_t block, const Arguments&... arguments) {
    void* pointers[] = {const_cast<Arguments*>(&arguments)...};
    cudaLaunchKernel(listed_kernel<Kernel>, (threads + block - 1) / block, block, pointers);
}

}  // namespace restir
