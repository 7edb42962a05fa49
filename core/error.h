#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace restir {

/// A fault in what the user gave us (exit status 2). The message is one line: "file:place: cause".
class InputError : public std::runtime_error {
public:
    template <class... Args>
    explicit InputError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Its message, in words that a user can act on.
std::string cause_of(const std::exception& error);

/// "unknown <what> 'name'; did you mean 'nearest'?", the nearest being by edit distance.
std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& valid);

}  // namespace restir
