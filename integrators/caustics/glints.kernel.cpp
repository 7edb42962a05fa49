#include "integrators/caustics/glints.h"
#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::GlintSearchPass)
