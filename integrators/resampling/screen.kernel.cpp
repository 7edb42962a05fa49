#include "core/device/define_pass.h"
#include "integrators/resampling/duplicates.h"
#include "integrators/resampling/neighbors.h"
#include "integrators/resampling/shade.h"
#include "integrators/resampling/sweep_pass.h"

RESTIR_DEFINE_PASS(restir::PrimaryPass)
RESTIR_DEFINE_PASS(restir::GuidePass)
RESTIR_DEFINE_PASS(restir::NeighborPass)
RESTIR_DEFINE_PASS(restir::SweepStartPass)
RESTIR_DEFINE_PASS(restir::SweepPass)
RESTIR_DEFINE_PASS(restir::DuplicatePass)
RESTIR_DEFINE_PASS(restir::FilterPass)
