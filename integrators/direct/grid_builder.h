#pragma once

#include "core/device/launch.h"
#include "core/render/archive.h"
#include "core/render/settings.h"
#include "integrators/direct/light_grid.h"

namespace restir {

/// The settings and the memory of a light grid.
class GridBuilder {
public:
    explicit GridBuilder(Settings& settings);

    /// Fills the cells that `hits` look up, or with null all that touch the scene. It must be called in every frame.
    LightGrid build(Device& device, const FrameState& frame, const PrimaryHit* hits);
    void persist(Archive& archive);

private:
    GridLayout lay_out(const SceneView& scene) const;

    struct Memory {
        LightGrid grid{};
        Buffer<LightGrid::Cell> cells;
        Buffer<ProxyBlock> blocks;
    };

    GridLayout::Type type_;
    int resolution_, slots_, candidates_;
    float cell_size_, jitter_, history_;
    LightSampler sampler_;
    Memory current_, previous_;
    QueueBuffer<int32_t> pools_;
};

/// A number of presampled entries, which must fill whole blocks.
int declare_pool_size(Settings& settings, const std::string& name, int fallback, const std::string& help);

}  // namespace restir
