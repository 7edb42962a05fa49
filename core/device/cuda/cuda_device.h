#pragma once

#include "core/device/cuda/wave_runner.h"
#include "core/device/device.h"

namespace restir {

/// Throws if `status` is an error.
void check_cuda(cudaError_t status, const char* doing);

/// Every kernel of the program adds itself before `main`.
std::vector<const void*>& cuda_kernels();

/// What launch.cuh needs of the CUDA device.
class CudaLauncher : public Device {
public:
    /// These enclose the launches of one pass, to time and to check them. The first returns the counter of rays.
    virtual uint64_t* begin_pass(const char* name) = 0;
    virtual void end_pass() = 0;
    virtual WaveRunner& waves() = 0;
};

}  // namespace restir
