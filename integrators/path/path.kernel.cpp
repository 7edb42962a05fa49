#include "core/device/define_pass.h"
#include "integrators/path/path_pass.h"

RESTIR_DEFINE_PASS(restir::PathPass<restir::SampledLights>)
