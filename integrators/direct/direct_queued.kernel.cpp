#include "core/device/define_pass.h"
#include "integrators/direct/domain.h"
#include "integrators/resampling/merge.h"

RESTIR_DEFINE_PASS(restir::PairPass<restir::DirectDomain>)
RESTIR_DEFINE_PASS(restir::ShadowPass<restir::DirectDomain>)
RESTIR_DEFINE_PASS(restir::ShiftPass<restir::DirectDomain>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::DirectDomain, restir::Merge::queued>)
