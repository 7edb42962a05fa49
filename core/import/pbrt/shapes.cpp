#include "core/import/pbrt/shapes.h"

#include <cstring>
#include <numbers>

namespace restir::pbrt {
namespace {

template <class Value>
std::vector<Value> grouped(const Parameter* parameter, std::optional<size_t> count = {}) {
    if (parameter == nullptr) return {};
    constexpr size_t width = sizeof(Value) / sizeof(float);
    if (count) parameter->sized(*count * width);
    if (parameter->reals.size() % width != 0) parameter->fail(fmt::format("its length is not a multiple of {}", width));
    std::vector<Value> values(parameter->reals.size() / width);
    if (!values.empty()) std::memcpy(values.data(), parameter->reals.data(), values.size() * sizeof(Value));
    return values;
}

Mesh read_vertices(Statement& statement) {
    Mesh mesh{.positions = grouped<Vec3>(&statement.require("P", "point3"))};
    if (statement.kind == "loopsubdiv") return mesh;
    mesh.normals = grouped<Vec3>(statement.find("N", {"normal3"}), mesh.positions.size());
    mesh.uvs = grouped<Vec2>(statement.find("uv", {"point2"}), mesh.positions.size());
    for (const Vec3 tangent : grouped<Vec3>(statement.find("S", {"vector3"}), mesh.positions.size())) {
        mesh.tangents.push_back({tangent, 1});
    }
    return mesh;
}

/// Indices in groups of `corners`. A shape of one face may leave them out.
std::span<const int32_t> read_indices(Statement& statement, size_t corners, size_t vertices) {
    static constexpr std::array<int32_t, 4> in_order = {0, 1, 2, 3};
    if (vertices == corners && statement.find("indices", {"integer"}) == nullptr) return {in_order.data(), corners};
    const Parameter& indices = statement.require("indices", "integer");
    if (indices.integers.size() % corners != 0)
        indices.fail(fmt::format("its length is not a multiple of {}", corners));
    for (const int32_t index : indices.integers) {
        if (size_t(index) >= vertices) indices.fail(fmt::format("{} is out of range for {} vertices", index, vertices));
    }
    return indices.integers;
}

Mesh read_triangles(Statement& statement) {
    Mesh mesh = read_vertices(statement);
    const std::span<const int32_t> indices = read_indices(statement, 3, mesh.positions.size());
    mesh.triangles.resize(indices.size() / 3);
    if (!indices.empty()) std::memcpy(mesh.triangles.data(), indices.data(), indices.size_bytes());
    return mesh;
}

/// The work of reading a mesh, to be done later and in parallel. Shapes with one key share their mesh.
struct MeshReader {
    std::string key;
    std::function<Patches()> read;
};

MeshReader mesh_reader(const Source& source, Statement& statement, bool count_faces) {
    if (statement.kind == "plymesh") {
        if (statement.find("displacement", {"texture"}) != nullptr) {
            source.unsupported(statement.place, "displaced mesh", "the mesh as it is");
        }
        statement.ignore({"edgelength"});
        const std::filesystem::path file = source.file(statement.require("filename", "string"));
        return {file.string(), [=] {
                    Patches patches;
                    patches.mesh = read_ply(file, count_faces ? &patches.triangle_counts : nullptr);
                    return patches;
                }};
    }
    statement.ignore({"faceIndices"});
    if (statement.kind == "bilinearmesh") {
        statement.ignore({"emissionfilename"});
        const Mesh control = read_vertices(statement);
        Patches patches =
            tessellate_bilinear(control, read_indices(statement, 4, control.positions.size()), statement.place);
        return {{}, [patches = std::move(patches)]() mutable { return std::move(patches); }};
    }
    Mesh mesh = read_triangles(statement);
    if (statement.kind == "trianglemesh")
        return {{}, [mesh = std::move(mesh)]() mutable { return Patches{std::move(mesh)}; }};
    const int levels = statement.integer("levels", 3, 0, 14);
    statement.choice("scheme", {"loop"});
    if (mesh.triangles.size() > max_generated_triangles >> (2 * levels)) {
        statement.place.fail(fmt::format("subdivision would pass the limit of {} triangles", max_generated_triangles));
    }
    return {{},
            [levels, mesh = std::move(mesh)]() mutable { return Patches{subdivide_loop(std::move(mesh), levels)}; }};
}

/// pbrt gives each primitive of a mesh the whole `power`, so radiance is inverse to the primitive's area.
Mesh weigh_by_area(Patches patches, const Transform& to_world, Shape& shape) {
    const Mesh& mesh = patches.mesh;
    if (patches.triangle_counts.empty()) patches.triangle_counts.assign(mesh.triangles.size(), 1);
    std::vector<double> inverse_areas;
    for (const uint32_t count : patches.triangle_counts) {
        double area = 0;
        for (const auto& [a, b, c] : std::span(mesh.triangles).subspan(inverse_areas.size(), count)) {
            const auto edge = [&](uint32_t end) {
                return Vector(to_world.linear() * to_vector(mesh.positions[end] - mesh.positions[a]));
            };
            area += edge(b).cross(edge(c)).norm() / 2;
        }
        inverse_areas.insert(inverse_areas.end(), count, area > 0 ? 1 / area : 0);
        if (area > 0) shape.inverse_area = std::max(shape.inverse_area, 1 / area);
    }
    shape.areas_vary = std::ranges::any_of(
        inverse_areas, [&](double inverse) { return inverse > 0 && inverse < 0.9999 * shape.inverse_area; });
    if (!shape.areas_vary) return std::move(patches.mesh);

    Mesh separate;
    for (size_t i = 0; i < mesh.triangles.size(); ++i) {
        const auto first = uint32_t(3 * i);
        separate.triangles.push_back({first, first + 1, first + 2});
        for (const uint32_t vertex : mesh.triangles[i]) {
            separate.positions.push_back(mesh.positions[vertex]);
            if (!mesh.normals.empty()) separate.normals.push_back(mesh.normals[vertex]);
            if (!mesh.uvs.empty()) separate.uvs.push_back(mesh.uvs[vertex]);
            if (!mesh.tangents.empty()) separate.tangents.push_back(mesh.tangents[vertex]);
            separate.colors.push_back({splat(float(inverse_areas[i] / shape.inverse_area)), 1});
        }
    }
    return separate;
}

/// Gives nothing for a shape with no area.
std::optional<Shape> read_quadric(Statement& statement) {
    Shape shape;
    Instance& instance = shape.instance;
    const float radius = statement.real("radius", 1, 0);
    instance.u_max = saturate(statement.real("phimax", 360) / 360);
    double area = 2 * std::numbers::pi * instance.u_max * radius;
    if (statement.kind == "disk") {
        instance.shape = ShapeType::disk;
        instance.v_min = statement.real("innerradius", 0, 0) / radius;
        instance.transform.translate(Vector(0, 0, statement.real("height", 0))).scale(radius);
        area *= radius * (1 - square(instance.v_min)) / 2;
    } else {
        const float reach = statement.kind == "sphere" ? radius : 1;
        const auto [low, high] = std::minmax({statement.real("zmin", -reach), statement.real("zmax", reach)});
        if (statement.kind == "sphere") {
            const float bottom = std::clamp(low / radius, -1.0F, 1.0F);
            const float top = std::clamp(high / radius, -1.0F, 1.0F);
            instance.shape = ShapeType::sphere;
            instance.v_min = std::acos(top) / pi;
            instance.v_max = std::acos(bottom) / pi;
            instance.transform.scale(radius);
            area *= radius * (top - bottom);
        } else {
            instance.shape = ShapeType::cylinder;
            instance.transform.translate(Vector(0, 0, low)).scale(Vector(radius, radius, high - low));
            area *= high - low;
        }
    }
    if (!(area > 0)) return {};
    shape.inverse_area = 1 / area;
    // pbrt's (u, v) span the part that exists, with v rising toward +z, or toward a disk's centre.
    const float span = instance.v_max - instance.v_min;
    instance.uv_map = {{1 / instance.u_max, 0}, {0, -1 / span}, {0, instance.v_max / span}};
    if (instance.shape == ShapeType::cylinder) instance.uv_map = {.u_axis = instance.uv_map.u_axis};
    return shape;
}

}  // namespace

std::optional<Shape> read_shape(const Source& source, Statement& statement, const Transform& to_world, bool power) {
    static const std::vector<std::string> kinds = {"trianglemesh", "plymesh", "bilinearmesh", "loopsubdiv",
                                                   "sphere",       "disk",    "cylinder",     "curve"};
    statement.check_kind("shape", kinds);
    if (statement.kind == "curve") {
        source.unsupported(statement.place, "curve shape", "nothing");
        return {};
    }
    std::optional<Shape> shape;
    if (statement.kind == "sphere" || statement.kind == "disk" || statement.kind == "cylinder") {
        shape = read_quadric(statement);
    } else {
        MeshReader reader = mesh_reader(source, statement, power);
        const std::string place = reader.key.empty() ? statement.place.text() : reader.key;
        shape.emplace();
        if (power) {
            Mesh mesh = weigh_by_area(reader.read(), to_world, *shape);
            reader = {{}, [mesh = std::move(mesh)]() mutable { return Patches{std::move(mesh)}; }};
        }
        shape->instance.mesh =
            source.context.add_mesh(reader.key, [read = std::move(reader.read)] { return read().mesh; }, place);
    }
    statement.finish();
    return shape;
}

}  // namespace restir::pbrt
