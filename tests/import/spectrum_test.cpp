#include "core/import/spectrum.h"

#include "tests/import/scratch_folder.h"

using namespace restir;
using namespace restir::scratch;

TEST_CASE("spectra become the colours that Mitsuba 3 finds") {
    const Spectrum ramp = spectrum_from_pairs({400, 0.1, 500, 0.2, 600, 0.8, 700, 0.9}, "");
    check_near(reflectance_rgb(ramp), {0.958689F, 0.446356F, 0.10571F}, 2e-3F);
    check_near(emission_rgb(ramp), {1.10355F, 0.428732F, 0.0887223F}, 2e-3F);
    check_near(reflectance_rgb({{300, 0.5}, {900, 0.5}}), splat(0.5F));
}

TEST_CASE("a narrow line counts in full") {
    // Its area is 1, ȳ is 1 at 555 nm, and ȳ's own area is 106.857. Green is −0.969 x̄ + 1.876 ȳ + 0.042 z̄.
    const Rgb line = emission_rgb({{554.9, 0}, {555, 10}, {555.1, 0}});
    CHECK(line.y == doctest::Approx(1.3799 / 106.857).epsilon(1e-3).scale(0));
    CHECK(line.z == 0);
}

TEST_CASE("a blackbody has Planck's radiance, and at 2856 K the colour of illuminant A") {
    CHECK(blackbody(5000)[500 - 360].value == doctest::Approx(12107.2).epsilon(1e-4));
    const Rgb color = normalized_emission_rgb(blackbody(2856));
    check_near(color, named_spectrum("stdillum-A", ""), 2e-3F);
    CHECK(luminance(color) == doctest::Approx(1));
    CHECK(is_black(normalized_emission_rgb(blackbody(0))));
}

TEST_CASE("named spectra") {
    check_near(named_spectrum("metal-Cu-k", ""), {3.91326F, 2.45305F, 2.14209F}, 1e-4F);
    check_near(named_conductor("Au", "").eta, {0.143036F, 0.375307F, 1.44205F}, 1e-4F);
    CHECK(named_spectrum("glass-BK7", "").x == doctest::Approx(1.5185));
    CHECK(named_ior("water", "") == 1.333F);
    CHECK_FALSE(is_named_spectrum("copper.spd"));
    check_error([] { named_spectrum("metal-cu-k", "a:3"); }, "a:3: unknown spectrum 'metal-cu-k'; did you mean");
}

TEST_CASE("spectrum files") {
    const Spectrum read = spectrum_from_text("\xEF\xBB\xBF# nm, value\r\n400, 1 # blue\r\n7e2\t+0.5", "");
    REQUIRE(read.size() == 2);
    CHECK(read[1].nanometres == 700);
    CHECK(read[1].value == 0.5);
    check_error([] { spectrum_from_text("500 1 400 1", "a.spd"); }, "a.spd: a spectrum's wavelengths must rise");
    check_error([] { spectrum_from_text("0.4 1 0.7 1", "a.spd"); }, "wavelengths are in nanometres");
    check_error([] { spectrum_from_text("400 1 500 nan", "a.spd"); }, "'nan' is not a finite number");
}
