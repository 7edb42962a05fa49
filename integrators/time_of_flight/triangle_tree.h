#pragma once

#include <optional>

#include "core/device/buffer.h"
#include "integrators/time_of_flight/ellipsoid.h"

namespace restir::tof {

/// The tree that ellipsoidal connections descend, on a device.
class TriangleTreeBuffers {
public:
    /// Builds it, unless the geometry is the same as at the last call.
    TriangleTree view(Device& device, const FrameState& frame);

private:
    std::optional<uint64_t> revision_;
    Buffer<TriangleTree::Node> nodes_;
    Buffer<TriangleTree::Leaf> leaves_;
    Buffer<int32_t> first_ranks_;
    Buffer<uint32_t> ranks_;
};

}  // namespace restir::tof
