#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/error.h"
#include "core/image/metrics.h"

namespace restir {
namespace {

using doctest::Approx;

Image flat(int width, int height, float value) {
    Image image(width, height);
    std::ranges::fill(image.values, value);
    return image;
}

float shown(float value, const Display& display) { return display_transform(flat(1, 1, value), display).values[0]; }

Image noisy(float mean, float deviation, std::mt19937& random) {
    Image image(200, 200);
    std::normal_distribution<float> normal(mean, deviation);
    for (float& value : image.values) value = normal(random);
    return image;
}

}  // namespace

TEST_CASE("the display transform follows the manual's formulas") {
    const Display clamp{.tonemap = Tonemap::clamp};
    CHECK(shown(0.18F, clamp) == Approx(0.461356));
    CHECK(shown(0.002F, clamp) == Approx(0.02584));
    CHECK(shown(7, clamp) == Approx(1));
    CHECK(shown(0.045F, {.exposure = 2, .tonemap = Tonemap::clamp}) == Approx(0.461356));
    CHECK(shown(1, {.tonemap = Tonemap::reinhard}) == Approx(shown(0.5F, clamp)));
    CHECK(shown(1, {}) == Approx(shown(0.9216F / 1.3688F, clamp)));
    for (const Tonemap tonemap : {Tonemap::aces, Tonemap::reinhard, Tonemap::clamp}) {
        CHECK(shown(-1, {.tonemap = tonemap}) == 0);
        CHECK(shown(3e38F, {.exposure = 10, .tonemap = tonemap}) == Approx(1));
    }
}

TEST_CASE("bloom moves light and adds none") {
    const Display bloom{.tonemap = Tonemap::clamp, .bloom = 0.25};
    for (const float value : display_transform(flat(9, 40, 0.18F), bloom).values) CHECK(value == Approx(0.461356));

    // This faint, sRGB is linear.
    const int width = 151, height = 201;
    const size_t centre = 3 * size_t(100 * width + 75), row = 3 * size_t(width);
    Image spot(width, height);
    spot.values[centre] = 0.003F;
    const std::vector<float> values = display_transform(spot, bloom).values;
    CHECK(std::accumulate(values.begin(), values.end(), 0.0) / 12.92 / 0.003 == Approx(1).epsilon(1e-3));
    CHECK(values[centre] / 12.92 / 0.003 == Approx(0.765).epsilon(0.002));
    CHECK(values[centre + 3 * size_t(7)] > 0);
    CHECK(values[centre + 3 * size_t(7)] / values[centre - 7 * row] == Approx(1));
    CHECK(values[centre + 1] == 0);
}

TEST_CASE("metrics equal their definitions, over the image and over a mask") {
    Image reference(2, 1), image(2, 1);
    reference.values = {1, 1, 1, 0, 0, 0};
    image.values = {1.5F, 1, 1, 0, 0.1F, 0};
    const Scorer scorer(reference, {.tonemap = Tonemap::clamp});
    const Metrics whole = scorer.score(image);
    CHECK(whole.at("mse") == Approx(0.26 / 6));
    CHECK(whole.at("relmse") == Approx((0.25 / 1.01 + 1) / 6));
    CHECK(whole.at("nmse") == Approx(0.26 / 3));
    CHECK(whole.at("mape") == Approx((0.5 / 1.005 + 0.1 / 0.005) / 6));
    CHECK(whole.at("display_mse") == Approx(0.349190 * 0.349190 / 6));
    CHECK(!whole.contains("corrected_mse"));

    const std::vector<uint8_t> left{1, 0}, right{0, 1}, nothing{0, 0};
    const auto parts = scorer.score(image, std::vector<Mask>{left, right});
    CHECK(parts[0].at("mse") == Approx(0.25 / 3));
    CHECK(parts[0].at("mape") == Approx(0.5 / 1.01 / 3));
    CHECK(std::isinf(parts[1].at("nmse")));
    CHECK_THROWS_AS(scorer.score(image, std::vector<Mask>{nothing}), InputError);
}

TEST_CASE("metrics refuse images that cannot be scored") {
    const Scorer scorer(flat(2, 3, 1), {});
    CHECK_THROWS_WITH(scorer.score(flat(3, 2, 1)), "the image is 3x2 and the reference is 2x3");
    Image broken = flat(2, 3, 1);
    broken.values[16] = std::nanf("");
    CHECK_THROWS_WITH(scorer.score(broken), "the image is not finite at pixel (1, 2)");
}

TEST_CASE("two halves give the reference's noise, and take it out of the MSE") {
    std::mt19937 random(1);
    const Image first = noisy(1, 0.2F, random), second = noisy(1, 0.2F, random);
    const Scorer scorer(first, second, {});
    const Metrics metrics = scorer.score(noisy(1, 0.1F, random));
    CHECK(metrics.at("mse") / 0.03 == Approx(1).epsilon(0.01));
    CHECK(metrics.at("corrected_mse") / 0.01 == Approx(1).epsilon(0.03));
    CHECK(scorer.score(first).at("mse") / 0.02 == Approx(1).epsilon(0.01));
}

}  // namespace restir
