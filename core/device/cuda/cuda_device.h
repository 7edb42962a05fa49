#pragma once

#include <cuda_runtime.h>

#include "core/device/device.h"

namespace restir {

/// Throws if `status` is an error.
void check_cuda(cudaError_t status, const char* doing);

/// Tells whether this build has code for the current card.
cudaError_t launch_empty_kernel();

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
