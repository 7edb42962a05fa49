#include "core/device/define_pass.h"
#include "integrators/resampling/shade.h"
#include "integrators/time_of_flight/sample_pass.h"

RESTIR_DEFINE_PASS(restir::tof::TallyPass)
RESTIR_DEFINE_PASS(restir::tof::SamplePass)
RESTIR_DEFINE_PASS(restir::LayerShadePass<restir::tof::TimedSample>)
