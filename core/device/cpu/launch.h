// How the CPU runs a pass.
#pragma once

#include "core/device/cpu/cpu_device.h"
#include "core/device/cpu/embree_rays.h"
#include "core/device/cuda/open.h"
#include "core/device/launch.h"

namespace restir {

/// Takes all walks of a tile forward together. Tracing and shading then each keep their code and their branch history,
/// and the triangles that were hit reach the cache before they are needed.
template <WalkPass Pass>
void run_walks(const Pass& pass, const Tile& tile, EmbreeRays& rays) {
    typename Pass::State states[Tile::capacity];
    typename Pass::State* alive[Tile::capacity];
    const Ray* first_rays[Tile::capacity];
    Hit hits[Tile::capacity];
    for (uint32_t i = 0; i < tile.count; ++i) {
        states[i] = pass.begin(tile.indices[i]);
        alive[i] = &states[i];
        first_rays[i] = &states[i].ray();
    }
    for (size_t i = 0; i < tile.count; i += EmbreeRays::packet_size) {
        rays.closest(pass.scene, {first_rays + i, std::min(EmbreeRays::packet_size, tile.count - i)}, hits + i);
    }
    for (uint32_t count = tile.count; count > 0;) {
        bool goes_on[Tile::capacity];
        for (uint32_t i = 0; i < count; ++i) goes_on[i] = pass.advance(*alive[i], hits[i], rays);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; ++i) {
            if constexpr (ShadowWalkPass<Pass>) {
                const Ray& shadow = alive[i]->shadow();
                if (shadow.t_max > 0 && !rays.occluded(pass.scene, shadow)) pass.unshadow(*alive[i], rays);
            }
            alive[kept] = alive[i];
            kept += goes_on[i] ? 1 : 0;
        }
        count = kept;
        for (uint32_t i = 0; i < count; ++i) {
            hits[i] = rays.closest(pass.scene, alive[i]->ray());
            const SurfacePoint& point = hits[i].point;
            if (point.exists()) __builtin_prefetch(pass.scene.instances[point.instance].triangles + point.primitive);
        }
    }
    if constexpr (ShadowWalkPass<Pass>) {
        for (uint32_t i = 0; i < tile.count; ++i) pass.finish(states[i]);
    }
}

template <class Pass>
void launch(Device& device, const char* name, Grid grid, const Pass& pass) {
    if (grid.width == 0 || grid.height == 0) return;
    if constexpr (has_cuda) {
        if (!device.is_host()) return launch_on_cuda(device, name, grid, pass);
    }
    static_cast<CpuDevice&>(device).for_each_tile(name, grid, [&pass](const Tile& tile) {
        EmbreeRays rays;
        if constexpr (WalkPass<Pass>) {
            run_walks(pass, tile, rays);
        } else {
            for (uint32_t i = 0; i < tile.count; ++i) run_item(pass, tile.indices[i], rays);
        }
        return rays.count;
    });
}

}  // namespace restir
