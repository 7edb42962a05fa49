// Mitsuba's `.serialized` files: zlib-compressed meshes, one after another, and then a table of their offsets.
#include <zlib.h>

#include <cstring>
#include <fstream>

#include "core/import/mitsuba/importer.h"

namespace restir::mitsuba {
namespace {

constexpr uint16_t magic = 0x041C;
constexpr uint32_t has_normals = 0x1, has_uvs = 0x2, has_colors = 0x8, is_double = 0x2000;

class SerializedFile {
public:
    explicit SerializedFile(const std::filesystem::path& file) : name_(file.string()), file_(file, std::ios::binary) {
        if (!file_) throw InputError("{}: cannot be read: {}", name_, std::generic_category().message(errno));
        if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
    }
    ~SerializedFile() { inflateEnd(&stream_); }
    SerializedFile(const SerializedFile&) = delete;
    SerializedFile& operator=(const SerializedFile&) = delete;

    Mesh read(uint32_t index) {
        uint16_t version = read_header();
        if (index > 0) {
            file_.seekg(offset_of(index, version));
            version = read_header();
        }
        const auto flags = inflated<uint32_t>();
        while (version == 4 && inflated<char>() != '\0') continue;  // the mesh's name
        const auto vertices = inflated<uint64_t>();
        const auto triangles = inflated<uint64_t>();
        if (std::max(vertices, triangles) > max_mesh_elements) {
            throw InputError("{}: mesh {} claims {} vertices and {} triangles, past the limit of {}", name_, index,
                             vertices, triangles, max_mesh_elements);
        }
        Mesh mesh;
        mesh.positions = attribute<Vec3>(vertices, flags);
        if ((flags & has_normals) != 0) mesh.normals = attribute<Vec3>(vertices, flags);
        if ((flags & has_uvs) != 0) mesh.uvs = attribute<Vec2>(vertices, flags);
        if ((flags & has_colors) != 0) attribute<Vec3>(vertices, flags);
        mesh.triangles = array<std::array<uint32_t, 3>>(triangles);
        for (const auto& triangle : mesh.triangles) {
            if (std::ranges::max(triangle) < vertices) continue;
            throw InputError("{}: mesh {} names vertex {}, but has only {}", name_, index, std::ranges::max(triangle),
                             vertices);
        }
        return mesh;
    }

private:
    [[noreturn]] void damaged() const { throw InputError("{}: the file is cut short or damaged", name_); }

    template <class Value>
    Value stored() {
        Value value{};
        if (!file_.read(reinterpret_cast<char*>(&value), sizeof value)) damaged();
        return value;
    }

    uint16_t read_header() {
        if (stored<uint16_t>() != magic) throw InputError("{}: not a serialized Mitsuba mesh", name_);
        const auto version = stored<uint16_t>();
        if (version != 3 && version != 4) throw InputError("{}: version {} is neither 3 nor 4", name_, version);
        return version;
    }

    std::streamoff offset_of(uint32_t index, uint16_t version) {
        file_.seekg(-4, std::ios::end);
        const auto count = stored<uint32_t>();
        if (index >= count) throw InputError("{}: 'shape_index' is {}, but it holds {} meshes", name_, index, count);
        file_.seekg(-4 - std::streamoff(count - index) * (version == 4 ? 8 : 4), std::ios::end);
        return version == 4 ? stored<int64_t>() : stored<uint32_t>();
    }

    void inflate_into(void* target, size_t size) {
        stream_.next_out = static_cast<Bytef*>(target);
        stream_.avail_out = uInt(size);
        while (stream_.avail_out > 0) {
            if (stream_.avail_in == 0) {
                file_.read(input_.data(), std::streamsize(input_.size()));
                stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
                stream_.avail_in = uInt(file_.gcount());
            }
            const int status = inflate(&stream_, Z_NO_FLUSH);
            if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out > 0)) damaged();
        }
    }

    template <class Value>
    Value inflated() {
        Value value{};
        inflate_into(&value, sizeof value);
        return value;
    }

    /// It grows with the data that is really there, so a count that lies costs no memory.
    template <class Value>
    std::vector<Value> array(size_t count) {
        std::vector<Value> values;
        while (values.size() < count) {
            const size_t done = values.size();
            values.resize(std::min(count, done + (1 << 20)));
            inflate_into(&values[done], (values.size() - done) * sizeof(Value));
        }
        return values;
    }

    template <class Value>
    std::vector<Value> attribute(size_t count, uint32_t flags) {
        if ((flags & is_double) == 0) return array<Value>(count);
        const std::vector<double> wide = array<double>(count * sizeof(Value) / sizeof(float));
        const std::vector<float> narrow(wide.begin(), wide.end());
        std::vector<Value> values(count);
        if (count > 0) std::memcpy(values.data(), narrow.data(), count * sizeof(Value));
        return values;
    }

    std::string name_;
    std::ifstream file_;
    std::vector<char> input_ = std::vector<char>(1 << 16);
    z_stream stream_{};
};

}  // namespace

Mesh read_serialized(const std::filesystem::path& file, uint32_t index) { return SerializedFile(file).read(index); }

}  // namespace restir::mitsuba
