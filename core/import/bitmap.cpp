// Image files as textures. Texels keep their stored values: the scene format says how they are encoded.
#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/import/context.h"
#include "core/import/png.h"

namespace restir {
namespace {

std::string first_line(const std::string& message) { return message.substr(0, message.find('\n')); }

/// The file's channels that make grey or RGB, then alpha if it has one. Depth, ids and other layers are left out.
std::vector<int> kept_channels(const OIIO::ImageSpec& spec) {
    std::vector<int> kept = {spec.channelindex("R"), spec.channelindex("G"), spec.channelindex("B")};
    int alpha = spec.alpha_channel;
    if (alpha >= spec.nchannels) alpha = spec.channelindex("A");  // the GIF reader names a channel past the last
    if (spec.nchannels == 1) alpha = -1;
    if (std::ranges::min(kept) < 0) {
        kept.clear();
        for (int channel = 0; channel < spec.nchannels && kept.size() < 3; ++channel) {
            if (channel != alpha) kept.push_back(channel);
        }
        if (kept.size() == 2) kept.pop_back();
    }
    if (alpha >= 0) kept.push_back(alpha);
    return kept;
}

/// Packs the `kept` channels of texels that have `stored` channels of `size` bytes each.
std::vector<uint8_t> select_channels(const std::vector<uint8_t>& bytes, int stored, const std::vector<int>& kept,
                                     size_t size) {
    std::vector<uint8_t> selected(bytes.size() / stored * kept.size());
    uint8_t* out = selected.data();
    for (size_t texel = 0; texel < bytes.size(); texel += stored * size) {
        for (const int channel : kept) out = std::copy_n(&bytes[texel + channel * size], size, out);
    }
    return selected;
}

void require_finite(const Bitmap& bitmap, const std::string& name) {
    for (size_t index = 0; index < bitmap.bytes.size() / sizeof(float); ++index) {
        float value = 0;
        std::memcpy(&value, &bitmap.bytes[index * sizeof(float)], sizeof(float));
        if (is_finite(value)) continue;
        const size_t texel = index / bitmap.channels;
        throw InputError("{}: the texel in column {}, row {} is not finite", name, texel % bitmap.width,
                         texel / bitmap.width);
    }
}

OIIO::ImageInput::unique_ptr open_image(const std::string& name, OIIO::Filesystem::IOProxy* memory) {
    OIIO::ImageSpec hints;
    hints["oiio:UnassociatedAlpha"] = 1;
    // The argument is lost when OpenImageIO reopens the image with the hints.
    if (memory != nullptr) hints.attribute("oiio:ioproxy", OIIO::TypeDesc::PTR, static_cast<const void*>(&memory));
    auto input = OIIO::ImageInput::open(name, &hints, memory);
    if (!input) throw InputError("{}: not a readable image: {}", name, first_line(OIIO::geterror()));
    input->threads(1);  // images are read in parallel with each other
    return input;
}

/// A truncated JPEG reads "successfully", and only leaves an error behind.
void require_read(bool succeeded, const OIIO::ImageInput& input, const std::string& name) {
    if (!succeeded || input.has_error()) throw InputError("{}: damaged image: {}", name, first_line(input.geterror()));
}

/// Reads every row, or the last tile, and keeps none.
void require_whole(OIIO::ImageInput& input, const std::string& name) {
    const OIIO::ImageSpec spec = input.spec();
    const bool tiled = spec.tile_width > 0;
    std::vector<std::byte> piece(tiled ? spec.tile_bytes(true) : spec.scanline_bytes(true));
    if (tiled) {
        const auto last = [](int size, int tile) { return (size - 1) / tile * tile; };
        require_read(input.read_native_tile(0, 0, spec.x + last(spec.width, spec.tile_width),
                                            spec.y + last(spec.height, spec.tile_height), 0, piece.data()),
                     input, name);
    }
    for (int y = 0; !tiled && y < spec.height; ++y)
        require_read(input.read_native_scanline(0, 0, spec.y + y, 0, piece.data()), input, name);
}

Bitmap decode(const std::string& name, OIIO::Filesystem::IOProxy* memory) {
    auto input = open_image(name, memory);
    const OIIO::ImageSpec spec = input->spec();
    if (spec.deep || spec.depth != 1 || spec.nchannels < 1 || spec.width < 1 || spec.height < 1) {
        throw InputError("{}: not a flat two-dimensional image", name);
    }
    const std::vector<int> kept = kept_channels(spec);
    const int stored = std::ranges::max(kept) + 1;
    const bool is_integer = spec.format == OIIO::TypeUInt8 || spec.format == OIIO::TypeUInt16;
    const OIIO::TypeDesc format = is_integer ? spec.format : OIIO::TypeFloat;
    if (spec.width > max_image_side || spec.height > max_image_side ||
        spec.image_pixels() * stored * format.size() > max_image_bytes) {
        throw InputError("{}: {} x {} texels are past the limit of {} a side and {} GiB", name, spec.width, spec.height,
                         max_image_side, max_image_bytes >> 30);
    }

    Bitmap bitmap{spec.width, spec.height, int(kept.size()), TexelType::float32};
    if (is_integer) bitmap.type = format == OIIO::TypeUInt8 ? TexelType::uint8 : TexelType::uint16;
    // A header that claims far more than its file could hold must prove that, before it is given the memory.
    const size_t size = spec.image_pixels() * stored * format.size();
    if (size > (size_t(1) << 28) &&
        size / 1000 > (memory != nullptr ? memory->size() : OIIO::Filesystem::file_size(name))) {
        require_whole(*input, name);
        input.reset();
        if (memory != nullptr) memory->seek(0);
        input = open_image(name, memory);
    }
    bitmap.bytes.resize(size);
    require_read(input->read_image(0, 0, 0, stored, format, bitmap.bytes.data()), *input, name);
    if (stored != bitmap.channels || !std::ranges::is_sorted(kept)) {
        bitmap.bytes = select_channels(bitmap.bytes, stored, kept, format.size());
    }
    if (!is_integer) require_finite(bitmap, name);
    return bitmap;
}

}  // namespace

Bitmap read_bitmap(const std::filesystem::path& file) {
    if (OIIO::Strutil::iends_with(file.string(), ".png")) {
        if (std::optional<Bitmap> bitmap = decode_plain_png(read_file(file), file.string())) return std::move(*bitmap);
    }
    return decode(file.string(), nullptr);
}

Bitmap decode_bitmap(std::string_view bytes, const std::string& name) {
    if (std::optional<Bitmap> bitmap = decode_plain_png(bytes, name)) return std::move(*bitmap);
    OIIO::Filesystem::IOMemReader memory(bytes.data(), bytes.size());
    return decode(name, &memory);
}

}  // namespace restir
