#include "core/device/cuda/cuda_device.h"

namespace restir {
namespace {

__global__ void nothing() {}

}  // namespace

cudaError_t launch_empty_kernel() {
    nothing<<<1, 1>>>();
    return cudaGetLastError();
}

}  // namespace restir
