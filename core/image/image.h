#pragma once

#include <cstddef>
#include <vector>

namespace restir {

/// Float pixels on the host, top row first, channels interleaved.
struct Image {
    int width = 0, height = 0, channels = 3;
    std::vector<float> values;

    Image() = default;
    Image(int columns, int rows, int channel_count = 3)
        : width(columns), height(rows), channels(channel_count), values(pixel_count() * channel_count) {}

    size_t pixel_count() const { return size_t(width) * size_t(height); }
};

}  // namespace restir
