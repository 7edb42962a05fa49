#include "core/import/native/meshes.h"

#include "core/import/native/textures.h"

namespace restir::native {
namespace {

/// A list of rows. Rows with fewer than N numbers, but at least `least`, are filled with ones.
template <class Value>
std::vector<Value> read_rows(const std::optional<JsonValue>& list, size_t least = sizeof(Value) / sizeof(float)) {
    if (!list) return {};
    std::vector<Value> rows(list->size());
    std::array<float, sizeof(Value) / sizeof(float)> numbers{};
    for (size_t i = 0; i < rows.size(); ++i) {
        const JsonValue row = (*list)[i];
        const size_t given = row.size() == least ? least : row.size(numbers.size());
        for (size_t j = 0; j < numbers.size(); ++j) numbers[j] = j < given ? float(row.number_at(j)) : 1;
        rows[i] = std::bit_cast<Value>(numbers);
    }
    return rows;
}

Mesh read_inline(JsonObject& object) {
    Mesh mesh{.positions = read_rows<Vec3>(object.at("positions")),
              .normals = read_rows<Vec3>(object.find("normals")),
              .uvs = read_rows<Vec2>(object.find("uvs")),
              .second_uvs = read_rows<Vec2>(object.find("second_uvs")),
              .tangents = read_rows<Vec4>(object.find("tangents"), 3),
              .colors = read_rows<Vec4>(object.find("colors"), 3)};
    const JsonValue faces = object.at("faces");
    std::vector<uint32_t> corners;
    for (size_t i = 0; i < faces.size(); ++i) {
        const JsonValue face = faces[i];
        if (face.size() < 3) face.expected("three or more vertex indices");
        corners.resize(face.size());
        for (size_t j = 0; j < corners.size(); ++j)
            corners[j] = uint32_t(face[j].integer(0, int64_t(mesh.positions.size()) - 1));
        add_polygon(mesh, corners);
    }
    return mesh;
}

void add_square(Mesh& mesh, Vec3 center, Vec3 u_axis, Vec3 v_axis) {
    const auto first = uint32_t(mesh.positions.size());
    for (const Vec2 uv : {Vec2{0, 0}, Vec2{1, 0}, Vec2{1, 1}, Vec2{0, 1}}) {
        mesh.positions.push_back(center + u_axis * (uv.x - 0.5F) + v_axis * (uv.y - 0.5F));
        mesh.uvs.push_back(uv);
    }
    add_polygon(mesh, std::array{first, first + 1, first + 2, first + 3});
}

}  // namespace

int32_t read_mesh(ImportContext& context, JsonObject& object) {
    const auto name = object.find("file");
    if (!name) {
        return context.add_mesh(
            {}, [mesh = read_inline(object)]() mutable { return std::move(mesh); }, object.value().where());
    }
    const std::filesystem::path file = find_file(context, *name);
    const std::string format = format_of(file);
    if (format != ".ply" && format != ".obj") name->expected("a .ply or .obj file");
    return context.add_mesh(file.string(), [=] { return format == ".ply" ? read_ply(file) : read_obj(file); });
}

Mesh unit_rectangle() {
    Mesh mesh;
    add_square(mesh, {}, {1, 0, 0}, {0, 1, 0});
    return mesh;
}

Mesh unit_box() {
    Mesh mesh;
    for (const float sign : {1.0F, -1.0F}) {
        for (const Vec3 normal : {Vec3{sign, 0, 0}, Vec3{0, sign, 0}, Vec3{0, 0, sign}}) {
            const Vec3 up = normal.y == 0 ? Vec3{0, 1, 0} : Vec3{0, 0, -sign};
            add_square(mesh, normal * 0.5F, cross(up, normal), up);
        }
    }
    return mesh;
}

}  // namespace restir::native
