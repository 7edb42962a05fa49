// Ownership of Embree's objects. Both devices build with Embree.
#pragma once

#include <embree4/rtcore.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace restir {

struct EmbreeRelease {
    void operator()(RTCDevice device) const { rtcReleaseDevice(device); }
    void operator()(RTCScene scene) const { rtcReleaseScene(scene); }
    void operator()(RTCGeometry geometry) const { rtcReleaseGeometry(geometry); }
    void operator()(RTCBVH bvh) const { rtcReleaseBVH(bvh); }
};

template <class Handle>
using EmbreeOwned = std::unique_ptr<std::remove_pointer_t<Handle>, EmbreeRelease>;

/// Embree keeps the first error of each thread until it is asked for.
inline void check_embree(RTCDevice device) {
    const RTCError error = rtcGetDeviceError(device);
    if (error == RTC_ERROR_OUT_OF_MEMORY) throw std::runtime_error("out of memory while building the BVH");
    if (error != RTC_ERROR_NONE) throw std::runtime_error(std::string("Embree: ") + rtcGetErrorString(error));
}

inline EmbreeOwned<RTCDevice> make_embree_device() {
    EmbreeOwned<RTCDevice> device(rtcNewDevice(nullptr));
    check_embree(device.get());
    return device;
}

}  // namespace restir
