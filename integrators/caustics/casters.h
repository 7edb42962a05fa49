#pragma once

#include "core/device/buffer.h"
#include "core/scene/scene.h"
#include "integrators/caustics/photons.h"

namespace restir {

/// It may err towards true.
bool has_delta_lobes(const Material& material);

/// The instances that photons are aimed at: the largest that have delta lobes.
class Casters {
public:
    static constexpr size_t most = 64;

    explicit Casters(const Scene& scene);

    bool empty() const { return own_.empty(); }
    /// Where they are in this frame.
    std::span<const Caster> place(Device& device, const FrameState& frame);

private:
    std::vector<Caster> own_;  ///< each in its instance's own space
    Buffer<Caster> placed_;
};

}  // namespace restir
