// The largest function of shading, which some thirty kernel sources would otherwise each compile.
#include "core/device/define_pass.h"
#include "core/shading/make_bsdf.h"

RESTIR_ONCE(template int restir::build_lobes(restir::LobeBuilder, int32_t);)
