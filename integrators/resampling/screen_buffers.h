#pragma once

#include "core/device/buffer.h"
#include "core/image/image.h"
#include "integrators/resampling/reuse_settings.h"

namespace restir {

/// The part of a resampler that knows nothing of samples: primary hits, neighbour lists and the filter.
class ScreenBuffers {
public:
    explicit ScreenBuffers(const ReuseSettings& settings) : settings_(settings) {}

    /// Starts a frame: the current screen becomes the previous one, and primary hits are traced.
    void trace(Device& device, const FrameState& frame);

    Screen screen() const { return {hits_[0].data(), guides_[0].data()}; }
    Screen previous_screen() const { return {hits_[1].data(), guides_[1].data()}; }
    const Leaders& leaders() const { return leaders_; }
    /// The items of a reuse step.
    Grid grid(ReuseKind kind) const;

    NeighborLists choose_neighbors(Device& device, const char* name, const FrameState& frame, ReuseKind kind,
                                   uint32_t purpose, Confidences confidences, Confidences previous_confidences);

    ShadedFilm output(const FrameState& frame) const { return {frame.film, hits_[0].data(), moments_.data()}; }
    /// Null unless `filter` has work to do.
    Illumination* unfiltered() const { return unfiltered_.data(); }
    void filter(Device& device, const FrameState& frame) const;

    /// The variance of one frame's luminance, over the frames in the image.
    Image variance() const;

private:
    const ReuseSettings& settings_;
    Leaders leaders_{};
    Buffer<PrimaryHit> hits_[2];
    Buffer<Guide> guides_[2];
    Buffer<Reprojection> reprojections_;
    Buffer<Place> places_;
    Buffer<Illumination> unfiltered_;
    Buffer<double> moments_;
    double frames_ = 0;
};

}  // namespace restir
