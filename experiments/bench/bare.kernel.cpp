#include "experiments/bench/bare.h"

#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::BarePass)
