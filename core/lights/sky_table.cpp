#include "core/lights/sky_table.h"

#include <tbb/parallel_for.h>

#include <bit>

#include "core/lights/sky.h"
#include "core/math/cdf.h"
#include "core/scene/flat_materials.h"
#include "core/shading/texture.h"

namespace restir {
namespace {

/// A cell for each texel, within limits, and at most 32 × 16 blocks.
BlockedGrid cells_for(const TextureView& image) {
    constexpr int least_cells = 32;
    constexpr int most_cells = 4096;
    const auto cells = [&](int texels) {
        return texels == 0 ? least_cells : min(texels * max(least_cells / texels, 1), most_cells);
    };
    const auto bits = [](int count, int blocks) { return std::bit_width(uint32_t((count - 1) / blocks)); };
    const GridCell size{cells(image.width), cells(image.height)};
    return {size, {bits(size.x, 32), bits(size.y, 16)}};
}

/// Two probes a texel each way integrate a bilinear image exactly.
double mean_luminance_of(const TextureView& image, GridCell size, GridCell cell) {
    if (image.width == 0) return 1;
    const GridCell probes{2 * (1 + (image.width - 1) / size.x), 2 * (1 + (image.height - 1) / size.y)};
    double sum = 0;
    for (int y = 0; y < probes.y; ++y) {
        for (int x = 0; x < probes.x; ++x) {
            const Vec2 uv{(float(cell.x) + (float(x) + 0.5F) / float(probes.x)) / float(size.x),
                          (float(cell.y) + (float(y) + 0.5F) / float(probes.y)) / float(size.y)};
            sum += luminance(max(sample_image(image, uv), splat(0)));
        }
    }
    return sum / (probes.x * probes.y);
}

/// Every place that has a solid angle keeps a share, so that none is lost to the probes or to the rounding of the sums.
void fill_with_floor(std::vector<double> weights, std::span<const double> solid_angles, GridCell size, float* cdf) {
    const double light = std::reduce(weights.begin(), weights.end());
    const double floor = light > 0 ? 0.01 * light / std::reduce(solid_angles.begin(), solid_angles.end()) : 1;
    for (size_t i = 0; i < weights.size(); ++i) weights[i] += floor * solid_angles[i];
    fill_grid_cdf(weights, size, cdf);
}

}  // namespace

SkyTable::SkyTable(Device& device, const Scene& scene, const Light& light) {
    std::vector<float> decoded_bytes;
    const TextureView image =
        light.texture != none ? host_image_view(scene, scene.textures[light.texture], decoded_bytes) : TextureView{};
    cells = cells_for(image);
    const GridCell size = cells.size, blocks = cells.blocks(), block_size = cells.block_size();
    const size_t block_count = size_t(blocks.x) * blocks.y;

    std::vector<double> fluxes(block_count), solid_angles(block_count);
    std::vector<Vec3> directions(block_count);
    std::vector<float> table(block_count * GridDistribution::length(block_size));
    tbb::parallel_for(0, int(block_count), [&](int number) {
        std::vector<double> own_fluxes(size_t(block_size.x) * block_size.y), own_angles(own_fluxes.size());
        double u_sum = 0, v_sum = 0;
        for (int i = 0; i < std::ssize(own_fluxes); ++i) {
            const GridCell cell =
                cells.cell_of({number % blocks.x, number / blocks.x}, {i % block_size.x, i / block_size.x});
            if (cell.x >= size.x || cell.y >= size.y) continue;
            const Vec2 uv{(float(cell.x) + 0.5F) / float(size.x), (float(cell.y) + 0.5F) / float(size.y)};
            own_angles[i] = sky_stretch(light.layout, uv.y) / (double(size.x) * size.y);
            own_fluxes[i] = own_angles[i] * mean_luminance_of(image, size, cell);
            solid_angles[number] += own_angles[i];
            fluxes[number] += own_fluxes[i];
            u_sum += own_fluxes[i] * uv.x;
            v_sum += own_fluxes[i] * uv.y;
        }
        if (const double sum = fluxes[number]; sum > 0)
            directions[number] = layout_direction(light.layout, {float(u_sum / sum), float(v_sum / sum)});
        fill_with_floor(own_fluxes, own_angles, block_size, &table[number * GridDistribution::length(block_size)]);
    });
    cell_cdfs = Buffer<float>(device, table);
    const double flux = std::reduce(fluxes.begin(), fluxes.end());
    mean_luminance = float(flux / (4 * pi));

    table.resize(NormalBins::count * GridDistribution::length(blocks));
    for (int bin = 0; bin < NormalBins::count; ++bin) {
        std::vector<double> weights = fluxes;
        if (bin != NormalBins::all_sides) {
            const Vec3 normal = NormalBins::center(bin);
            for (size_t i = 0; i < block_count; ++i) weights[i] *= NormalBins::usefulness(dot(normal, directions[i]));
        }
        useful_shares[bin] = flux > 0 ? float(std::reduce(weights.begin(), weights.end()) / flux) : 1;
        fill_with_floor(weights, solid_angles, blocks, &table[bin * GridDistribution::length(blocks)]);
    }
    block_cdfs = Buffer<float>(device, table);
}

}  // namespace restir
