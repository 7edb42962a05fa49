// The common PNG, read with libdeflate. Inflating is most of the time that a textured scene takes to load, and the
// zlib under OpenImageIO needs over twice as long for it.
#include "core/import/png.h"

#include "core/error.h"

#include <libdeflate.h>

#include <bit>
#include <cstring>

namespace restir {
namespace {

constexpr std::string_view signature = "\x89PNG\r\n\x1a\n";
constexpr size_t chunk_frame = 12;  // length, name and checksum
constexpr size_t best_compression = 1032;

uint32_t big_endian(std::string_view bytes, size_t at) {
    uint32_t value = 0;
    std::memcpy(&value, &bytes[at], sizeof value);
    return std::byteswap(value);
}

struct Chunks {
    std::string_view header;
    std::string data;
};

std::optional<Chunks> read_chunks(std::string_view bytes, const std::string& name) {
    Chunks chunks;
    chunks.data.reserve(bytes.size());
    while (bytes.size() >= chunk_frame && big_endian(bytes, 0) <= bytes.size() - chunk_frame) {
        const std::string_view chunk = bytes.substr(4, 4 + size_t(big_endian(bytes, 0)));
        if (libdeflate_crc32(0, chunk.data(), chunk.size()) != big_endian(bytes, 4 + chunk.size())) break;
        if (chunk.starts_with("tRNS")) return {};
        if (chunk.starts_with("IHDR")) chunks.header = chunk.substr(4);
        if (chunk.starts_with("IDAT")) chunks.data += chunk.substr(4);
        if (chunk.starts_with("IEND")) return chunks;
        bytes.remove_prefix(chunk.size() + 8);
    }
    // libpng would refuse it too, but prints a line of its own first.
    throw InputError("{}: the PNG file is cut short or damaged", name);
}

/// Paeth's predictor: whichever neighbour is nearest to left + above − corner.
int nearest_neighbour(int left, int above, int corner) {
    const int to_left = std::abs(above - corner);
    const int to_above = std::abs(left - corner);
    const int to_corner = std::abs(left + above - 2 * corner);
    const int other = to_above <= to_corner ? above : corner;
    return to_left <= std::min(to_above, to_corner) ? left : other;
}

template <size_t Channels, class Predict>
void add_prediction(const uint8_t* stored, const uint8_t* above, uint8_t* row, size_t size, Predict predict) {
    std::array<int, Channels> left{}, corner{};
    for (size_t at = 0; at < size; at += Channels) {
#pragma GCC unroll 4
        for (size_t c = 0; c < Channels; ++c) {
            const int up = above[at + c];
            left[c] = row[at + c] = uint8_t(stored[at + c] + predict(left[c], up, corner[c]));
            corner[c] = up;
        }
    }
}

/// Undoes each row's filter in place, and closes the gaps that the filters' bytes leave.
template <size_t Channels>
bool unfilter(Bitmap& bitmap) {
    const size_t size = size_t(bitmap.width) * Channels;
    const std::vector<uint8_t> zeros(size);
    for (size_t y = 0; y < size_t(bitmap.height); ++y) {
        const uint8_t* const stored = &bitmap.bytes[y * (size + 1)];
        uint8_t* const row = &bitmap.bytes[y * size];
        const auto add = [&](auto predict) {
            add_prediction<Channels>(stored + 1, y == 0 ? zeros.data() : row - size, row, size, predict);
        };
        switch (*stored) {
            case 0: std::memmove(row, stored + 1, size); break;
            case 1: add([](int left, int, int) { return left; }); break;
            case 2: add([](int, int above, int) { return above; }); break;
            case 3: add([](int left, int above, int) { return (left + above) / 2; }); break;
            case 4: add([](int left, int above, int corner) { return nearest_neighbour(left, above, corner); }); break;
            default: return false;
        }
    }
    bitmap.bytes.resize(size * size_t(bitmap.height));
    return true;
}

}  // namespace

std::optional<Bitmap> decode_plain_png(std::string_view bytes, const std::string& name) {
    const std::optional<Chunks> chunks =
        bytes.starts_with(signature) ? read_chunks(bytes.substr(signature.size()), name) : std::nullopt;
    if (!chunks || chunks->header.size() != 13) return {};
    const std::string_view header = chunks->header;
    constexpr std::array channels_of_type = {1, 0, 3, 0, 2, 0, 4};
    const size_t width = big_endian(header, 0);
    const size_t height = big_endian(header, 4);
    const int channels = uint8_t(header[9]) < channels_of_type.size() ? channels_of_type[uint8_t(header[9])] : 0;
    const bool plain = header[8] == 8 && channels > 0 && header.substr(10) == std::string_view("\0\0\0", 3);
    if (!plain || std::min(width, height) == 0 || std::max(width, height) > max_image_side) return {};
    const size_t size = (width * channels + 1) * height;
    if (size > std::min(max_image_bytes, chunks->data.size() * best_compression)) return {};

    Bitmap bitmap{int(width), int(height), channels, TexelType::uint8, std::vector<uint8_t>(size)};
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater || libdeflate_zlib_decompress(inflater.get(), chunks->data.data(), chunks->data.size(),
                                                bitmap.bytes.data(), size, nullptr) != LIBDEFLATE_SUCCESS) {
        return {};
    }
    constexpr std::array unfilters = {unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>};
    if (!unfilters[channels - 1](bitmap)) return {};
    return bitmap;
}

}  // namespace restir
