#include "integrators/caustics/specular_light.h"
#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::LightFootprintPass)
RESTIR_DEFINE_PASS(restir::SpecularPlanPass)
RESTIR_DEFINE_PASS(restir::SpecularBatchPass)
RESTIR_DEFINE_PASS(restir::SpecularPilotPass)
RESTIR_DEFINE_PASS(restir::SpecularPass)
RESTIR_DEFINE_PASS(restir::SpecularGatherPass)
