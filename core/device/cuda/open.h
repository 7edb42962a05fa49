#pragma once

#include "core/device/device.h"

namespace restir {

#ifdef RESTIR_HAS_CUDA
constexpr bool has_cuda = true;
#else
constexpr bool has_cuda = false;
#endif

/// Defined only if `has_cuda`.
std::shared_ptr<Device> open_cuda_device(int index, int threads);

}  // namespace restir
