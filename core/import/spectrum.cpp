#include "core/import/spectrum.h"

#include <algorithm>
#include <array>

#include "core/import/context.h"
#include "core/import/numbers.h"

namespace restir {
namespace {

constexpr int shortest = 360, longest = 830, table_step = 5;  // nanometres

/// The CIE 1931 2° observer's x̄, ȳ and z̄, and the CIE illuminant D65.
constexpr std::array<std::array<double, 4>, (longest - shortest) / table_step + 1> cie = {
    {{0.0001299, 3.917e-06, 0.0006061, 46.638},
     {0.0002321, 6.965e-06, 0.001086, 49.364},
     {0.0004149, 1.239e-05, 0.001946, 52.089},
     {0.0007416, 2.202e-05, 0.003486, 51.032},
     {0.001368, 3.9e-05, 0.00645, 49.975},
     {0.002236, 6.4e-05, 0.01055, 52.312},
     {0.004243, 0.00012, 0.02005, 54.648},
     {0.00765, 0.000217, 0.03621, 68.701},
     {0.01431, 0.000396, 0.06785, 82.755},
     {0.02319, 0.00064, 0.1102, 87.12},
     {0.04351, 0.00121, 0.2074, 91.486},
     {0.07763, 0.00218, 0.3713, 92.459},
     {0.1344, 0.004, 0.6456, 93.432},
     {0.2148, 0.0073, 1.039, 90.057},
     {0.2839, 0.0116, 1.386, 86.682},
     {0.3285, 0.01684, 1.623, 95.774},
     {0.3483, 0.023, 1.747, 104.86},
     {0.3481, 0.0298, 1.783, 110.94},
     {0.3362, 0.038, 1.772, 117.01},
     {0.3187, 0.048, 1.744, 117.41},
     {0.2908, 0.06, 1.669, 117.81},
     {0.2511, 0.0739, 1.528, 116.34},
     {0.1954, 0.09098, 1.288, 114.86},
     {0.1421, 0.1126, 1.042, 115.39},
     {0.09564, 0.139, 0.813, 115.92},
     {0.05795, 0.1693, 0.6162, 112.37},
     {0.03201, 0.208, 0.4652, 108.81},
     {0.0147, 0.2586, 0.3533, 109.08},
     {0.0049, 0.323, 0.272, 109.35},
     {0.0024, 0.4073, 0.2123, 108.58},
     {0.0093, 0.503, 0.1582, 107.8},
     {0.0291, 0.6082, 0.1117, 106.3},
     {0.06327, 0.71, 0.07825, 104.79},
     {0.1096, 0.7932, 0.05725, 106.24},
     {0.1655, 0.862, 0.04216, 107.69},
     {0.2257, 0.9149, 0.02984, 106.05},
     {0.2904, 0.954, 0.0203, 104.41},
     {0.3597, 0.9803, 0.0134, 104.22},
     {0.4334, 0.995, 0.00875, 104.05},
     {0.5121, 1, 0.00575, 102.02},
     {0.5945, 0.995, 0.0039, 100},
     {0.6784, 0.9786, 0.00275, 98.167},
     {0.7621, 0.952, 0.0021, 96.334},
     {0.8425, 0.9154, 0.0018, 96.061},
     {0.9163, 0.87, 0.00165, 95.788},
     {0.9786, 0.8163, 0.0014, 92.237},
     {1.026, 0.757, 0.0011, 88.686},
     {1.057, 0.6949, 0.001, 89.346},
     {1.062, 0.631, 0.0008, 90.006},
     {1.046, 0.5668, 0.0006, 89.803},
     {1.003, 0.503, 0.00034, 89.599},
     {0.9384, 0.4412, 0.00024, 88.649},
     {0.8544, 0.381, 0.00019, 87.699},
     {0.7514, 0.321, 0.0001, 85.494},
     {0.6424, 0.265, 5e-05, 83.289},
     {0.5419, 0.217, 3e-05, 83.494},
     {0.4479, 0.175, 2e-05, 83.699},
     {0.3608, 0.1382, 1e-05, 81.863},
     {0.2835, 0.107, -1.906e-21, 80.027},
     {0.2187, 0.0816, 0, 80.121},
     {0.1649, 0.061, 0, 80.215},
     {0.1212, 0.04458, 0, 81.246},
     {0.0874, 0.032, 0, 82.278},
     {0.0636, 0.0232, 0, 80.281},
     {0.04677, 0.017, 0, 78.284},
     {0.0329, 0.01192, 0, 74.003},
     {0.0227, 0.00821, 0, 69.721},
     {0.01584, 0.005723, 0, 70.665},
     {0.01136, 0.004102, 0, 71.609},
     {0.008111, 0.002929, 0, 72.979},
     {0.00579, 0.002091, 0, 74.349},
     {0.004109, 0.001484, 0, 67.977},
     {0.002899, 0.001047, 0, 61.604},
     {0.002049, 0.00074, 0, 65.745},
     {0.00144, 0.00052, 0, 69.886},
     {0.0009999, 0.0003611, 0, 72.486},
     {0.0006901, 0.0002492, 0, 75.087},
     {0.000476, 0.0001719, 0, 69.34},
     {0.0003323, 0.00012, 0, 63.593},
     {0.0002348, 8.48e-05, 0, 55.005},
     {0.0001662, 6e-05, 0, 46.418},
     {0.0001174, 4.24e-05, 0, 56.612},
     {8.308e-05, 3e-05, 0, 66.805},
     {5.871e-05, 2.12e-05, 0, 65.094},
     {4.151e-05, 1.499e-05, 0, 63.383},
     {2.935e-05, 1.06e-05, 0, 63.383},
     {2.067e-05, 7.466e-06, 0, 63.383},
     {1.456e-05, 5.258e-06, 0, 63.383},
     {1.025e-05, 3.703e-06, 0, 63.383},
     {7.221e-06, 2.608e-06, 0, 63.383},
     {5.086e-06, 1.837e-06, 0, 63.383},
     {3.582e-06, 1.293e-06, 0, 63.383},
     {2.523e-06, 9.109e-07, 0, 63.383},
     {1.777e-06, 6.415e-07, 0, 63.383},
     {1.251e-06, 4.518e-07, 0, 63.383}}};

std::array<double, 4> cie_at(double nanometres) {
    const double position = (nanometres - shortest) / table_step;
    const size_t row = std::min(size_t(position), cie.size() - 2);
    std::array<double, 4> values{};
    for (size_t i = 0; i < 4; ++i) values[i] = std::lerp(cie[row][i], cie[row + 1][i], position - double(row));
    return values;
}

/// The integral of `spectrum` against the observer, optionally under D65. It steps through the spectrum's own
/// intervals, so that a narrow line counts in full.
std::array<double, 3> tristimulus(const Spectrum& spectrum, bool under_d65) {
    std::array<double, 3> sum{};
    for (size_t i = 1; i < spectrum.size(); ++i) {
        const SpectrumSample &left = spectrum[i - 1], &right = spectrum[i];
        const double low = std::max<double>(left.nanometres, shortest);
        const double high = std::min<double>(right.nanometres, longest);
        if (low >= high) continue;
        const int steps = int(std::ceil(high - low));
        const double width = (high - low) / steps;
        for (int step = 0; step < steps; ++step) {
            const double at = low + (step + 0.5) * width;
            const double value =
                std::lerp(left.value, right.value, (at - left.nanometres) / (right.nanometres - left.nanometres));
            const std::array<double, 4> weights = cie_at(at);
            for (size_t c = 0; c < 3; ++c) sum[c] += value * weights[c] * (under_d65 ? weights[3] : 1) * width;
        }
    }
    return sum;
}

Rgb to_rgb(const std::array<double, 3>& xyz, double unit) {
    const Vec3 c{float(xyz[0] / unit), float(xyz[1] / unit), float(xyz[2] / unit)};
    return max(splat(0), Rgb{dot({3.240479F, -1.537150F, -0.498535F}, c), dot({-0.969256F, 1.875991F, 0.041556F}, c),
                             dot({0.055648F, -0.204043F, 1.057311F}, c)});
}

Spectrum flat() { return {{shortest, 1}, {longest, 1}}; }

}  // namespace

Spectrum spectrum_from_pairs(const std::vector<double>& numbers, std::string_view place) {
    if (numbers.size() < 4 || numbers.size() % 2 != 0) {
        throw InputError("{}: a spectrum needs two or more pairs of wavelength and value, not {} numbers", place,
                         numbers.size());
    }
    Spectrum spectrum;
    for (size_t i = 0; i < numbers.size(); i += 2) {
        if (i > 0 && !(numbers[i] > numbers[i - 2])) {
            throw InputError("{}: a spectrum's wavelengths must rise, but {} follows {}", place, numbers[i],
                             numbers[i - 2]);
        }
        spectrum.push_back({numbers[i], numbers[i + 1]});
    }
    if (spectrum.back().nanometres <= shortest || spectrum.front().nanometres >= longest) {
        throw InputError("{}: the spectrum lies outside {} to {} nm; wavelengths are in nanometres", place, shortest,
                         longest);
    }
    return spectrum;
}

Spectrum spectrum_from_text(std::string_view text, std::string_view place) {
    std::vector<double> numbers;
    for (text = without_bom(text); !text.empty();) {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        for (const double number : parse_numbers(line.substr(0, line.find('#')), place)) numbers.push_back(number);
        text.remove_prefix(std::min(text.size(), line.size() + 1));
    }
    return spectrum_from_pairs(numbers, place);
}

Spectrum blackbody(double kelvin) {
    constexpr double first_constant = 1.191042972e-16;  // 2hc², W m²/sr
    constexpr double second_constant = 1.438776877e-2;  // hc/k, m K
    Spectrum spectrum;
    for (int nanometres = shortest; nanometres <= longest; ++nanometres) {
        const double metres = nanometres * 1e-9;
        const double per_metre =
            first_constant / (std::pow(metres, 5) * std::expm1(second_constant / (metres * kelvin)));
        spectrum.push_back({double(nanometres), kelvin > 0 ? per_metre * 1e-9 : 0});
    }
    return spectrum;
}

Rgb reflectance_rgb(const Spectrum& spectrum) {
    static const std::array<double, 3> white = tristimulus(flat(), true);
    return to_rgb(tristimulus(spectrum, true), white[1]) / to_rgb(white, white[1]);
}

Rgb emission_rgb(const Spectrum& spectrum) {
    static const double unit = tristimulus(flat(), false)[1];
    return to_rgb(tristimulus(spectrum, false), unit);
}

Rgb normalized_emission_rgb(const Spectrum& spectrum) {
    const std::array<double, 3> xyz = tristimulus(spectrum, false);
    return xyz[1] > 0 ? to_rgb(xyz, xyz[1]) : Rgb{};
}

}  // namespace restir
