#pragma once

#include "integrators/resampling/screen_buffers.h"

namespace restir {

/// Remembers the pairs of a frame's spatial rounds, and then improves the estimates over all of them at once.
class Sweeps {
public:
    explicit Sweeps(const ReuseSettings& settings) : settings_(settings) {}

    void next_frame() { pairs_ = {}; }
    /// Before each round's merge. Returns where that is to add its differences: null if there will be no sweeps.
    SweepRow* add_round(Device& device, const FrameState& frame, const NeighborLists& lists, Heads heads,
                        const Rgb* estimates);
    /// After the last round. `spare` must already agree with `estimates` in the pixels that are no leaders.
    void run(Device& device, const ScreenBuffers& screen, Buffer<Rgb>& estimates, Buffer<Rgb>& spare) const;

    size_t bytes() const { return places_.bytes() + rows_.bytes(); }

private:
    const ReuseSettings& settings_;
    NeighborLists pairs_{};
    Buffer<Place> places_;
    Buffer<SweepRow> rows_;
};

}  // namespace restir
