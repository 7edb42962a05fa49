// Path guiding from resampled paths (Zeng et al. 2025). Resampling leaves paths distributed as their light is, so each
// cell only has to count the directions in which they leave their primary hits.
#pragma once

#include "integrators/guiding/world_cells.h"
#include "integrators/resampling/screen.h"
#include "integrators/restir_pt/sample.h"

namespace restir {

/// A histogram over the sphere, in bins of equal area.
struct DirectionTable {
    static constexpr int side = 12, bins = side * side;

    float count;
    float cdf[bins + 1];

    RESTIR_HD static int bin_of(Vec3 direction) {
        const Vec2 uv = sphere_to_square(direction) * side;
        return clamp(int(uv.y), 0, side - 1) * side + clamp(int(uv.x), 0, side - 1);
    }

    RESTIR_HD bool is_known() const { return count >= 64; }
    RESTIR_HD float pdf(Vec3 direction) const {
        return StepDistribution{cdf, bins}.probability(bin_of(direction)) * (bins / (4 * pi));
    }

    RESTIR_HD Vec3 sample(Vec2 u) const {
        const StepDistribution steps{cdf, bins};
        const int bin = steps.sample_bin(u.x);
        const int row = bin / side;
        const Vec2 within{rescale(u.x, cdf[bin], steps.probability(bin)), u.y};
        return square_to_sphere((Vec2{float(bin - row * side), float(row)} + within) * (1.0F / side));
    }
};

struct PathGuide {
    WorldCells cells;
    DirectionTable* tables;  ///< null if there is no guide
    float share;             ///< of the diffuse samples that it replaces
};

/// A first bounce, drawn from the BSDF or from the guide. Either way its weight is the BSDF's.
struct GuidedSample {
    BsdfSample sample;
    /// Corrects that weight, for paths that reconnect at the next vertex. Only those forget how they were drawn.
    float connected = 1;
    /// … and for all others, which replay must be able to draw again. The guide has no part in them.
    float replayed = 1;
};

RESTIR_HD_CALL GuidedSample guide_sample(const PathGuide& guide, Vec3 position, Bsdf bsdf, BsdfSample drawn, Vec2 u,
                                         float u_choice) {
    const DirectionTable& table = guide.tables[guide.cells.at(position, bsdf.side)];
    float share = 0;
    for (int i = 0; i < bsdf.count; ++i)
        share += bsdf.lobes[i].is_diffuse() ? guide.share * bsdf.lobes[i].probability : 0;
    if (!table.is_known() || share == 0) return {drawn};
    const bool guided = u_choice < share;
    if (guided) {
        const Vec3 direction = table.sample(u);
        const BsdfValue value = bsdf.evaluate(direction);
        if (!(value.solid_angle_pdf > 1e-20F)) return {{}};
        drawn = {direction, value.value / value.solid_angle_pdf, value.solid_angle_pdf};
    }
    const float mixture = drawn.is_delta() ? 1 : mix(drawn.solid_angle_pdf, table.pdf(drawn.direction), share);
    return {drawn, drawn.solid_angle_pdf / mixture, guided ? 0 : 1 / (1 - share)};
}

struct GuideTrainingPass {
    SceneView scene;
    PathGuide guide;
    Screen screen;
    const Reservoir<PathSample>* reservoirs;
    uint64_t* counts;
    float* densities;  ///< the `guide` view: its density at each pixel's path, over that of an even spread

    RESTIR_HD void operator()(uint32_t pixel) const {
        densities[pixel] = 0;
        const PrimaryHit& hit = screen.hits[pixel];
        if (!hit.point.exists()) return;
        const uint32_t cell =
            guide.cells.at(hit.position, facing(surface_at(scene, hit.point).normal, hit.toward_viewer));
        const PathSample& sample = reservoirs[pixel].sample;
        if (reservoirs[pixel].empty() || !sample.has_anchor() || sample.first > 0) return;
        const Vec3 direction = normalize_or(surface_at(scene, sample.anchor()).position - hit.position, {0, 0, 1});
        atomic_add(counts + size_t(cell) * (DirectionTable::bins + 1) + DirectionTable::bin_of(direction), 1);
        atomic_add(counts + size_t(cell) * (DirectionTable::bins + 1) + DirectionTable::bins, 1);
        if (guide.tables[cell].is_known()) densities[pixel] = guide.tables[cell].pdf(direction) * (4 * pi);
    }
};

struct GuideUpdatePass {
    DirectionTable* tables;
    uint64_t* counts;  ///< for each cell its bins, then their sum

    RESTIR_HD void operator()(uint32_t cell) const {
        uint64_t* added = counts + size_t(cell) * (DirectionTable::bins + 1);
        if (added[DirectionTable::bins] == 0) return;
        DirectionTable& table = tables[cell];
        const float kept = table.count * learning_decay;
        table.count = kept + float(added[DirectionTable::bins]);
        float below = 0;
        for (int bin = 0; bin < DirectionTable::bins; ++bin) {
            below += float(added[bin]);
            table.cdf[bin + 1] = min((table.cdf[bin + 1] * kept + below) / table.count, 1.0F);
            added[bin] = 0;
        }
        table.cdf[DirectionTable::bins] = 1;
        added[DirectionTable::bins] = 0;
    }
};

}  // namespace restir
