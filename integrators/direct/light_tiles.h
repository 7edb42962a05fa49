// Presampled tiles (Wyman and Panteleev 2021): each block of pixels draws from one small pool, which stays in cache.
#pragma once

#include "integrators/direct/light_proxy.h"

namespace restir {

/// Draws for a tile or a cell. Successive ones are stratified, and each is uniform on its own.
RESTIR_HD LightNumbers pool_numbers(FrameSeed seed, uint32_t purpose, uint32_t pool, uint32_t index) {
    return {{hash(hash(seed.key(purpose).scramble, seed.number), pool), index}, 0};
}

struct LightTiles {
    static constexpr uint32_t pixel_side = 16;

    ProxyBlock* blocks;
    uint32_t count, blocks_per_tile;

    RESTIR_HD ProxyPool pool(FrameSeed seed, uint32_t x, uint32_t y) const {
        const uint32_t tile = hash(hash(seed.low, seed.number), (y / pixel_side) << 16 | x / pixel_side) % count;
        return {blocks + size_t(tile) * blocks_per_tile, blocks_per_tile};
    }
};

struct TilePass {
    SceneView scene;
    FrameSeed seed;
    LightTiles tiles;
    LightSampler sampler;  ///< one that ignores the receiver
    bool of_skies;

    Grid grid() const { return {tiles.count * tiles.blocks_per_tile * ProxyBlock::width}; }

    RESTIR_HD void operator()(uint32_t entry) const {
        const uint32_t size = tiles.blocks_per_tile * ProxyBlock::width;
        const LightNumbers numbers = pool_numbers(seed, of_skies ? ~0U : ~1U, entry / size, entry % size);
        const LightChoice choice = of_skies ? sky_lights(scene.lights).choose(numbers.light_choice().x)
                                            : choose_finite_light(scene.lights, sampler, {}, numbers.light_choice());
        const LightDraw draw = draw_of(choice, numbers.light_point());
        const LightProxy proxy = draw.light == none ? LightProxy{} : make_proxy(scene, draw.light, draw.u);
        tiles.blocks[entry / ProxyBlock::width].set(int(entry % ProxyBlock::width), proxy, draw);
    }
};

}  // namespace restir
