// The names of the files that jobs write.
#pragma once

#include <span>

#include "core/render/job.h"

namespace restir {

/// The last run of '#' in the file's name becomes `number`, padded with zeros. A name that has none stays as it is.
std::filesystem::path numbered(const std::filesystem::path& pattern, int number);

/// The file that `output` stands for in one image of the job. In a sequence, out.exr is short for out.####.exr.
std::filesystem::path image_path(const Job& job, const std::filesystem::path& output, int image);

/// Whether each image of a sequence gets a statistics file of its own, as stats.####.json asks.
bool numbers_its_stats(const Job& job);

/// Every image and statistics file of the job.
std::vector<std::filesystem::path> output_files(const Job& job);

/// Throws InputError unless every one of `outputs` can be written, is named once, and is none of `inputs`.
void check_outputs(std::span<const std::filesystem::path> outputs, std::span<const std::filesystem::path> inputs);

/// Where an image goes if its render is stopped: out.partial.exr.
std::filesystem::path partial_path(const std::filesystem::path& output);

}  // namespace restir
