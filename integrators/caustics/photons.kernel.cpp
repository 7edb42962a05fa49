#include "integrators/caustics/photons.h"
#include "core/device/define_pass.h"

RESTIR_DEFINE_PASS(restir::PhotonPass)
RESTIR_DEFINE_PASS(restir::LandingPass)
RESTIR_DEFINE_PASS(restir::SplatGatherPass)
