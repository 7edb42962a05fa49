#pragma once

#include <functional>
#include <vector>

#include "core/device/embree_handles.h"
#include "core/device/wide_bvh/node.h"

namespace restir {

/// Any number of hierarchies, in one pair of arrays.
struct WideArrays {
    std::vector<WideNode> nodes;
    std::vector<WidePrimitive> primitives;
};

struct WideInput {
    size_t count;
    std::function<WidePrimitive(size_t)> primitive;
    /// The bounds of a primitive that is no triangle.
    std::function<Box(size_t)> bounds;
    size_t leaf_size;
};

/// Appends one hierarchy, level by level. Returns where each level starts, from the root's to the end of the nodes.
std::vector<uint32_t> build_wide_bvh(RTCDevice embree, const WideInput& input, WideArrays& arrays);

}  // namespace restir
