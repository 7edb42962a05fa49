#include "core/device/define_pass.h"
#include "integrators/direct/candidates.h"

RESTIR_DEFINE_PASS(restir::EveryLightPass)
