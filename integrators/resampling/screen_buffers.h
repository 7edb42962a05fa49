#pragma once

#include "core/image/image.h"
#include "core/render/archive.h"
#include "integrators/resampling/reuse_settings.h"

namespace restir {

/// The part of a resampler that knows nothing of samples: primary hits, neighbour lists and the filter.
class ScreenBuffers {
public:
    explicit ScreenBuffers(const ReuseSettings& settings) : settings_(settings) {}

    /// Starts a frame: the current screen becomes the previous one.
    void begin_frame(Device& device, const FrameState& frame);
    /// Fills the screen, albedo aside, and adds the light that the camera sees directly.
    void trace(Device& device, const FrameState& frame) const;
    /// Fills the screen with what each pixel's centre sees, for samples that have camera rays of their own.
    void trace_centers(Device& device, const FrameState& frame);
    /// Fills the screen, where the integrator has written the hits.
    void describe(Device& device, const FrameState& frame) const;

    Screen screen() const { return {hits_[0].data(), guides_[0].data()}; }
    Screen previous_screen() const { return {hits_[1].data(), guides_[1].data()}; }
    const Leaders& leaders() const { return leaders_; }
    /// The items of a reuse step.
    Grid grid(ReuseKind kind) const;

    NeighborLists choose_neighbors(Device& device, const char* name, const FrameState& frame, ReuseKind kind,
                                   uint32_t purpose, Heads heads, Heads previous_heads);

    ShadedFilm output(const FrameState& frame) const {
        return {frame.film, centered_ ? nullptr : hits_[0].data(), moments_.data()};
    }
    /// Null unless `filter` has work to do.
    Illumination* unfiltered() const { return unfiltered_.data(); }
    void filter(Device& device, const FrameState& frame) const;

    /// The variance of one frame's luminance, over the frames in the image.
    Image variance() const;
    size_t bytes() const;
    void persist(Archive& archive);

private:
    GuideWriter guide_writer(const FrameState& frame) const;

    const ReuseSettings& settings_;
    bool centered_ = false;
    Leaders leaders_{};
    Buffer<PrimaryHit> hits_[2];
    Buffer<Guide> guides_[2];
    Buffer<Reprojection> reprojections_;
    Buffer<Place> places_;
    Buffer<float> factors_;
    Buffer<PairOffset> pairings_;
    Buffer<Illumination> unfiltered_;
    Buffer<double> moments_;
    double frames_ = 0;
};

}  // namespace restir
