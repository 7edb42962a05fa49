#pragma once

#include <span>
#include <vector>

#include "core/lights/light_view.h"

namespace restir {

/// The shape of a light tree, without its bounds. Nodes are stored level by level from the root.
struct LightTopology {
    std::vector<LightNode> nodes;
    std::vector<uint32_t> level_starts;  ///< with the number of nodes at the end
    std::vector<uint32_t> slots;
};

/// Groups finite lights by place and by the way that they face.
LightTopology build_light_topology(std::span<const LightRecord> lights);

}  // namespace restir
