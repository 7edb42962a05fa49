#include "core/device/define_pass.h"
#include "integrators/time_of_flight/walk_pass.h"

RESTIR_DEFINE_PASS(restir::tof::TimedWalkPass<restir::tof::Joining::source>)
