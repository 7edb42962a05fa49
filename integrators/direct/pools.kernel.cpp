#include "core/device/define_pass.h"
#include "integrators/direct/light_grid.h"

RESTIR_DEFINE_PASS(restir::TilePass)
RESTIR_DEFINE_PASS(restir::GridMarkPass)
RESTIR_DEFINE_PASS(restir::GridCellPass)
RESTIR_DEFINE_PASS(restir::GridFillPass)
