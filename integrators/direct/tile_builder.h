#pragma once

#include "integrators/direct/grid_builder.h"

namespace restir {

/// The settings and the memory of presampled tiles.
class TileBuilder {
public:
    explicit TileBuilder(Settings& settings)
        : count_(settings.integer("tiles.count", 32, 1, 1024,
                                  "Pools presampled in each frame. Each 16×16 block of pixels uses one.")),
          size_(declare_pool_size(settings, "tiles.size", 1024, "Light samples in each.")),
          sampler_(LightSampler(1 + settings.choice("tiles.sampler", 0, {"power", "uniform"}, "How they are drawn."))) {
    }

    LightSampler sampler() const { return sampler_; }

    /// Of the skies, or of the finite lights. Without blocks if there are none.
    LightTiles build(Device& device, const FrameState& frame, bool of_skies) {
        const LightSet& lights = frame.scene.lights;
        if (of_skies ? lights.infinite_count == lights.distant_count : lights.finite_count == 0) return {};
        Buffer<ProxyBlock>& blocks = blocks_[of_skies ? 1 : 0];
        const auto blocks_per_tile = uint32_t(size_ / ProxyBlock::width);
        blocks.reserve(device, size_t(count_) * blocks_per_tile);
        const TilePass pass{
            frame.scene, frame.seed, {blocks.data(), uint32_t(count_), blocks_per_tile}, sampler_, of_skies};
        launch(device, "tiles", pass.grid(), pass);
        return pass.tiles;
    }

private:
    int count_, size_;
    LightSampler sampler_;
    Buffer<ProxyBlock> blocks_[2];
};

}  // namespace restir
