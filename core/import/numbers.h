// Numbers in text files, whatever the locale.
#pragma once

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace restir {

/// The number that all of `word` spells, if it is one and is finite as a float.
inline std::optional<double> to_number(std::string_view word) {
    if (word.starts_with('+')) word.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) return {};
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) return {};
    return value;
}

/// The numbers in `text`, between any of `separators`. Throws InputError, headed by `place`, at anything else.
std::vector<double> parse_numbers(std::string_view text, std::string_view place,
                                  std::string_view separators = ", \t\r\n");

}  // namespace restir
