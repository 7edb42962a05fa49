// Environment lights: their directions, and how a surface samples them.
//
// A sky is cut into blocks of cells. A block is drawn by the light that it could give the surface, from the table for
// its normal's bin, and then a cell of it by its own light. So few samples fall below a surface's horizon.
#pragma once

#include "core/lights/light_view.h"
#include "core/lights/normal_bins.h"

namespace restir {

/// In the sky's own space.
RESTIR_HD Vec3 layout_direction(SkyLayout layout, Vec2 uv) {
    if (layout == SkyLayout::octahedral) return square_to_sphere(uv);
    const Vec2 around = on_circle(uv.x);
    const Vec2 down = on_circle(0.5F * uv.y);
    return {down.y * around.y, down.x, -down.y * around.x};
}

RESTIR_HD_CALL Vec3 sky_direction(const SkyView& sky, Vec2 uv) {
    return normalize(sky.axes.to_world(layout_direction(sky.layout, uv)));
}

RESTIR_HD_CALL Vec2 sky_coordinates(const SkyView& sky, Vec3 direction) {
    const Vec3 d = sky.axes.to_local(direction);
    if (sky.layout == SkyLayout::octahedral) return sphere_to_square(d);
    return {turns(d.x, -d.z), 2 * turns(sqrtf(square(d.x) + square(d.z)), d.y)};
}

/// Solid angle per unit area of the (u, v) square.
RESTIR_HD float sky_stretch(SkyLayout layout, float v) {
    return layout == SkyLayout::octahedral ? 4 * pi : 2 * pi * pi * max(on_circle(0.5F * v).y, 1e-7F);
}

RESTIR_HD GridDistribution sky_blocks(const SkyView& sky, Vec3 normal) {
    return GridDistribution::nth(sky.block_cdfs, sky.cells.blocks(), NormalBins::of(sky.axes.to_local(normal)));
}

RESTIR_HD GridDistribution sky_cells(const SkyView& sky, GridCell block) {
    return GridDistribution::nth(sky.cell_cdfs, sky.cells.block_size(), sky.cells.number_of(block));
}

/// `normal` is a Receiver's.
RESTIR_HD_CALL Vec2 sample_sky(const SkyView& sky, Vec3 normal, Vec2 u) {
    const GridCell block = sky_blocks(sky, normal).sample(u);
    const GridCell cell = sky.cells.cell_of(block, sky_cells(sky, block).sample(u));
    return {point_in_bin(cell.x, sky.cells.size.x, u.x), point_in_bin(cell.y, sky.cells.size.y, u.y)};
}

/// The density of `sample_sky`, per solid angle.
RESTIR_HD_CALL float sky_density(const SkyView& sky, Vec3 normal, Vec2 uv) {
    const GridCell size = sky.cells.size;
    const GridCell cell{bin_at(uv.x, size.x), bin_at(uv.y, size.y)};
    const GridCell block = sky.cells.block_of(cell);
    return sky_blocks(sky, normal).probability(block) * sky_cells(sky, block).probability(sky.cells.within(cell)) *
           float(size.x * size.y) / sky_stretch(sky.layout, uv.y);
}

}  // namespace restir
