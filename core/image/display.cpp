#include "core/image/display.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace restir {
namespace {

/// Standard deviations of the bloom's three Gaussians, in image heights.
constexpr std::array<double, 3> bloom_widths{0.005, 0.015, 0.045};

/// Blurs the columns, and returns them as rows. Weights are renormalised at the borders, so a flat image stays flat.
Image blur_and_transpose(const Image& image, double sigma) {
    const int radius = int(std::ceil(3 * sigma));
    const size_t channels = image.channels, stride = image.width * channels;
    Image result(image.height, image.width, image.channels);
    tbb::parallel_for(0, image.height, [&](int y) {
        std::vector<float> sum(stride);
        float total = 0;
        for (int source = std::max(y - radius, 0); source <= std::min(y + radius, image.height - 1); ++source) {
            const auto weight = float(std::exp(-0.5 * std::pow((source - y) / sigma, 2)));
            const float* row = &image.values[source * stride];
            total += weight;
#pragma omp simd
            for (size_t i = 0; i < stride; ++i) sum[i] += weight * row[i];
        }
        for (size_t x = 0; x < size_t(image.width); ++x) {
            for (size_t c = 0; c < channels; ++c) {
                result.values[(x * image.height + y) * channels + c] = sum[x * channels + c] / total;
            }
        }
    });
    return result;
}

float tone_curve(float value, Tonemap tonemap) {
    const float x = value > 0 ? std::min(value, 1e12F) : 0;
    switch (tonemap) {
        case Tonemap::aces: {
            // Narkowicz's rational fit (2016). The factor 0.6 takes out the exposure that is built into it.
            const float t = 0.6F * x;
            return std::min(t * (2.51F * t + 0.03F) / (t * (2.43F * t + 0.59F) + 0.14F), 1.0F);
        }
        case Tonemap::reinhard: return x / (1 + x);
        case Tonemap::clamp: break;
    }
    return std::min(x, 1.0F);
}

float encode_srgb(float x) { return x <= 0.0031308F ? 12.92F * x : 1.055F * std::pow(x, 1 / 2.4F) - 0.055F; }

}  // namespace

Image with_bloom(const Image& image, double share) {
    Image result = image;
    for (float& value : result.values) value *= float(1 - share);
    for (const double width : bloom_widths) {
        const double sigma = width * image.height;
        const Image blurred = blur_and_transpose(blur_and_transpose(image, sigma), sigma);
        const auto weight = float(share / bloom_widths.size());
        for (size_t i = 0; i < result.values.size(); ++i) result.values[i] += weight * blurred.values[i];
    }
    return result;
}

Image display_transform(const Image& image, const Display& display) {
    Image result = display.bloom > 0 ? with_bloom(image, display.bloom) : image;
    const auto gain = float(std::exp2(display.exposure));
    tbb::parallel_for(tbb::blocked_range<size_t>(0, result.values.size(), 1 << 14), [&](const auto& range) {
        for (size_t i = range.begin(); i < range.end(); ++i)
            result.values[i] = encode_srgb(tone_curve(gain * result.values[i], display.tonemap));
    });
    return result;
}

}  // namespace restir
