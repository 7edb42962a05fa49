#include "core/image/npy.h"

#include <OpenImageIO/strutil.h>

#include <bit>
#include <cstring>

#include "core/error.h"

namespace restir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

template <class T>
T load(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// What follows `key` and its colon in the header, which is a Python dictionary.
OIIO::string_view value_of(std::string_view header, std::string_view key) {
    const size_t colon = header.find(':', header.find(key));
    return colon == std::string_view::npos ? "" : OIIO::Strutil::lstrip(header.substr(colon + 1));
}

}  // namespace

std::string encode_npy(const Image& image) {
    const std::string pixel =
        image.bins.count > 0 ? fmt::format("{}, 3", image.bins.count) : fmt::to_string(image.channels);
    std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, {})}}", image.height,
                                     image.width, pixel);
    header.resize(117, ' ');  // The data then starts at byte 128.
    header += '\n';
    std::string bytes = std::string(magic) + std::string{1, 0, char(header.size()), 0} + header;
    bytes.append(reinterpret_cast<const char*>(image.values.data()), image.values.size() * sizeof(float));
    return bytes;
}

Image decode_npy(std::string_view bytes, const std::string& name) {
    if (bytes.size() < 12 || !bytes.starts_with(magic)) throw InputError("{}: not a NumPy array file", name);
    const bool first_version = bytes[6] == 1;
    const size_t start = first_version ? 10 : 12;
    const size_t length = first_version ? load<uint16_t>(&bytes[8]) : load<uint32_t>(&bytes[8]);
    if (start + length > bytes.size()) throw InputError("{}: the file ends within its header", name);
    const std::string_view header = bytes.substr(start, length), data = bytes.substr(start + length);

    const bool doubles = OIIO::Strutil::starts_with(value_of(header, "'descr'"), "'<f8'");
    if (!doubles && !OIIO::Strutil::starts_with(value_of(header, "'descr'"), "'<f4'")) {
        throw InputError("{}: the array is not of little-endian float32 or float64", name);
    }
    const bool transposed = OIIO::Strutil::starts_with(value_of(header, "'fortran_order'"), "True");
    std::vector<int> shape;
    OIIO::string_view text = value_of(header, "'shape'");
    OIIO::Strutil::parse_char(text, '(');
    for (int extent = 0; OIIO::Strutil::parse_int(text, extent) && extent > 0; OIIO::Strutil::parse_char(text, ',')) {
        shape.push_back(extent);
    }
    if (shape.size() == 2) shape.push_back(1);
    const bool histogram = shape.size() == 4 && shape[3] == 3 && shape[2] <= max_bins;
    if ((shape.size() != 3 && !histogram) || !OIIO::Strutil::parse_char(text, ')')) {
        throw InputError("{}: the array is not height x width, height x width x channels or height x width x bins x 3",
                         name);
    }
    const size_t height = shape[0], width = shape[1], channels = shape[2] * (histogram ? 3 : 1), item = doubles ? 8 : 4;
    if (data.size() / item / channels / width < height) throw InputError("{}: the file ends within its data", name);

    Image image(shape[1], shape[0], int(channels));
    if (histogram) image.bins = {shape[2]};
    const auto stored_index = [&](size_t i) {
        if (!transposed) return i;
        const size_t y = i / channels / width, x = i / channels % width, channel = i % channels;
        const size_t plane = histogram ? channel % 3 * shape[2] + channel / 3 : channel;
        return (plane * width + x) * height + y;
    };
    for (size_t i = 0; i < image.values.size(); ++i) {
        const char* source = &data[item * stored_index(i)];
        image.values[i] = doubles ? float(load<double>(source)) : load<float>(source);
    }
    return image;
}

}  // namespace restir
