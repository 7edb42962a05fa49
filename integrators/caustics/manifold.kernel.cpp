#include "core/device/define_pass.h"
#include "integrators/caustics/manifold_pass.h"

RESTIR_DEFINE_PASS(restir::CausticQueuePass)
RESTIR_DEFINE_PASS(restir::ManifoldPass)
