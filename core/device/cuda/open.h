#pragma once

#include "core/device/device.h"
#include "core/device/pass.h"

namespace restir {

#ifdef RESTIR_HAS_CUDA
constexpr bool has_cuda = true;
#else
constexpr bool has_cuda = false;
#endif

// These are defined only if `has_cuda`.
std::shared_ptr<Device> open_cuda_device(int index, int threads);

template <class Pass>
void launch_on_cuda(Device& device, const char* name, Grid grid, const Pass& pass);

}  // namespace restir
