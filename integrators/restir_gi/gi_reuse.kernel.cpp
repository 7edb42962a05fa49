#include "core/device/define_pass.h"
#include "integrators/resampling/merge.h"
#include "integrators/resampling/shade.h"
#include "integrators/restir_gi/domain.h"

RESTIR_DEFINE_PASS(restir::PairPass<restir::GiDomain>)
RESTIR_DEFINE_PASS(restir::ShiftPass<restir::GiDomain>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::GiDomain, restir::Merge::queued>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::GiDomain, restir::Merge::pairwise>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::GiDomain, restir::Merge::balance>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::GiDomain, restir::Merge::winner>)
RESTIR_DEFINE_PASS(restir::ShadePass<restir::GiDomain, true>)
RESTIR_DEFINE_PASS(restir::ShadePass<restir::GiDomain, false>)
RESTIR_DEFINE_PASS(restir::BoilingPass<restir::GiSample>)
