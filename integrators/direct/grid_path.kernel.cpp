#include "core/device/define_pass.h"
#include "integrators/direct/light_grid.h"

RESTIR_DEFINE_PASS(restir::PathPass<restir::GridLights>)
