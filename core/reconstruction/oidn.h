#pragma once

#include <memory>
#include <span>

#include "core/math/vec.h"

struct OIDNDeviceImpl;
struct OIDNFilterImpl;

namespace restir::reconstruction {

/// Intel's Open Image Denoise, on the host. Its library is 50 MB, mostly weights, so it is opened on first use.
class OidnFilter {
public:
    /// The arrays hold width × height pixels, and must outlive the filter.
    OidnFilter(int width, int height, int threads, std::span<Rgb> colors, std::span<Rgb> albedos,
               std::span<Vec3> normals);

    /// Denoises `colors` in place.
    void run();

private:
    void check() const;

    std::shared_ptr<OIDNDeviceImpl> device_;
    std::shared_ptr<OIDNFilterImpl> filter_;
};

}  // namespace restir::reconstruction
