#include "core/device/define_pass.h"
#include "integrators/direct/domain.h"
#include "integrators/resampling/shade.h"

RESTIR_DEFINE_PASS(restir::ShadePass<restir::DirectDomain, true>)
RESTIR_DEFINE_PASS(restir::ShadePass<restir::DirectDomain, false>)
RESTIR_DEFINE_PASS(restir::BoilingPass<restir::LightPoint>)
