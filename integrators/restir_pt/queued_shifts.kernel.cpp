#include "integrators/restir_pt/define_shift.h"
#include "integrators/restir_pt/hybrid_shift.h"

RESTIR_DEFINE_QUEUED_SHIFTS(restir::HybridShift)
