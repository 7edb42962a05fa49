#include "core/device/define_pass.h"
#include "integrators/restir_gi/passes.h"

RESTIR_DEFINE_PASS(restir::GiRadiancePass)
RESTIR_DEFINE_PASS(restir::GiVertexPass)
RESTIR_DEFINE_PASS(restir::GiWeighPass)
RESTIR_DEFINE_PASS(restir::GiValidationPass)
