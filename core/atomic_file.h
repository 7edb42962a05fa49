// Files that appear whole or not at all.
#pragma once

#include <filesystem>
#include <string_view>

namespace restir {

/// Throws InputError unless `write_atomically` could write `file` now. It leaves nothing behind.
void check_writable(const std::filesystem::path& file);

/// Writes beside `file`, flushes to the disk and renames. If that fails, an earlier `file` stays as it was.
void write_atomically(const std::filesystem::path& file, std::string_view bytes);

}  // namespace restir
