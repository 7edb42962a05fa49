#include "integrators/resampling/screen_buffers.h"

#include "core/device/launch.h"

namespace restir {

void ScreenBuffers::trace(Device& device, const FrameState& frame) {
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
    launch(device, "primary", frame.pixels(),
           PrimaryPass{frame.scene, frame.previous, frame.seed, frame.film, screen(), reprojections_.data()});
}

Grid ScreenBuffers::grid(ReuseKind kind) const {
    return kind == ReuseKind::gaps ? Grid{uint32_t(leaders_.width), uint32_t(leaders_.height)} : leaders_.grid();
}

NeighborLists ScreenBuffers::choose_neighbors(Device& device, const char* name, const FrameState& frame, ReuseKind kind,
                                              uint32_t purpose, Confidences confidences,
                                              Confidences previous_confidences) {
    const bool spreads = kind == ReuseKind::spatial || kind == ReuseKind::spatiotemporal;
    const int most = (spreads ? settings_.neighbors.boosted_count : 0) + (kind == ReuseKind::spatial ? 0 : 1);
    const Grid items = grid(kind);
    places_.reserve(device, size_t(items.width) * items.height * size_t(most));
    const NeighborLists lists{places_.data(), items.width * items.height, most};
    launch(device, name, items,
           NeighborPass{kind, settings_.neighbors, leaders_, frame.seed, purpose, guides_[0].data(), guides_[1].data(),
                        reprojections_.data(), confidences, previous_confidences, lists});
    return lists;
}

void ScreenBuffers::filter(Device& device, const FrameState& frame) const {
    if (unfiltered() == nullptr) return;
    launch(device, "filter", frame.pixels(),
           FilterPass{leaders_.width, leaders_.height, settings_.filter_radius, guides_[0].data(), unfiltered(),
                      output(frame)});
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
