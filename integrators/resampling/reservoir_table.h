// Reservoirs as records, for Python.
#pragma once

#include "core/device/buffer.h"
#include "core/render/table.h"
#include "integrators/resampling/reservoir.h"

namespace restir {

/// `describe(sample, table)` adds the fields of a sample.
template <class Sample, class Describe>
PixelTable reservoir_table(const Buffer<Reservoir<Sample>>& reservoirs, int width, int height,
                           const Describe& describe) {
    PixelTable table;
    table.width = width;
    table.height = height;
    for (const Reservoir<Sample>& one : reservoirs.download()) {
        table.put("contribution_weight", one.weight);
        table.put("contribution", one.contribution.x, one.contribution.y, one.contribution.z);
        table.put("weight", one.weight * one.target());
        table.put("confidence", one.confidence.value());
        table.put("source", one.empty() ? -1 : int(one.trail.source));
        table.put("reuse", one.empty() ? -1 : int(one.trail.reuse));
        describe(one.sample, table);
    }
    return table;
}

}  // namespace restir
