// From the film's sums to the finished image: guides, denoising and upscaling.
#pragma once

#include "core/device/buffer.h"
#include "core/image/image.h"
#include "core/reconstruction/oidn.h"
#include "core/reconstruction/options.h"
#include "core/reconstruction/temporal_passes.h"
#include "core/render/archive.h"

namespace restir::reconstruction {

class Reconstructor {
public:
    /// `width` and `height` are those of the finished image.
    Reconstructor(Device& device, const Reconstruction& options, int width, int height);

    /// Sees each frame before the integrator does, and gives it the coarser camera.
    void adapt(FrameState& frame);
    /// Reconstructs the image from the `frames` frames on its film. It may run again once there are more. Light is
    /// looked for over `bounces` specular bounces, or not at all if that is negative.
    void run(int64_t frames, int bounces);
    void persist(Archive& archive);
    Image image() const;
    /// An AOV of the integrator at the finished size, each pixel repeated.
    Image enlarged(const Image& coarse) const;

    bool keeps_history() const { return options_.denoiser == Denoiser::temporal; }
    /// The size that the integrator renders.
    const Raster& traced() const { return coarse_; }

private:
    SceneView coarser(SceneView scene) const;
    void denoise_with_oidn();
    void filter_over_time();

    Device& device_;
    Reconstruction options_;
    Raster fine_, coarse_;
    FrameState first_frame_{};  ///< of the image, at the finished size
    bool has_run_ = false, has_history_ = false;
    Buffer<double> seen_sums_;
    SeenLight seen_{};
    Buffer<Guide> guides_, previous_guides_, fine_guides_;
    Buffer<Rgb> smooth_, lifted_, image_;
    Buffer<LightHistory> history_, previous_history_;
    Buffer<FilteredLight> levels_[2];
    std::vector<Vec3> host_colors_, host_albedos_, host_normals_;
    std::unique_ptr<OidnFilter> oidn_;
};

}  // namespace restir::reconstruction
