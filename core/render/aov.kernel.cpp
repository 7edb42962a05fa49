#include "core/device/define_pass.h"
#include "core/render/aov_pass.h"

RESTIR_DEFINE_PASS(restir::AovPass)
