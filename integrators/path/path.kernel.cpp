#include "core/device/define_pass.h"
#include "integrators/path/walk.h"

RESTIR_DEFINE_PASS(restir::PathPass)
