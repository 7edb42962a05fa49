// Both schedules lie in one file, which the build compiles without fused multiply-adds. They then share one compiled
// shift and round alike, so the automatic choice between them never changes a bit on the CPU.
#include "core/device/define_pass.h"
#include "integrators/resampling/merge.h"
#include "integrators/time_of_flight/domain.h"

RESTIR_DEFINE_PASS(restir::PairPass<restir::tof::TimedDomain>)
RESTIR_DEFINE_PASS(restir::ShiftPass<restir::tof::TimedDomain>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::tof::TimedDomain, restir::Merge::queued>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::tof::TimedDomain, restir::Merge::pairwise>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::tof::TimedDomain, restir::Merge::balance>)
RESTIR_DEFINE_PASS(restir::MergePass<restir::tof::TimedDomain, restir::Merge::winner>)
