#pragma once

#include "core/device/launch.h"
#include "core/render/integrator.h"
#include "core/render/settings.h"
#include "integrators/caustics/casters.h"
#include "integrators/caustics/manifold_pass.h"
#include "integrators/caustics/specular_light.h"

namespace restir {

enum class Use : uint8_t { off, on, automatic };

/// The settings, memory and passes for light that meets mirrors and glass, which `path` and `restir_pt` share.
class SpecularTransport {
public:
    explicit SpecularTransport(Settings& settings);

    Integrand integrand() const { return solver_.point_lights ? Integrand::point_caustics : Integrand::all; }
    bool biased() const { return solver_.trials > 0; }

    /// Starts a frame. In a scene without mirrors or glass, nothing is handed over.
    Handover begin_frame(Device& device, const FrameState& frame);
    /// After each pass of paths.
    void solve(Device& device, const FrameState& frame, const WalkSettings& walk, LightCandidates candidates,
               const CausticSink& sink);
    /// Once in a frame, in which each pixel has had this many paths.
    void finish_frame(Device& device, const FrameState& frame, int paths);

    /// The `specular_rays` view.
    Image rays_view() const;

private:
    enum class Method : uint8_t { none, mnee, sms, photons, automatic };

    void survey(const FrameState& frame);
    CausticClass caustic_class(const FrameState& frame, bool many_lights);
    void add_photons(Device& device, const FrameState& frame, int paths);
    void add_seen_light(Device& device, const FrameState& frame, int least_rays);
    void trace_batches(Device& device, const FrameState& frame);

    Method method_;
    int longest_;
    ManifoldSettings solver_{};
    float photons_per_path_;
    Use seen_;
    int mirror_rays_, glint_rays_;

    const SceneAssets* surveyed_ = nullptr;
    uint64_t revision_ = 0;
    bool has_glass_ = false, has_deltas_ = false;
    std::optional<Casters> casters_;

    Handover handover_{};
    PhotonSource photons_{};
    QueueBuffer<Landing> landings_;
    Buffer<uint64_t> splats_;
    Grid size_;
    Buffer<CausticRecord> records_, later_records_;
    QueueBuffer<uint32_t> queue_;
    Buffer<SpecularPixel> pixels_;
    Buffer<Glints> glints_;
    Buffer<GlintSearchPass::Beam> branches_;
    Buffer<uint64_t> batch_count_;
    Buffer<SpecularBatch> batches_;
    Buffer<Rgb> sums_;
};

}  // namespace restir
