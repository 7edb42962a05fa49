#include "core/import/gltf/primitive.h"

#include <cstring>
#include <numeric>

#include "core/import/gltf/accessor.h"

namespace restir::gltf {
namespace {

enum class Mode : uint8_t { triangles = 4, strip, fan };

struct Primitive {
    Mode mode;
    Accessor positions;
    std::optional<Accessor> indices, normals, uvs, second_uvs, tangents, colors;

    std::vector<std::array<uint32_t, 3>> triangles() const {
        const size_t corners = indices ? indices->size() : positions.size();
        const auto corner = [&](size_t i) { return indices ? indices->index(i, positions.size()) : uint32_t(i); };
        std::vector<std::array<uint32_t, 3>> result(mode == Mode::triangles ? corners / 3
                                                                            : std::max<size_t>(corners, 2) - 2);
        for (size_t i = 0; i < result.size(); ++i) {
            switch (mode) {
                case Mode::triangles: result[i] = {corner(3 * i), corner(3 * i + 1), corner(3 * i + 2)}; break;
                case Mode::strip: result[i] = {corner(i), corner(i + 1 + i % 2), corner(i + 2 - i % 2)}; break;
                case Mode::fan: result[i] = {corner(i + 1), corner(i + 2), corner(0)};
            }
        }
        return result;
    }

    /// The vertices to keep. Primitives may share one long vertex array, and then each keeps only its own part.
    std::vector<uint32_t> select_vertices(Mesh& mesh) const {
        std::vector<uint32_t> kept;
        if (3 * mesh.triangles.size() >= positions.size()) {
            kept.resize(positions.size());
            std::iota(kept.begin(), kept.end(), 0);
            return kept;
        }
        for (const auto& triangle : mesh.triangles) kept.insert(kept.end(), triangle.begin(), triangle.end());
        std::ranges::sort(kept);
        kept.erase(std::ranges::unique(kept).begin(), kept.end());
        for (auto& triangle : mesh.triangles) {
            for (uint32_t& vertex : triangle) vertex = uint32_t(std::ranges::lower_bound(kept, vertex) - kept.begin());
        }
        return kept;
    }

    Mesh operator()() const {
        Mesh mesh{.triangles = triangles()};
        const std::vector<uint32_t> kept = select_vertices(mesh);
        const auto gather = [&](const Accessor& accessor, auto& values) {
            values.resize(kept.size());
            for (size_t i = 0; i < kept.size(); ++i)
                std::memcpy(&values[i], accessor.row(kept[i]).data(), sizeof values[i]);
        };
        gather(positions, mesh.positions);
        if (normals) gather(*normals, mesh.normals);
        if (normals && tangents) gather(*tangents, mesh.tangents);
        if (uvs) gather(*uvs, mesh.uvs);
        if (second_uvs) gather(*second_uvs, mesh.second_uvs);
        if (colors) gather(*colors, mesh.colors);
        return mesh;
    }
};

}  // namespace

int32_t read_primitive(Document& document, const JsonValue& primitive) {
    const JsonValue attributes = primitive.at("attributes");
    const auto given_mode = primitive.find("mode");
    const auto mode = given_mode ? Mode(given_mode->integer(0, int(Mode::fan))) : Mode::triangles;
    if (mode < Mode::triangles) {
        document.context.note("points and lines are skipped");
        return none;
    }
    if (!attributes.find("POSITION")) return none;

    Primitive reader{mode, Accessor(document, attributes.at("POSITION"), 3, 3)};
    std::string key = fmt::format("mode {} positions {}", int(mode), attributes.at("POSITION").json().dump());
    const auto attribute = [&](std::string_view name, size_t least, size_t most) -> std::optional<Accessor> {
        const auto index = attributes.find(name);
        if (!index) return {};
        Accessor accessor(document, *index, least, most);
        if (accessor.size() != reader.positions.size()) {
            index->fail(fmt::format("has {} elements for {} positions", accessor.size(), reader.positions.size()));
        }
        key += fmt::format(" {} {}", name, index->json().dump());
        return accessor;
    };
    reader.normals = attribute("NORMAL", 3, 3);
    reader.tangents = attribute("TANGENT", 4, 4);
    reader.uvs = attribute("TEXCOORD_0", 2, 2);
    reader.second_uvs = attribute("TEXCOORD_1", 2, 2);
    reader.colors = attribute("COLOR_0", 3, 4);
    if (const auto index = primitive.find("indices")) {
        reader.indices.emplace(document, *index, 1, 1);
        key += " indices " + index->json().dump();
    }
    return document.context.add_mesh(key, std::move(reader), primitive.where());
}

}  // namespace restir::gltf
