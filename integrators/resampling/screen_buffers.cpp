#include "integrators/resampling/screen_buffers.h"

#include "core/device/launch.h"

namespace restir {

void ScreenBuffers::begin_frame(Device& device, const FrameState& frame) {
    const uint32_t pixels = frame.pixel_count();
    leaders_ = {settings_.rate, frame.scene.camera.width, frame.scene.camera.height, frame.seed.number};
    if (settings_.temporal) {
        std::swap(hits_[0], hits_[1]);
        std::swap(guides_[0], guides_[1]);
        reprojections_.ensure(device, pixels);
    }
    hits_[0].ensure(device, pixels);
    guides_[0].ensure(device, pixels);
    if (settings_.filter_radius > 0 || settings_.shade.gaps == Gaps::interpolate) unfiltered_.ensure(device, pixels);
    if (settings_.audit) {
        moments_.ensure(device, size_t(pixels) * 2);
        if (frame.starts_image) moments_.clear();
        frames_ = frame.starts_image ? 1 : frames_ + 1;
    }
}

GuideWriter ScreenBuffers::guide_writer(const FrameState& frame) const {
    const bool dual = settings_.neighbors.dual_motion && frame.has_previous;
    return {frame.previous, screen(), reprojections_.data(), dual ? hits_[1].data() : nullptr};
}

void ScreenBuffers::trace(Device& device, const FrameState& frame) const {
    launch(device, "primary", frame.pixels(), PrimaryPass{frame.scene, frame.seed, frame.film, guide_writer(frame)});
}

void ScreenBuffers::trace_centers(Device& device, const FrameState& frame) {
    centered_ = true;
    // Guides must not depend on samples, so these rays share no random number with them.
    PrimaryPass pass{frame.scene, {frame.seed.high, frame.seed.low, frame.seed.number}, {}, guide_writer(frame)};
    pass.scene.camera.filter = {FilterType::center, {}, nullptr};
    pass.scene.camera.lens_radius = 0;
    launch(device, "primary", frame.pixels(), pass);
    describe(device, frame);
}

void ScreenBuffers::describe(Device& device, const FrameState& frame) const {
    launch(device, "primary", frame.pixels(), GuidePass{frame.scene, guide_writer(frame)});
}

Grid ScreenBuffers::grid(ReuseKind kind) const {
    return kind == ReuseKind::gaps ? Grid{uint32_t(leaders_.width), uint32_t(leaders_.height)} : leaders_.grid();
}

NeighborLists ScreenBuffers::choose_neighbors(Device& device, const char* name, const FrameState& frame, ReuseKind kind,
                                              uint32_t purpose, Heads heads, Heads previous_heads) {
    const NeighborSettings& neighbors = settings_.neighbors;
    const bool spatial = kind == ReuseKind::spatial;
    const bool drawn = spatial && settings_.merge.normalization == Normalization::stochastic;
    const bool reciprocal = spatial && neighbors.choice == NeighborChoice::reciprocal;
    const int most =
        (spatial || kind == ReuseKind::spatiotemporal ? neighbors.boosted_count : 0) + (spatial && !drawn ? 0 : 1);
    const Grid items = grid(kind);
    const size_t entries = size_t(items.width) * items.height * size_t(most);
    places_.reserve(device, entries);
    if (drawn) factors_.reserve(device, entries);
    if (reciprocal && pairings_.size() == 0) pairings_ = {device, make_pairings(most, neighbors.radius)};
    const NeighborLists lists{places_.data(), items.width * items.height, most, reciprocal,
                              drawn ? factors_.data() : nullptr};
    launch(device, name, items,
           NeighborPass{kind,
                        neighbors,
                        leaders_,
                        frame.seed,
                        purpose,
                        screen(),
                        guides_[1].data(),
                        reprojections_.data(),
                        heads,
                        previous_heads,
                        {pairings_.data(), pairing_side(neighbors.radius)},
                        lists});
    return lists;
}

void ScreenBuffers::filter(Device& device, const FrameState& frame) const {
    if (unfiltered() == nullptr) return;
    launch(device, "filter", frame.pixels(),
           FilterPass{leaders_.width, leaders_.height, settings_.filter_radius, guides_[0].data(), unfiltered(),
                      output(frame)});
}

size_t ScreenBuffers::bytes() const {
    return hits_[0].bytes() + hits_[1].bytes() + guides_[0].bytes() + guides_[1].bytes() + reprojections_.bytes() +
           places_.bytes() + factors_.bytes() + pairings_.bytes() + unfiltered_.bytes();
}

void ScreenBuffers::persist(Archive& archive) {
    if (settings_.temporal) archive.pass(hits_[0], guides_[0]);
    archive.pass(moments_, frames_);
}

Image ScreenBuffers::variance() const {
    Image image(leaders_.width, leaders_.height, 1);
    const std::vector<double> moments = moments_.download();
    for (size_t i = 0; i < image.values.size() && frames_ > 1; ++i) {
        image.values[i] =
            float(std::max(moments[2 * i + 1] - moments[2 * i] * moments[2 * i] / frames_, 0.0) / (frames_ - 1));
    }
    return image;
}

}  // namespace restir
