#include "core/device/wide_bvh/refit.h"

#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::WideRefitPass)
