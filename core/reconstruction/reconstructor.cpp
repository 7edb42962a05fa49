#include "core/reconstruction/reconstructor.h"

#include <algorithm>

#include "core/device/launch.h"
#include "core/reconstruction/layers.h"

namespace restir::reconstruction {
namespace {

constexpr int fewest_guide_samples = 4, most_guide_samples = 16, wavelet_levels = 4;

int divide_up(int size, int factor) { return (size + factor - 1) / factor; }

}  // namespace

Reconstructor::Reconstructor(Device& device, const Reconstruction& options, int width, int height)
    : device_(device),
      options_(options),
      fine_{width, height},
      coarse_{divide_up(width, options.upscale), divide_up(height, options.upscale)},
      seen_sums_(device, 3 * coarse_.size()),
      guides_(device, coarse_.size()),
      smooth_(device, coarse_.size()),
      lifted_(device, coarse_.size()),
      image_(device, fine_.size()) {
    if (options.upscale > 1) fine_guides_.ensure(device, fine_.size());
    if (options.denoiser == Denoiser::oidn) {
        for (auto* pixels : {&host_colors_, &host_albedos_, &host_normals_}) pixels->resize(coarse_.size());
        oidn_ = std::make_unique<OidnFilter>(coarse_.width, coarse_.height, device.threads(), host_colors_,
                                             host_albedos_, host_normals_);
    } else if (options.denoiser == Denoiser::temporal) {
        previous_guides_.ensure(device, coarse_.size());
        for (auto* history : {&history_, &previous_history_}) history->ensure(device, coarse_.size());
        for (auto& level : levels_) level.ensure(device, coarse_.size());
    }
}

SceneView Reconstructor::coarser(SceneView scene) const {
    scene.camera.width = coarse_.width;
    scene.camera.height = coarse_.height;
    scene.camera.pixel_size = scene.camera.pixel_size * float(options_.upscale);
    return scene;
}

void Reconstructor::adapt(FrameState& frame) {
    if (frame.starts_image) {
        first_frame_ = frame;
        has_history_ = keeps_history() && has_run_ && frame.has_previous;
        has_run_ = false;
        seen_sums_.clear();
        seen_ = {seen_sums_.data()};
        if (has_history_) {
            std::swap(guides_, previous_guides_);
            std::swap(history_, previous_history_);
        }
    }
    frame.seen_light = &seen_;
    frame.scene = coarser(frame.scene);
    frame.previous = coarser(frame.previous);
}

void Reconstructor::run(int64_t frames, int bounces) {
    const FrameState& frame = first_frame_;
    const int matched = int(std::min<int64_t>(frames, most_guide_samples));
    const int samples = std::max(matched, fewest_guide_samples);
    const bool upscales = options_.upscale > 1;
    launch(device_, "guides", coarse_.grid(),
           GuidePass{coarser(frame.scene), coarser(frame.previous), frame.seed, bounces, matched, samples,
                     guides_.data()});
    launch(device_, upscales ? "upscale" : "denoise", coarse_.grid(),
           SplitPass{coarse_, frame.film.sums, seen_.filled ? seen_.sums : nullptr, double(frames), guides_.data(),
                     upscales, smooth_.data(), lifted_.data()});
    if (options_.denoiser == Denoiser::oidn) denoise_with_oidn();
    if (options_.denoiser == Denoiser::temporal) filter_over_time();
    if (upscales) {
        launch(device_, "guides", fine_.grid(),
               GuidePass{frame.scene, frame.scene, frame.seed, bounces, fewest_guide_samples, fewest_guide_samples,
                         fine_guides_.data(), seen_.filled});
        launch(device_, "upscale", fine_.grid(),
               UpscalePass{fine_, coarse_, options_.upscale, fine_guides_.data(), guides_.data(), smooth_.data(),
                           image_.data()});
    } else {
        launch(device_, "denoise", fine_.grid(), JoinPass{smooth_.data(), lifted_.data(), image_.data()});
    }
    has_run_ = true;
}

void Reconstructor::denoise_with_oidn() {
    const std::vector<Guide> guides = guides_.download();
    std::ranges::transform(guides, host_albedos_.begin(), &Guide::albedo);
    std::ranges::transform(guides, host_normals_.begin(), &Guide::normal);
    device_.copy(host_colors_.data(), smooth_.data(), smooth_.size() * sizeof(Rgb));
    oidn_->run();
    smooth_.upload(host_colors_);
}

void Reconstructor::filter_over_time() {
    const Grid grid = coarse_.grid();
    launch(device_, "denoise", grid,
           AccumulatePass{coarse_, smooth_.data(), guides_.data(), previous_guides_.data(),
                          has_history_ ? previous_history_.data() : nullptr, history_.data()});
    launch(device_, "denoise", grid, VariancePass{coarse_, guides_.data(), history_.data(), levels_[0].data()});
    for (int level = 0; level < wavelet_levels; ++level) {
        launch(device_, "denoise", grid,
               WaveletPass{coarse_, 1 << level, guides_.data(), levels_[level % 2].data(),
                           levels_[1 - level % 2].data(), level + 1 == wavelet_levels ? smooth_.data() : nullptr});
    }
}

void Reconstructor::persist(Archive& archive) {
    archive.pass(seen_sums_);
    if (keeps_history()) archive.pass(has_run_, has_history_, guides_, previous_guides_, history_, previous_history_);
}

Image Reconstructor::image() const {
    Image image(fine_.width, fine_.height);
    device_.copy(image.values.data(), image_.data(), image_.size() * sizeof(Rgb));
    return image;
}

Image Reconstructor::enlarged(const Image& coarse) const {
    Image image(fine_.width, fine_.height, coarse.channels);
    const auto channels = size_t(coarse.channels);
    for (int y = 0; y < fine_.height; ++y) {
        for (int x = 0; x < fine_.width; ++x) {
            std::copy_n(&coarse.values[coarse_.index(x / options_.upscale, y / options_.upscale) * channels], channels,
                        &image.values[fine_.index(x, y) * channels]);
        }
    }
    return image;
}

}  // namespace restir::reconstruction
