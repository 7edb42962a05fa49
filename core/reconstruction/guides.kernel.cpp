#include "core/reconstruction/guides.h"

#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::reconstruction::GuidePass)
