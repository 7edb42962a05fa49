#include "core/scene/medium_probe.h"

#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::MediumProbePass)
