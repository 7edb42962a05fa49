#include "integrators/direct/candidates.h"
#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::CandidatePass)
RESTIR_DEFINE_PASS(restir::WinnerShadowPass)
