// RESTIR_DEFINE_PASS(Pass) compiles a pass for whichever device this translation unit is being compiled for.
#pragma once

#ifdef __CUDACC__
#include "core/device/cuda/launch.cuh"
#define RESTIR_LAUNCHER restir::launch_on_cuda
#else
#include "core/device/cpu/launch.h"
#define RESTIR_LAUNCHER restir::launch
#endif

#define RESTIR_DEFINE_PASS(...) \
    template void RESTIR_LAUNCHER(restir::Device&, const char*, restir::Grid, const __VA_ARGS__&);
