// What each command does with its arguments. All of them throw on failure.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace restir::cli {

/// Flags as they were typed, under the job's keys.
using Flags = std::map<std::string, std::vector<std::string>>;

void render(const std::vector<std::string>& inputs, const Flags& flags);
void info(const std::string& input, const Flags& flags, bool json);
void diff(const std::string& image, const std::string& reference, const Flags& flags, bool json);
void integrators(const std::string& name, bool json);

/// Replaces this process with the Python package's `command` (compare, report or examples).
[[noreturn]] void hand_over(const std::string& command, const std::string& input, const Flags& flags);

}  // namespace restir::cli
