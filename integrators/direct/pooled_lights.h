// Next-event estimation from the world grid or from presampled tiles.
#pragma once

#include "integrators/direct/light_grid.h"
#include "integrators/path/path_pass.h"

namespace restir {

/// From this many on, `auto` settings choose what serves many small lights.
constexpr uint32_t many_finite_lights = 64;

/// How many candidates each light sample is resampled from.
struct LightCandidates {
    int32_t count = 1;
    /// They fall with the square of the bounce, and count for that many draws in MIS (Lin, Kettunen and Wyman 2026).
    bool taper = false;

    RESTIR_HD int at(int bounce) const { return taper ? max(count / ((bounce + 1) * (bounce + 1)), 1) : count; }
    /// Only a finite light at a primary hit is sure to have come from a pool.
    RESTIR_HD float draws_at(const LightSet& lights, int32_t light, int bounce) const {
        return taper && bounce == 0 && uint32_t(light) < lights.finite_count ? float(count) : 1;
    }
};

/// A pool has no density, so the sampler's stands in for it on both sides of the MIS. Where there is no pool, and for
/// infinite lights, the sampler itself serves.
struct PooledLights {
    LightGrid grid;
    LightTiles tiles;
    FrameSeed seed;
    LightCandidates candidates;

    RESTIR_HD LightDraw draw(const SceneView& scene, LightSampler sampler, const Vertex& vertex, const Walk& walk,
                             const BounceNumbers& numbers, uint32_t pixel) const {
        const float share = finite_share(scene.lights, receiver_of(vertex));
        const ProxyPool pool = numbers.light_choice().x < share ? pool_for(scene, vertex, walk, pixel) : ProxyPool{};
        LightDraw winner;
        if (pool.blocks == nullptr) {
            winner = SampledLights{}.draw(scene, sampler, vertex, walk, numbers, pixel);
        } else {
            RandomStream random(walk.key, 0x7000U + uint32_t(walk.bounces));
            winner = pool.resample(SurfaceProxy(vertex), candidates.at(walk.bounces), numbers.light_choice().y, random);
            if (winner.light == none) return {};
            winner.weight /= share;
            winner.probability = light_probability(scene.lights, sampler, receiver_of(vertex), winner.light);
        }
        winner.probability *= candidates.draws_at(scene.lights, winner.light, walk.bounces);
        return winner;
    }

private:
    RESTIR_HD ProxyPool pool_for(const SceneView& scene, const Vertex& vertex, const Walk& walk, uint32_t pixel) const {
        const auto width = uint32_t(scene.camera.width);
        if (tiles.blocks != nullptr) return tiles.pool(seed, pixel % width, pixel / width);
        if (grid.cells == nullptr) return {};
        return grid.pool(grid.cell_for(vertex.surface.position, walk.key, walk.bounces), vertex.lit_position());
    }
};

}  // namespace restir
