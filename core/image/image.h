#pragma once

#include <cstddef>
#include <vector>

namespace restir {

constexpr int max_bins = 8192;

/// The path-length axis of a histogram: `count` equal bins that tile [start, end). A plain image has none.
struct Bins {
    int count = 0;
    double start = 0, end = 0;

    bool operator==(const Bins&) const = default;
    /// False for the bins of a bare array, which count as 1 wide.
    bool has_lengths() const { return end > start; }
    double width() const { return has_lengths() ? (end - start) / count : 1; }
    std::vector<double> edges() const {
        std::vector<double> all;
        for (int i = 0; i <= count && has_lengths(); ++i) all.push_back(i == count ? end : start + i * width());
        return all;
    }
    /// How many colours a pixel holds.
    int cells() const { return count > 0 ? count : 1; }
};

/// Float pixels on the host, top row first, channels interleaved.
struct Image {
    int width = 0, height = 0, channels = 3;
    std::vector<float> values;
    Bins bins;  ///< if there are any, the channels are the RGB of each bin in turn

    Image() = default;
    Image(int columns, int rows, int channel_count = 3)
        : width(columns), height(rows), channels(channel_count), values(pixel_count() * channel_count) {}
    Image(int columns, int rows, const Bins& axis) : Image(columns, rows, 3 * axis.cells()) { bins = axis; }

    size_t pixel_count() const { return size_t(width) * size_t(height); }

    /// Of a histogram, the radiance in its range: the sum of its bins times their width.
    Image total() const {
        Image sum(width, height);
        for (size_t i = 0; i < sum.values.size(); ++i) {
            double all = 0;
            for (int bin = 0; bin < bins.count; ++bin) all += values[i / 3 * channels + 3 * bin + i % 3];
            sum.values[i] = float(all * bins.width());
        }
        return sum;
    }
};

}  // namespace restir
