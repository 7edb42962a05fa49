#include "core/device/define_pass.h"
#include "integrators/caustics/handover.h"
#include "integrators/direct/pooled_lights.h"

RESTIR_DEFINE_PASS(restir::HandingPathPass<restir::PooledLights>)
