#include "core/import/context.h"

#include <OpenImageIO/strutil.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <zlib.h>
#include <atomic>

#include <cstring>
#include <fstream>

namespace restir {
namespace {

namespace fs = std::filesystem;

std::string inflate_file(const fs::path& file) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(file.c_str(), "rb"), gzclose);
    if (!stream) throw InputError("{}: cannot be read: {}", file.string(), std::generic_category().message(errno));
    constexpr unsigned block = 1U << 18;
    gzbuffer(stream.get(), block);
    std::string bytes;
    for (int got = block; got == block;) {
        const size_t size = bytes.size();
        if (size > max_file_bytes) {
            throw InputError("{}: inflates to more than the limit of {} GiB", file.string(), max_file_bytes >> 30);
        }
        bytes.resize(size + block);
        got = gzread(stream.get(), bytes.data() + size, block);
        bytes.resize(size + std::max(got, 0));
    }
    int status = Z_OK;
    gzerror(stream.get(), &status);
    if (status != Z_OK) throw InputError("{}: the compressed data is cut short or damaged", file.string());
    return bytes;
}

/// Every existing path that equals `folder / relative` but for letter case.
std::vector<fs::path> match_any_case(const fs::path& folder, const fs::path& relative) {
    std::vector<fs::path> matches{relative.is_absolute() ? relative.root_path() : folder};
    for (const fs::path& part : relative.relative_path()) {
        std::vector<fs::path> deeper;
        for (const fs::path& parent : matches) {
            std::error_code ignored;
            if (fs::exists(parent / part, ignored)) {
                deeper.push_back(parent / part);
                continue;
            }
            for (const auto& entry : fs::directory_iterator(parent.empty() ? "." : parent, ignored)) {
                const fs::path name = entry.path().filename();
                if (OIIO::Strutil::iequals(name.string(), part.string())) deeper.push_back(parent / name);
            }
        }
        matches = std::move(deeper);
    }
    std::ranges::sort(matches);
    return matches;
}

template <class Value>
void check_attribute(const std::vector<Value>& values, size_t vertices, std::string_view name, std::string_view place) {
    if (!values.empty() && values.size() != vertices) {
        throw InputError("{}: the mesh has {} vertices, but a {} for {}", place, vertices, name, values.size());
    }
    for (size_t i = 0; i < values.size(); ++i) {
        for (const float number : std::bit_cast<std::array<float, sizeof(Value) / sizeof(float)>>(values[i])) {
            if (!is_finite(number)) throw InputError("{}: the {} of vertex {} is not finite", place, name, i);
        }
    }
}

void check_mesh(const Mesh& mesh, std::string_view place) {
    const size_t vertices = mesh.positions.size();
    check_attribute(mesh.positions, vertices, "position", place);
    check_attribute(mesh.normals, vertices, "normal", place);
    check_attribute(mesh.uvs, vertices, "texture coordinate", place);
    check_attribute(mesh.second_uvs, vertices, "second texture coordinate", place);
    check_attribute(mesh.tangents, vertices, "tangent", place);
    check_attribute(mesh.colors, vertices, "colour", place);
    for (size_t i = 0; i < mesh.triangles.size(); ++i) {
        const uint32_t highest = std::ranges::max(mesh.triangles[i]);
        if (highest >= vertices) {
            throw InputError("{}: triangle {} names vertex {}, but there are only {}", place, i, highest, vertices);
        }
    }
}

}  // namespace

std::string read_file(const fs::path& file) {
    std::error_code error;
    const size_t size = fs::file_size(file, error);
    if (error) throw InputError("{}: cannot be read: {}", file.string(), error.message());
    if (size > max_file_bytes) {
        throw InputError("{}: is larger than the limit of {} GiB", file.string(), max_file_bytes >> 30);
    }
    if (OIIO::Strutil::iends_with(file.string(), ".gz")) return inflate_file(file);
    std::string bytes(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::streamsize(size))) {
        throw InputError("{}: cannot be read: {}", file.string(), std::generic_category().message(errno));
    }
    return bytes;
}

std::string excerpt(std::string_view text) {
    constexpr size_t longest = 200;
    // The debug format escapes control characters and invalid UTF-8, and adds quotes.
    const std::string quoted = fmt::format("{:?}", text.substr(0, longest));
    return quoted.substr(1, quoted.size() - 2) + (text.size() > longest ? "..." : "");
}

std::string format_of(const fs::path& file) {
    const std::string extension = OIIO::Strutil::lower(file.extension().string());
    return extension == ".gz" ? OIIO::Strutil::lower(file.stem().extension().string()) : extension;
}

bool has_transparency(const Bitmap& bitmap) {
    if (bitmap.channels % 2 != 0) return false;
    const size_t size = size_t(1) << int(bitmap.type);
    const auto opaque = bitmap.type == TexelType::float32 ? std::bit_cast<uint32_t>(1.0F) : ~0U;
    for (size_t at = (bitmap.channels - 1) * size; at < bitmap.bytes.size(); at += bitmap.channels * size) {
        if (std::memcmp(&bitmap.bytes[at], &opaque, size) != 0) return true;
    }
    return false;
}

ImportContext::ImportContext(ImportOptions import_options) : options(std::move(import_options)) {}

fs::path ImportContext::find_file(std::string_view name, const fs::path& folder, std::string_view place) {
    fs::path file = folder / name;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) {
        std::string slashed(name);
        std::ranges::replace(slashed, '\\', '/');
        std::vector<fs::path> matches = match_any_case(folder, slashed);
        std::erase_if(matches, [&](const fs::path& match) { return !fs::is_regular_file(match, ignored); });
        if (matches.empty()) throw InputError("{}: there is no file '{}'", place, excerpt(file.string()));
        if (matches.size() > 1) {
            throw InputError("{}: '{}' could be '{}' or '{}'; give the exact letter case", place, excerpt(name),
                             matches[0].string(), matches[1].string());
        }
        file = matches.front();
    }
    // The shorter spelling lets two names of one file share its data, but ".." after a link leads elsewhere.
    if (fs::path plain = file.lexically_normal(); plain != file && fs::equivalent(plain, file, ignored)) file = plain;
    if (recorded_.insert(file.string()).second) scene.files.push_back(file);
    return file;
}

template <class Asset>
int32_t ImportContext::reserve(Pending<Asset>& pending, std::vector<std::shared_ptr<const Asset>>& assets,
                               const std::string& key, std::function<Asset()> reader) {
    const auto index = int32_t(assets.size());
    if (!key.empty()) {
        const auto [entry, is_new] = pending.known.try_emplace(key, index);
        if (!is_new) return entry->second;
    }
    assets.emplace_back();
    pending.readers.emplace_back(index, std::move(reader));
    return index;
}

int32_t ImportContext::add_mesh(const std::string& key, std::function<Mesh()> reader, std::string place) {
    if (place.empty()) place = key;
    if (place.empty()) {
        place =
            fmt::format("{}: mesh {}", scene.files.empty() ? "scene" : scene.files[0].string(), scene.meshes.size());
    }
    return reserve<Mesh>(meshes_, scene.meshes, key, [read = std::move(reader), place = std::move(place)] {
        Mesh mesh = read();
        check_mesh(mesh, place);
        return mesh;
    });
}

int32_t ImportContext::add_image(const std::string& key, std::function<Bitmap()> reader) {
    return reserve(images_, scene.images, key, std::move(reader));
}

int32_t ImportContext::add_image(const fs::path& file) {
    return add_image(file.string(), [file] { return read_bitmap(file); });
}

void ImportContext::read_pending() {
    auto images = std::exchange(images_.readers, {});
    auto meshes = std::exchange(meshes_.readers, {});
    // Every reader runs, so that the error reported does not depend on the threads' timing.
    std::vector<std::exception_ptr> errors(images.size() + meshes.size());
    // They start one by one and in order, since the first, the images, take longest.
    std::atomic<size_t> next = 0;
    const auto read_next = [&](size_t /*turn*/) {
        const size_t i = next++;
        try {
            if (i < images.size()) {
                auto& [index, reader] = images[i];
                scene.images[index] = std::make_shared<const Bitmap>(std::exchange(reader, {})());
            } else {
                auto& [index, reader] = meshes[i - images.size()];
                scene.meshes[index] = std::make_shared<const Mesh>(std::exchange(reader, {})());
            }
        } catch (...) {
            errors[i] = std::current_exception();
        }
    };
    tbb::parallel_for(size_t(0), errors.size(), read_next, tbb::simple_partitioner());
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
}

void ImportContext::unsupported(std::string_view place, std::string_view feature, std::string_view substitute) {
    std::string refusal = fmt::format("{}: {}", place, feature);
    if (recorded_.contains(refusal)) return;
    // A head of hair is a million curves, and the message must stay readable.
    constexpr size_t places_listed = 5;
    const size_t uses = ++uses_[std::string(feature)];
    if (uses > places_listed + 1) return;
    recorded_.insert(refusal);
    if (uses > places_listed) refusal = fmt::format("{} and later: {}", place, feature);
    scene.approximations.push_back(fmt::format("{}, rendered as {}", refusal, substitute));
    refusals_.push_back(std::move(refusal));
}

void ImportContext::note(std::string text) {
    if (recorded_.insert(text).second) scene.notes.push_back(std::move(text));
}

Scene ImportContext::finish() {
    if (!refusals_.empty() && !options.approximate) {
        throw InputError("{} (not supported; --approximate renders with substitutes)", fmt::join(refusals_, "; "));
    }
    read_pending();
    if (scene.materials.empty()) scene.add_material({});
    return std::move(scene);
}

}  // namespace restir
