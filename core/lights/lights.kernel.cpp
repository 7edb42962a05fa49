#include "core/device/define_pass.h"
#include "core/lights/light_passes.h"

RESTIR_DEFINE_PASS(restir::SurfaceLightPass)
RESTIR_DEFINE_PASS(restir::LightRefitPass)
