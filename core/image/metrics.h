// The errors of an image against a reference.
#pragma once

#include <map>
#include <span>
#include <string>

#include "core/image/display.h"

namespace restir {

/// By name: mse, display_mse, relmse, nmse and mape. One that would divide an error by a black reference is infinite.
using Metrics = std::map<std::string, double>;

/// One byte for each pixel, not zero inside a region. An empty one stands for the whole image.
using Mask = std::span<const uint8_t>;

/// An RGB reference, ready to score any number of images. Throws InputError for images that are not finite or do not
/// match it in size. Each bin of a histogram counts as a pixel of its own, inside the mask if its pixel is.
class Scorer {
public:
    Scorer(Image reference, const Display& display);
    /// The reference is the mean of two independent renders of equal quality. Scores then include `corrected_mse`,
    /// mean (I − R₁)(I − R₂), whose expectation is the image's MSE against the truth.
    Scorer(const Image& first_half, const Image& second_half, const Display& display);

    /// One result for each mask. Every mean, also that of the reference in `nmse` and `mape`, is over the mask.
    /// The scores of either half estimate the reference's own error: R₁ − R is distributed as R − truth is.
    std::vector<Metrics> score(const Image& image, std::span<const Mask> masks) const;
    Metrics score(const Image& image) const;

    const Image& reference() const { return reference_; }

private:
    Metrics score_region(const Image& image, const Image& shown, Mask mask) const;

    Display display_;
    Image reference_, shown_reference_;
    std::vector<float> half_difference_;  ///< (R₁ − R₂)/2, or empty
};

}  // namespace restir
