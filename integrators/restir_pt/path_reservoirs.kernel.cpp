#include "core/device/define_pass.h"
#include "integrators/resampling/duplicates.h"
#include "integrators/resampling/shade.h"
#include "integrators/restir_pt/sample.h"

RESTIR_DEFINE_PASS(restir::BoilingPass<restir::PathSample>)
RESTIR_DEFINE_PASS(restir::IdentityPass<restir::PathSample>)
RESTIR_DEFINE_PASS(restir::DistrustPass<restir::PathSample>)
