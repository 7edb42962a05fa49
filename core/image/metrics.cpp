#include "core/image/metrics.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace restir {
namespace {

void check_image(const Image& image, std::string_view role) {
    if (image.channels != 3 * image.bins.cells())
        throw InputError("the {} has {} channels, and metrics need 3", role, image.channels);
    if (image.values.empty()) throw InputError("the {} has no pixels", role);
    const auto bad = std::ranges::find_if(image.values, [](float value) { return !std::isfinite(value); });
    if (bad != image.values.end()) {
        const auto pixel = (bad - image.values.begin()) / image.channels;
        throw InputError("the {} is not finite at pixel ({}, {})", role, pixel % image.width, pixel / image.width);
    }
}

void check_sizes(const Image& image, const Image& reference) {
    if (image.bins.count != reference.bins.count)
        throw InputError("the image has {} bins and the reference has {}", image.bins.count, reference.bins.count);
    if (image.bins.has_lengths() && reference.bins.has_lengths() && !(image.bins == reference.bins)) {
        throw InputError("the image's bins span {} to {}, and the reference's {} to {}", image.bins.start,
                         image.bins.end, reference.bins.start, reference.bins.end);
    }
    if (image.width == reference.width && image.height == reference.height) return;
    throw InputError("the image is {}x{} and the reference is {}x{}", image.width, image.height, reference.width,
                     reference.height);
}

Image mean_of(const Image& first, const Image& second) {
    check_image(first, "reference");
    check_image(second, "reference");
    check_sizes(first, second);
    Image mean = first;
    for (size_t i = 0; i < mean.values.size(); ++i) mean.values[i] = 0.5F * (first.values[i] + second.values[i]);
    return mean;
}

double luminance_at(const Image& image, size_t pixel) {
    const float* rgb = &image.values[3 * pixel];
    return 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
}

double squared(double x) { return x * x; }

/// No error is no error, even against black.
double relative(double error, double scale) { return error == 0 ? 0 : error / std::abs(scale); }

}  // namespace

Scorer::Scorer(Image reference, const Display& display) : display_(display), reference_(std::move(reference)) {
    check_image(reference_, "reference");
    shown_reference_ = display_transform(reference_, display_);
}

Scorer::Scorer(const Image& first_half, const Image& second_half, const Display& display)
    : Scorer(mean_of(first_half, second_half), display) {
    half_difference_.resize(first_half.values.size());
    for (size_t i = 0; i < half_difference_.size(); ++i) {
        half_difference_[i] = 0.5F * (first_half.values[i] - second_half.values[i]);
    }
}

std::vector<Metrics> Scorer::score(const Image& image, std::span<const Mask> masks) const {
    check_image(image, "image");
    check_sizes(image, reference_);
    const Image shown = display_transform(image, display_);
    std::vector<Metrics> results;
    for (const Mask mask : masks) results.push_back(score_region(image, shown, mask));
    return results;
}

Metrics Scorer::score(const Image& image) const {
    const Mask everything;
    return score(image, {&everything, 1}).front();
}

Metrics Scorer::score_region(const Image& image, const Image& shown, Mask mask) const {
    if (!mask.empty() && mask.size() != image.pixel_count()) throw InputError("the mask is not of the image's size");
    const auto for_each_pixel = [&](auto&& visit) {
        const size_t cells = image.bins.cells();
        for (size_t pixel = 0; pixel < image.pixel_count(); ++pixel) {
            if (!mask.empty() && mask[pixel] == 0) continue;
            for (size_t cell = 0; cell < cells; ++cell) visit(pixel * cells + cell);
        }
    };
    double pixels = 0, luminance_sum = 0;
    for_each_pixel([&](size_t pixel) {
        pixels += 1;
        luminance_sum += luminance_at(reference_, pixel);
    });
    if (pixels == 0) throw InputError("the mask holds no pixel");

    double mse = 0, display_mse = 0, relmse = 0, mape = 0, energy = 0, noise = 0;
    for_each_pixel([&](size_t pixel) {
        const double mape_scale = luminance_at(reference_, pixel) + 0.01 * luminance_sum / pixels;
        for (size_t i = 3 * pixel; i < 3 * pixel + 3; ++i) {
            const double truth = reference_.values[i], error = image.values[i] - truth;
            mse += squared(error);
            display_mse += squared(double(shown.values[i]) - shown_reference_.values[i]);
            relmse += squared(error) / (squared(truth) + 0.01);
            mape += relative(std::abs(error), mape_scale);
            energy += squared(truth);
            if (!half_difference_.empty()) noise += squared(half_difference_[i]);
        }
    });
    const double count = 3 * pixels;
    Metrics metrics{{"mse", mse / count},
                    {"display_mse", display_mse / count},
                    {"relmse", relmse / count},
                    {"nmse", relative(mse, energy)},
                    {"mape", mape / count}};
    // (I − R₁)(I − R₂) = (I − R)² − ((R₁ − R₂)/2)².
    if (!half_difference_.empty()) metrics["corrected_mse"] = (mse - noise) / count;
    return metrics;
}

}  // namespace restir
