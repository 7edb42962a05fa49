// Spectra in scene files, turned into linear Rec. 709. Colours outside its gamut have their negative channels set to 0.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/math/vec.h"

namespace restir {

struct SpectrumSample {
    double nanometres, value;
};

/// Linear between its samples, and zero outside them.
using Spectrum = std::vector<SpectrumSample>;

/// From wavelengths and values in turn. Throws InputError, headed by `place`, unless the wavelengths rise.
Spectrum spectrum_from_pairs(const std::vector<double>& numbers, std::string_view place);
/// From the text of an .spd file: such pairs, with `#` comments.
Spectrum spectrum_from_text(std::string_view text, std::string_view place);
/// Planck's law, in W/(m² sr nm).
Spectrum blackbody(double kelvin);

/// The colour of a reflectance (or of an index of refraction) under D65: a constant 1 is white.
Rgb reflectance_rgb(const Spectrum& spectrum);
/// The colour of a light: a constant 1 has luminance 1.
Rgb emission_rgb(const Spectrum& spectrum);
/// The colour of a light, scaled to luminance 1 as pbrt does. Black if it has none.
Rgb normalized_emission_rgb(const Spectrum& spectrum);

/// pbrt-v4's `metal-*-eta`, `metal-*-k`, `glass-*` (the index at 550 nm, as a grey) and `stdillum-*` and
/// `illum-acesD60` (at luminance 1). Throws InputError, headed by `place`, for any other name.
Rgb named_spectrum(std::string_view name, std::string_view place);
bool is_named_spectrum(std::string_view name);

struct ComplexIor {
    Rgb eta, k;
};

/// Mitsuba's conductor presets ("Au", "Cu_palik") and named indices of refraction ("bk7", "water").
ComplexIor named_conductor(std::string_view name, std::string_view place);
float named_ior(std::string_view name, std::string_view place);

}  // namespace restir
