#include "core/device/define_pass.h"
#include "integrators/direct/domain.h"
#include "integrators/resampling/merge.h"

RESTIR_DEFINE_PASS(restir::MergePass<restir::DirectDomain, restir::Merge::winner>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::DirectDomain, restir::Merge::balance>)
