#include "core/device/define_pass.h"
#include "integrators/time_of_flight/reach.h"

RESTIR_DEFINE_PASS(restir::tof::BeamPass)
RESTIR_DEFINE_PASS(restir::tof::ReachPass)
