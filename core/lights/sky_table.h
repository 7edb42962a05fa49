#pragma once

#include "core/device/buffer.h"
#include "core/scene/scene.h"

namespace restir {

/// The distribution by which an environment light is sampled: in proportion to its luminance.
struct SkyTable {
    SkyTable(Device& device, const Scene& scene, const Light& light);

    Buffer<float> cdf;  ///< as in SkyView
    int32_t columns = 0, rows = 0;
    float mean_luminance = 0;  ///< of its texture, over the sphere
};

}  // namespace restir
