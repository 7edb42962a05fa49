#include "core/reconstruction/oidn.h"

#include <OpenImageDenoise/oidn.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace restir::reconstruction {
namespace {

void* symbol(const char* name) {
    static void* const library = dlopen(fmt::format("libOpenImageDenoise.so.{}", OIDN_VERSION_MAJOR).c_str(), RTLD_NOW);
    void* const found = library != nullptr ? dlsym(library, name) : nullptr;
    if (found == nullptr)
        throw std::runtime_error("denoise 'oidn': the library of Open Image Denoise cannot be opened");
    return found;
}

}  // namespace

#define RESTIR_OIDN(function) reinterpret_cast<decltype(&(function))>(symbol(#function))

OidnFilter::OidnFilter(int width, int height, int threads, std::span<Rgb> colors, std::span<Rgb> albedos,
                       std::span<Vec3> normals)
    : device_(RESTIR_OIDN(oidnNewDevice)(OIDN_DEVICE_TYPE_CPU), RESTIR_OIDN(oidnReleaseDevice)) {
    check();
    RESTIR_OIDN(oidnSetDeviceInt)(device_.get(), "numThreads", threads);
    RESTIR_OIDN(oidnSetDeviceBool)(device_.get(), "setAffinity", false);
    RESTIR_OIDN(oidnCommitDevice)(device_.get());
    filter_.reset(RESTIR_OIDN(oidnNewFilter)(device_.get(), "RT"), RESTIR_OIDN(oidnReleaseFilter));
    check();
    const auto share = [&](const char* name, std::span<Vec3> pixels) {
        RESTIR_OIDN(oidnSetSharedFilterImage)
        (filter_.get(), name, pixels.data(), OIDN_FORMAT_FLOAT3, size_t(width), size_t(height), 0, 0, 0);
    };
    share("color", colors);
    share("albedo", albedos);
    share("normal", normals);
    share("output", colors);
    RESTIR_OIDN(oidnSetFilterBool)(filter_.get(), "hdr", true);
    RESTIR_OIDN(oidnCommitFilter)(filter_.get());
    check();
}

void OidnFilter::run() {
    RESTIR_OIDN(oidnExecuteFilter)(filter_.get());
    check();
}

void OidnFilter::check() const {
    const char* message = nullptr;
    if (RESTIR_OIDN(oidnGetDeviceError)(device_.get(), &message) != OIDN_ERROR_NONE)
        throw std::runtime_error(fmt::format("Open Image Denoise: {}", message != nullptr ? message : "it failed"));
}

}  // namespace restir::reconstruction
