// How a GPU runs a pass.
#pragma once

#include "core/device/cuda/open.h"
#include "core/device/cuda/resident_walks.cuh"
#include "core/device/cuda/wave_walks.cuh"

namespace restir {

template <class Pass>
__global__ void __launch_bounds__(item_block, 2)
    run_items(const __grid_constant__ Pass pass, ThreadGrid threads, uint64_t* ray_count) {
    WideRays rays;
    const uint32_t thread = blockIdx.x * item_block + threadIdx.x;
    uint32_t index = 0;
    if (thread < threads.size() && threads.item(thread, index)) run_item(pass, index, rays);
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

template <WalkPass Pass>
void launch_walks(CudaLauncher& cuda, ThreadGrid threads, const Pass& pass, uint64_t* ray_count) {
    if constexpr (requires { pass.repeats(); }) {
        // Waves win once there are many walks for their length. This line between the two was measured on an H200.
        const auto resident = uint32_t(cuda.waves().multiprocessors() * walk_block);
        if (threads.count / resident < pass.repeats() && pass.scene.bvh.placed.nodes == nullptr) {
            return launch_kernel<run_resident_walks<Pass>>(std::min(threads.count, resident), walk_block, pass, threads,
                                                           cuda.waves().new_counter(), ray_count);
        }
    }
    const WaveShape shape{threads.count, StateWords<typename Pass::State>::count, ShadowWalkPass<Pass>};
    cuda.waves().run(pass.scene, shape, [&](const Wave& wave, uint32_t bound) {
        launch_kernel<advance_walks<Pass>>(bound, walk_block, pass, threads, wave, ray_count);
    });
}

template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass) {
    auto& cuda = static_cast<CudaLauncher&>(device);
    const ThreadGrid threads(grid);
    uint64_t* const ray_count = cuda.begin_pass(name);
    if constexpr (WalkPass<Pass>) {
        launch_walks(cuda, threads, pass, ray_count);
    } else if constexpr (ShadowListPass<Pass>) {
        const uint32_t count = grid.width * grid.height;
        const bool* const lit = cuda.waves().trace_shadows(pass.scene, pass.shadows, count);
        launch_kernel<report_shadows<Pass>>(count, item_block, pass, count, lit, ray_count);
    } else {
        launch_kernel<run_items<Pass>>(threads.count, item_block, pass, threads, ray_count);
    }
    cuda.end_pass();
}

}  // namespace restir
