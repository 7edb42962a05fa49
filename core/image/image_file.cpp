#include "core/image/image_file.h"

#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/atomic_file.h"
#include "core/error.h"
#include "core/image/npy.h"
#include "core/import/context.h"

namespace restir {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& file) { return OIIO::Strutil::lower(file.extension().string()); }

std::string channel_name(const std::string& layer, int channel, int count) {
    std::string name = count == 1 ? "Y" : count <= 4 ? std::string(1, "RGBA"[channel]) : fmt::format("{:04}", channel);
    return layer.empty() ? name : layer + "." + name;
}

constexpr const char* bins_attribute = "restir:histogram";

std::string bin_layer(int bin) { return fmt::format("bin{:04}", bin); }

/// Each of `specs` is a part of the file. `pixels(part)` gives its values.
void encode_and_write(const fs::path& file, std::vector<OIIO::ImageSpec> specs,
                      const std::function<std::vector<float>(size_t)>& pixels) {
    for (OIIO::ImageSpec& spec : specs)
        spec.attribute("DateTime", "");  // Otherwise the time of day goes into the file.
    OIIO::Filesystem::IOVecOutput memory;
    const std::string name = "image" + extension_of(file);
    const auto output = OIIO::ImageOutput::create(name, &memory);
    bool good = output && output->open(name, int(specs.size()), specs.data());
    for (size_t part = 0; good && part < specs.size(); ++part) {
        good = (part == 0 || output->open(name, specs[part], OIIO::ImageOutput::AppendSubimage)) &&
               output->write_image(OIIO::TypeFloat, pixels(part).data());
    }
    if (!good || !output->close())
        throw std::runtime_error(fmt::format("{}: {}", file.string(), output ? output->geterror() : OIIO::geterror()));
    write_atomically(file, {reinterpret_cast<const char*>(memory.buffer().data()), memory.buffer().size()});
}

void write_exr(const fs::path& file, const Picture& picture) {
    // OpenImageIO reads no more than 1,024 channels in one part, so a long histogram takes several.
    constexpr int bins_per_part = 256;
    struct Channel {
        const Image* image;
        int index;
    };
    const Image& whole = picture.image;
    const Bins& bins = whole.bins;
    const size_t parts = (bins.cells() + bins_per_part - 1) / bins_per_part;
    std::vector<OIIO::ImageSpec> specs(parts, {whole.width, whole.height, 0, OIIO::TypeFloat});
    std::vector<std::vector<Channel>> channels(parts);
    const auto add = [&](size_t part, const std::string& layer, const Image& image, int first, int count) {
        for (int c = 0; c < count; ++c) {
            specs[part].channelnames.push_back(channel_name(layer, c, count));
            channels[part].push_back({&image, first + c});
        }
        specs[part].nchannels += count;
    };
    const Image total = bins.count > 0 ? whole.total() : Image();
    add(0, "", bins.count > 0 ? total : whole, 0, bins.count > 0 ? 3 : whole.channels);
    for (int bin = 0; bin < bins.count; ++bin) add(bin / bins_per_part, bin_layer(bin), whole, 3 * bin, 3);
    for (const Layer& layer : picture.layers) add(0, layer.name, layer.image, 0, layer.image.channels);

    for (OIIO::ImageSpec& spec : specs) spec.attribute("compression", "zip");
    if (bins.count > 0) specs[0].attribute(bins_attribute, fmt::format("{} {} {}", bins.count, bins.start, bins.end));
    if (!picture.job.empty()) specs[0].attribute("restir:job", picture.job);
    if (picture.partial_frames > 0) specs[0].attribute("restir:partial", int(picture.partial_frames));
    encode_and_write(file, specs, [&](size_t part) {
        std::vector<float> values(whole.pixel_count() * channels[part].size());
        for (size_t pixel = 0, i = 0; pixel < whole.pixel_count(); ++pixel) {
            for (const auto& [image, index] : channels[part])
                values[i++] = image->values[pixel * image->channels + index];
        }
        return values;
    });
}

/// The file's channels that make up `layer`, in order.
std::vector<int> channels_of(const OIIO::ImageSpec& spec, const std::string& layer, const std::string& file) {
    std::vector<int> found;
    std::vector<std::string> layers;
    for (int c = 0; c < spec.nchannels; ++c) {
        const std::string name(spec.channel_name(c));
        const size_t dot = name.rfind('.');
        const std::string owner = dot == std::string::npos ? "" : name.substr(0, dot);
        if (!owner.empty()) layers.push_back(owner);
        if (owner == layer && !(layer.empty() && (c == spec.alpha_channel || c == spec.z_channel))) found.push_back(c);
    }
    if (found.empty()) throw InputError("{}: {}", file, unknown_name("layer", layer, layers));
    return found;
}

Bins stored_bins(const OIIO::ImageSpec& spec) {
    Bins bins;
    std::istringstream text(spec.get_string_attribute(bins_attribute));
    return text >> bins.count >> bins.start >> bins.end && bins.count > 0 ? bins : Bins{};
}

std::vector<int> channels_of(const OIIO::ImageSpec& spec, const Bins& bins, const std::string& file) {
    std::map<std::string, int> indices;
    for (int c = 0; c < spec.nchannels; ++c) indices.emplace(spec.channel_name(c), c);
    std::vector<int> found;
    for (int c = 0; c / 3 < bins.count; ++c) {
        const std::string name = channel_name(bin_layer(c / 3), c % 3, 3);
        if (!indices.contains(name)) throw InputError("{}: the histogram lacks its channel {}", file, name);
        found.push_back(indices.at(name));
    }
    return found;
}

Image read_any(const fs::path& file, const std::string& layer, bool radiance_only) {
    const std::string name = file.string();
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) throw InputError("{}: no such file", name);
    if (extension_of(file) == ".npy") {
        if (!layer.empty()) throw InputError("{}: {}", name, unknown_name("layer", layer, {}));
        return decode_npy(read_file(file), name);
    }
    const auto refuse = [&](const std::string& cause) {
        return InputError("{}: cannot read the image: {}", name, cause.substr(0, cause.find('\n')));
    };
    OIIO::ImageSpec hints;
    hints.attribute("oiio:UnassociatedAlpha", 1);
    const auto input = OIIO::ImageInput::open(name, &hints);
    if (!input) throw refuse(OIIO::geterror());
    OIIO::ImageSpec spec = input->spec();
    if (radiance_only && !spec.format.is_floating_point()) {
        throw InputError("{}: it holds display values, and metrics need linear radiance: use .exr or .npy", name);
    }
    check_image_size(spec.width, spec.height, name);
    // The channels of a histogram's parts are numbered in one run.
    std::vector<int> starts{0, spec.nchannels};
    for (int part = 1; stored_bins(spec).count > 0 && input->seek_subimage(part, 0); ++part) {
        const OIIO::ImageSpec& next = input->spec();
        if (next.width != spec.width || next.height != spec.height) throw refuse("its parts differ in size");
        std::ranges::copy(next.channelnames, std::back_inserter(spec.channelnames));
        starts.push_back(spec.nchannels += next.nchannels);
    }
    const Bins bins = layer.empty() ? stored_bins(spec) : Bins{};
    const std::vector<int> channels = bins.count > 0 ? channels_of(spec, bins, name) : channels_of(spec, layer, name);
    Image image(spec.width, spec.height, int(channels.size()));
    image.bins = bins;
    for (size_t part = 0; part + 1 < starts.size(); ++part) {
        std::vector<std::pair<size_t, int>> moves;
        for (size_t c = 0; c < channels.size(); ++c) {
            if (channels[c] >= starts[part] && channels[c] < starts[part + 1])
                moves.emplace_back(c, channels[c] - starts[part]);
        }
        if (moves.empty()) continue;
        Image all(spec.width, spec.height, starts[part + 1] - starts[part]);
        if (!input->read_image(int(part), 0, 0, all.channels, OIIO::TypeFloat, all.values.data()) || input->has_error())
            throw refuse(input->geterror());
        for (size_t pixel = 0; pixel < image.pixel_count(); ++pixel) {
            for (const auto& [to, from] : moves)
                image.values[pixel * image.channels + to] = all.values[pixel * all.channels + from];
        }
    }
    return image;
}

}  // namespace

void check_image_size(int64_t width, int64_t height, std::string_view place) {
    if (std::min(width, height) < 1 || std::max(width, height) > max_image_side || width * height > max_image_pixels) {
        throw InputError("{}: an image of {}x{} is past the limits: 1 to {} pixels a side, and {} in all", place, width,
                         height, max_image_side, max_image_pixels);
    }
}

ImageFormat output_format(const fs::path& file) {
    const std::string extension = extension_of(file);
    if (extension == ".exr") return ImageFormat::exr;
    if (extension == ".png") return ImageFormat::png;
    if (extension == ".jpg" || extension == ".jpeg") return ImageFormat::jpg;
    if (extension == ".npy") return ImageFormat::npy;
    throw InputError("{}: an output must end in .exr, .png, .jpg or .npy", file.string());
}

void write_picture(const fs::path& file, const Picture& picture) {
    switch (output_format(file)) {
        case ImageFormat::exr: write_exr(file, picture); break;
        case ImageFormat::npy: write_atomically(file, encode_npy(picture.image)); break;
        case ImageFormat::png:
        case ImageFormat::jpg: {
            const Image& image = picture.image;
            write_shown(file, display_transform(image.bins.count > 0 ? image.total() : image, picture.display));
        }
    }
}

void write_shown(const fs::path& file, const Image& shown) {
    OIIO::ImageSpec spec(shown.width, shown.height, shown.channels, OIIO::TypeUInt8);
    spec.attribute("oiio:ColorSpace", "sRGB");
    if (output_format(file) == ImageFormat::jpg) {
        spec.attribute("compression", "jpeg:95");
        spec.attribute("jpeg:subsampling", "4:4:4");
    }
    encode_and_write(file, {spec}, [&](size_t /*part*/) { return shown.values; });
}

Image read_image(const fs::path& file, const std::string& layer) { return read_any(file, layer, false); }

Image read_radiance(const fs::path& file) { return read_any(file, {}, true); }

std::string read_job_header(const fs::path& file) {
    const auto input = extension_of(file) == ".exr" ? OIIO::ImageInput::open(file.string()) : nullptr;
    return input ? std::string(input->spec().get_string_attribute("restir:job")) : std::string();
}

}  // namespace restir
