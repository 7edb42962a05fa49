// How the CPU runs a pass.
#pragma once

#include <new>

#include "core/device/cpu/cpu_device.h"
#include "core/device/cpu/cpu_rays.h"
#include "core/device/cpu/prefetch.h"
#include "core/device/cuda/open.h"
#include "core/device/launch.h"

namespace restir {

/// Takes all walks of a tile forward together. Rays then go in packets, tracing and shading each keep their code and
/// their branch history, and the triangles that were hit reach the cache before they are needed.
template <WalkPass Pass>
void run_walks(const Pass& pass, const Tile& tile, CpuRays& rays) {
    // Each state is built in its place: to copy one that was just written stalls the processor.
    union Place {
        Place() {}
        typename Pass::State state;
    } places[Tile::capacity];
    typename Pass::State* alive[Tile::capacity];
    const Ray* batch[Tile::capacity];
    Hit hits[Tile::capacity];
    for (uint32_t i = 0; i < tile.count; ++i)
        alive[i] = new (&places[i].state) Pass::State(pass.begin(tile.indices[i]));
    for (uint32_t count = tile.count, round = 0; count > 0; ++round) {
        for (uint32_t i = 0; i < count; ++i) batch[i] = &alive[i]->ray();
        rays.closest(pass.scene, {batch, count}, hits, round == 0);
        prefetch_surfaces(pass.scene, {hits, count});
        [[maybe_unused]] typename Pass::State* shadowed[Tile::capacity];
        uint32_t kept = 0, shadows = 0;
        for (uint32_t i = 0; i < count; ++i) {
            typename Pass::State* const state = alive[kept] = alive[i];
            kept += pass.advance(*state, hits[i], rays) ? 1 : 0;
            if constexpr (ShadowWalkPass<Pass>) {
                shadowed[shadows] = state;
                batch[shadows] = &state->shadow();
                shadows += state->shadow().t_max > 0 ? 1 : 0;
            }
        }
        count = kept;
        if constexpr (ShadowWalkPass<Pass>) {
            bool blocked[Tile::capacity];
            rays.occluded(pass.scene, {batch, shadows}, blocked);
            uint32_t lit = 0;
            for (uint32_t i = 0; i < shadows; ++i) {
                shadowed[lit] = shadowed[i];
                lit += blocked[i] ? 0 : 1;
            }
            for (uint32_t i = 0; i < lit; ++i) pass.unshadow(*shadowed[i], rays);
        }
    }
    if constexpr (ShadowWalkPass<Pass>) {
        for (uint32_t i = 0; i < tile.count; ++i) pass.finish(places[i].state);
    }
}

template <ShadowListPass Pass>
void run_shadows(const Pass& pass, const Tile& tile, CpuRays& rays) {
    const Ray* batch[Tile::capacity];
    uint32_t indices[Tile::capacity];
    uint32_t count = 0;
    for (uint32_t i = 0; i < tile.count; ++i) {
        indices[count] = tile.indices[i];
        batch[count] = pass.shadows + tile.indices[i];
        count += batch[count]->t_max > 0 ? 1 : 0;
    }
    bool blocked[Tile::capacity];
    rays.occluded(pass.scene, {batch, count}, blocked);
    for (uint32_t i = 0; i < count; ++i) pass.shadowed(indices[i], blocked[i]);
}

template <class Pass>
void launch(Device& device, const char* name, Grid grid, const Pass& pass) {
    if (grid.width == 0 || grid.height == 0) return;
    if constexpr (has_cuda) {
        if (!device.is_host()) return launch_on_cuda(device, name, grid, pass);
    }
    static_cast<CpuDevice&>(device).for_each_tile(name, grid, [&pass](const Tile& tile) {
        CpuRays rays;
        if constexpr (WalkPass<Pass>) {
            run_walks(pass, tile, rays);
        } else if constexpr (ShadowListPass<Pass>) {
            run_shadows(pass, tile, rays);
        } else {
            for (uint32_t i = 0; i < tile.count; ++i) run_item(pass, tile.indices[i], rays);
        }
        return rays.count;
    });
}

}  // namespace restir
