// 64-bit digests that tell whether something has changed. They are no defence against forgery.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace restir {

/// `earlier` is the digest of what came before.
uint64_t digest(std::string_view bytes, uint64_t earlier = 0);
/// Of their contents alone. One that cannot be read counts as empty.
uint64_t digest_files(std::span<const std::filesystem::path> files, uint64_t earlier = 0);
/// Of the renderer's code as it was loaded, whatever has become of its file since.
uint64_t digest_of_build();

}  // namespace restir
