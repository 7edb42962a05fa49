#include "core/lights/sky_table.h"

#include <tbb/parallel_for.h>

#include "core/lights/emitters.h"
#include "core/math/cdf.h"
#include "core/scene/flat_materials.h"

namespace restir {

SkyTable::SkyTable(Device& device, const Scene& scene, const Light& light) {
    constexpr int least_cells = 32;
    constexpr int most_cells = 4096;
    std::vector<float> decoded_bytes;
    const bool textured = light.texture != none;
    const TextureView image =
        textured ? host_image_view(scene, scene.textures[light.texture], decoded_bytes) : TextureView{};
    const auto cells = [&](int texels) {
        return texels == 0 ? least_cells : min(texels * max(least_cells / texels, 1), most_cells);
    };
    columns = cells(image.width);
    rows = cells(image.height);
    // Two probes a texel each way integrate a bilinear image exactly.
    const int probes_x = 2 * (1 + max(image.width - 1, 0) / columns);
    const int probes_y = 2 * (1 + max(image.height - 1, 0) / rows);

    const auto cell_luminance = [&](int column, int row) {
        double sum = 0;
        for (int i = 0; i < probes_x * probes_y; ++i) {
            const int across = i % probes_x;
            const int down = i / probes_x;
            const Vec2 uv{(float(column) + (float(across) + 0.5F) / float(probes_x)) / float(columns),
                          (float(row) + (float(down) + 0.5F) / float(probes_y)) / float(rows)};
            sum += textured ? luminance(max(sample_image(image, uv), splat(0))) : 1;
        }
        return sum / (probes_x * probes_y);
    };
    // Every cell keeps a share, so that none is lost to the probes or to the rounding of the sums.
    const auto fill = [](std::vector<double>& weights, float* table) {
        const double total = std::reduce(weights.begin(), weights.end());
        for (double& weight : weights) weight += 0.005 * total / double(weights.size());
        fill_cdf(weights, table);
        return total;
    };

    std::vector<float> table(rows + 1 + size_t(rows) * size_t(columns + 1));
    std::vector<double> row_weights(rows);
    tbb::parallel_for(0, rows, [&](int row) {
        std::vector<double> weights(columns);
        for (int column = 0; column < columns; ++column) weights[column] = cell_luminance(column, row);
        row_weights[row] = fill(weights, &table[rows + 1 + size_t(row) * size_t(columns + 1)]) *
                           sky_stretch(light.layout, (float(row) + 0.5F) / float(rows));
    });
    mean_luminance = float(fill(row_weights, table.data()) / (4 * pi * double(rows) * columns));
    cdf = Buffer<float>(device, table);
}

}  // namespace restir
