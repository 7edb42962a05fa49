#include <OpenImageIO/color.h>

#include "core/import/normals.h"
#include "core/import/obj/obj.h"
#include "core/import/obj/statements.h"

namespace restir {
namespace obj {
namespace {

/// What makes a mesh's vertex, besides its position. Vertices of one position are chained, the newest first.
struct Corner {
    int32_t uv = none;
    int32_t normal = none;  ///< below `none`, it stands for a smoothing group
    int32_t part = 0;
    uint32_t vertex = 0;
    int32_t older = none;
};

/// Keeps the time linear where very many faces meet in a point with a normal each.
constexpr int longest_search = 256;

class Reader {
public:
    Reader(const std::filesystem::path& file, Reading reading) : in_(file), is_scene_(reading == Reading::scene) {
        geometry_.parts.emplace_back();
    }

    Geometry read() {
        for (std::string_view keyword = in_.next(); !keyword.empty(); keyword = in_.next()) statement(keyword);
        smooth_groups();
        return std::move(geometry_);
    }

    bool has_positions() const { return !positions_.empty(); }

private:
    void statement(std::string_view keyword) {
        if (keyword == "v") {
            position();
        } else if (keyword == "f") {
            face();
        } else if (keyword == "vn") {
            normals_.push_back({in_.number(), in_.number(), in_.number()});
        } else if (keyword == "vt") {
            uvs_.push_back({in_.number(), in_.number_or(0)});
        } else if (keyword == "p" || keyword == "l" || keyword == "curv") {
            geometry_.has_points_or_lines = true;
        } else if (keyword == "surf" && geometry_.free_form_place.empty()) {
            geometry_.free_form_place = in_.place();
        } else if (keyword == "mtllib") {
            geometry_.libraries.push_back({in_.name(), in_.place()});
        } else if (keyword == "usemtl" && is_scene_) {
            const auto [entry, is_new] = parts_.try_emplace(in_.name(), int32_t(geometry_.parts.size()));
            if (is_new) geometry_.parts.push_back({{entry->first, in_.place()}});
            part_ = entry->second;
        } else if (keyword == "s" && is_scene_) {
            const std::string group = in_.name();
            const int32_t next = none - 1 - int32_t(groups_.size());
            group_ = group == "off" || group == "0" ? none : groups_.try_emplace(group, next).first->second;
        }
    }

    void position() {
        positions_.push_back({in_.number(), in_.number(), in_.number()});
        newest_.push_back(none);
        const float red = in_.number_or(0);  // or, if nothing follows, a weight that only curves use
        if (!is_scene_ || in_.peek().empty()) return;
        const Rgb color{red, in_.number(), in_.number()};
        colors_.resize(positions_.size(), splat(1));
        colors_.back() = color;
        if (max_component(color) > 1) full_color_ = 255;
    }

    /// Takes an index, and the slash after it, off the front of `corner`.
    int32_t index(std::string_view& corner, size_t count, std::string_view what) {
        if (corner.empty() || corner.front() == '/') {
            corner.remove_prefix(corner.empty() ? 0 : 1);
            return none;
        }
        int64_t value = 0;
        const char* const last = corner.data() + corner.size();
        const auto [end, error] = std::from_chars(corner.data(), corner.data() + corner.size(), value);
        if (error != std::errc() || (end != last && *end != '/')) {
            throw InputError("{}: '{}' is not an index", in_.place(), excerpt(corner));
        }
        corner.remove_prefix(size_t(end - corner.data()) + (end != last ? 1 : 0));
        const int64_t resolved = value < 0 ? int64_t(count) + value : value - 1;
        if (resolved < 0 || resolved >= int64_t(std::min(count, max_mesh_elements))) {
            throw InputError("{}: the face names {} {}, but there are {} so far", in_.place(), what, value, count);
        }
        return int32_t(resolved);
    }

    void face() {
        polygon_.clear();
        for (std::string_view corner = in_.word(); !corner.empty(); corner = in_.word()) {
            const int32_t position = index(corner, positions_.size(), "vertex");
            const int32_t uv = index(corner, uvs_.size(), "texture coordinate");
            const int32_t normal = index(corner, normals_.size(), "normal");
            if (position == none || !corner.empty()) {
                throw InputError("{}: a face's corner must be v, v/vt, v//vn or v/vt/vn", in_.place());
            }
            polygon_.push_back(vertex(position, uv, normal == none ? group_ : normal));
        }
        if (polygon_.size() < 3) throw InputError("{}: a face needs three corners or more", in_.place());
        Mesh& mesh = geometry_.parts[part_].mesh;
        add_polygon(mesh, polygon_);
        if (std::max(mesh.triangles.size(), corners_.size()) > max_mesh_elements) {
            throw InputError("{}: past the limit of {} vertices or triangles", in_.place(), max_mesh_elements);
        }
    }

    uint32_t vertex(int32_t position, int32_t uv, int32_t normal) {
        int32_t at = newest_[position];
        for (int step = 0; at != none && step < longest_search; ++step, at = corners_[at].older) {
            const Corner& known = corners_[at];
            if (known.uv == uv && known.normal == normal && known.part == part_) return known.vertex;
        }
        Mesh& mesh = geometry_.parts[part_].mesh;
        const auto added = uint32_t(mesh.positions.size());
        corners_.push_back({uv, normal, part_, added, newest_[position]});
        newest_[position] = int32_t(corners_.size()) - 1;
        mesh.positions.push_back(positions_[position]);
        append(mesh.uvs, added, uv >= 0, uv >= 0 ? uvs_[uv] : Vec2{});
        append(mesh.normals, added, normal != none, normal >= 0 ? normals_[normal] : Vec3{});
        if (!colors_.empty()) {
            const Rgb c = size_t(position) < colors_.size() ? colors_[position] / full_color_ : splat(1);
            mesh.colors.resize(added, {splat(1), 1});
            mesh.colors.push_back(
                {{OIIO::sRGB_to_linear(c.x), OIIO::sRGB_to_linear(c.y), OIIO::sRGB_to_linear(c.z)}, 1});
        }
        return added;
    }

    /// An attribute exists from the first vertex that gives it, and is zero at those that do not.
    template <class Value>
    static void append(std::vector<Value>& values, uint32_t vertex, bool given, Value value) {
        if (!given && values.empty()) return;
        if (values.empty()) values.resize(vertex);
        values.push_back(value);
    }

    void smooth_groups() {
        if (groups_.empty()) return;
        std::vector<std::vector<Vec3>> averages(geometry_.parts.size());
        for (const Corner& corner : corners_) {
            if (corner.normal >= none) continue;
            Mesh& mesh = geometry_.parts[corner.part].mesh;
            if (averages[corner.part].empty()) averages[corner.part] = angle_weighted_normals(mesh);
            mesh.normals[corner.vertex] = averages[corner.part][corner.vertex];
        }
    }

    Statements in_;
    bool is_scene_;
    Geometry geometry_;
    std::vector<Vec3> positions_, normals_, colors_;
    std::vector<Vec2> uvs_;
    float full_color_ = 1;
    std::vector<int32_t> newest_;  ///< for each position, the head of its chain of corners
    std::vector<Corner> corners_;
    std::vector<uint32_t> polygon_;
    std::map<std::string, int32_t> parts_, groups_;
    int32_t part_ = 0, group_ = none;
};

}  // namespace

Geometry read_geometry(const std::filesystem::path& file, Reading reading) {
    Reader reader(file, reading);
    Geometry geometry = reader.read();
    if (!reader.has_positions()) throw InputError("{}: holds no vertices; is it an OBJ file?", file.string());
    return geometry;
}

}  // namespace obj

Mesh read_obj(const std::filesystem::path& file) {
    obj::Geometry geometry = obj::read_geometry(file, obj::Reading::one_mesh);
    if (!geometry.free_form_place.empty()) {
        throw InputError("{}: free-form surfaces are not supported; export polygons", geometry.free_form_place);
    }
    return std::move(geometry.parts.front().mesh);
}

}  // namespace restir
