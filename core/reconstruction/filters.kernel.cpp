#include "core/device/define_pass.h"
#include "core/reconstruction/layers.h"
#include "core/reconstruction/temporal_passes.h"

RESTIR_DEFINE_PASS(restir::reconstruction::SplitPass)
RESTIR_DEFINE_PASS(restir::reconstruction::JoinPass)
RESTIR_DEFINE_PASS(restir::reconstruction::UpscalePass)
RESTIR_DEFINE_PASS(restir::reconstruction::AccumulatePass)
RESTIR_DEFINE_PASS(restir::reconstruction::VariancePass)
RESTIR_DEFINE_PASS(restir::reconstruction::WaveletPass)
