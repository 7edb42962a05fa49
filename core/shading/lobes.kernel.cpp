// A copy of this in every pass would be a third of the kernels' build time.
#include "core/device/define_pass.h"
#include "core/shading/make_bsdf.h"

RESTIR_ONCE(template int restir::build_lobes(restir::LobeBuilder, int32_t);)
