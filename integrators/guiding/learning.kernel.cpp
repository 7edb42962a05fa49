#include "core/device/define_pass.h"
#include "integrators/guiding/guide.h"
#include "integrators/guiding/radiance_cache.h"

RESTIR_DEFINE_PASS(restir::CacheTrainingPass)
RESTIR_DEFINE_PASS(restir::CacheUpdatePass)
RESTIR_DEFINE_PASS(restir::CacheLookupPass)
RESTIR_DEFINE_PASS(restir::SplittingPass)
RESTIR_DEFINE_PASS(restir::GuideTrainingPass)
RESTIR_DEFINE_PASS(restir::GuideUpdatePass)
