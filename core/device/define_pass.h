// RESTIR_DEFINE_PASS(Pass) compiles a pass for whichever device this translation unit is being compiled for.
#pragma once

#ifdef __CUDACC__
#include "core/device/cuda/launch.cuh"
#define RESTIR_LAUNCHER restir::launch_on_cuda
#define RESTIR_ONCE(...)
#else
#include "core/device/cpu/launch.h"
#define RESTIR_LAUNCHER restir::launch
/// For host code in a kernel source, which only the compilation for the CPU keeps.
#define RESTIR_ONCE(...) __VA_ARGS__
#define RESTIR_KEEPS_HOST_CODE
#endif

#define RESTIR_DEFINE_PASS(...) \
    template void RESTIR_LAUNCHER(restir::Device&, const char*, restir::Grid, const __VA_ARGS__&);
