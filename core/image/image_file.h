// Rendered images on disk. The extension picks the format.
#pragma once

#include <filesystem>
#include <string>

#include "core/image/display.h"

namespace restir {

/// Limits on an image that is rendered or read back.
constexpr int max_image_side = 16384;
constexpr int64_t max_image_pixels = int64_t(8192) * 8192;

/// Throws InputError, headed by `place`, past those limits.
void check_image_size(int64_t width, int64_t height, std::string_view place);

enum class ImageFormat : uint8_t { exr, png, jpg, npy };

/// Throws InputError for an extension that we do not write.
ImageFormat output_format(const std::filesystem::path& file);

struct Layer {
    std::string name;
    Image image;
};

/// An RGB image, and what each format keeps with it. Of a histogram, PNG and JPG show the total. An EXR has that as its
/// colours, each bin as a layer (bin0000, …), and the bins' count, start and end in the attribute "restir:histogram".
struct Picture {
    Image image;
    Display display;             ///< PNG and JPG
    std::vector<Layer> layers;   ///< EXR
    std::string job;             ///< EXR: the header's attribute "restir:job"
    int64_t partial_frames = 0;  ///< EXR: if positive, the attribute "restir:partial"
};

/// The same picture always gives the same bytes, and the file appears atomically.
void write_picture(const std::filesystem::path& file, const Picture& picture);
/// Writes values from 0 to 1 as they are, to a PNG or JPG file.
void write_shown(const std::filesystem::path& file, const Image& shown);

/// The values that a file stores, integers scaled to [0, 1]: its colours without alpha, or the named layer of an EXR.
/// Without a layer, a histogram's file gives the histogram.
Image read_image(const std::filesystem::path& file, const std::string& layer = {});
/// As `read_image`, but it refuses files of integers, which hold display values.
Image read_radiance(const std::filesystem::path& file);
/// The resolved job in the header of an EXR that we wrote; empty for any other file.
std::string read_job_header(const std::filesystem::path& file);

}  // namespace restir
