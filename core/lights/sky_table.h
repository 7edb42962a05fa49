#pragma once

#include <array>

#include "core/device/buffer.h"
#include "core/lights/light_view.h"
#include "core/lights/normal_bins.h"
#include "core/scene/scene.h"

namespace restir {

/// The distributions by which an environment light is sampled. See sky.h.
struct SkyTable {
    SkyTable(Device& device, const Scene& scene, const Light& light);

    BlockedGrid cells;
    Buffer<float> block_cdfs, cell_cdfs;  ///< as in SkyView
    float mean_luminance = 0;             ///< of its texture, over the sphere
    /// For each bin of normals in the sky's own space, the mean `usefulness` of its light.
    std::array<float, NormalBins::count> useful_shares{};
};

}  // namespace restir
