#pragma once

#include <cuda_runtime.h>

#include "core/device/device.h"

namespace restir {

/// Throws if `status` is an error.
void check_cuda(cudaError_t status, const char* doing);

/// Every kernel of the program adds itself before `main`.
std::vector<const void*>& cuda_kernels();

/// What launch.cuh needs of the CUDA device.
class CudaLauncher : public Device {
public:
    struct Shared {
        uint64_t* rays;
        uint32_t* next_item;  ///< zero at the start of a walk
    };

    virtual int multiprocessors() const = 0;
    /// These enclose one kernel launch, to time it and to check it.
    virtual Shared begin_pass(const char* name, bool is_walk) = 0;
    virtual void end_pass() = 0;
};

}  // namespace restir
