// What the importers share: finding files, reading them in parallel, and refusing what we cannot render.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "core/error.h"
#include "core/import/import.h"

namespace restir {

/// The bytes of a file, inflated if its name ends in .gz.
std::string read_file(const std::filesystem::path& file);

/// `text` without its UTF-8 byte order mark.
inline std::string_view without_bom(std::string_view text) {
    return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}
/// The start of a user's `text`, escaped so that it fits in a one-line message.
std::string excerpt(std::string_view text);

/// A file's extension in lower case, not counting a final .gz.
std::string format_of(const std::filesystem::path& file);

/// The keys of a table of named things, for `unknown_name`.
template <class Map>
std::vector<std::string> names_in(const Map& table) {
    std::vector<std::string> names;
    names.reserve(table.size());
    for (const auto& entry : table) names.emplace_back(entry.first);
    return names;
}

/// `map`, followed by t → 1 − t: for formats in which v = 0 is an image's bottom row.
inline UvMap with_v_upwards(const UvMap& map) {
    return {{map.u_axis.x, -map.u_axis.y}, {map.v_axis.x, -map.v_axis.y}, {map.offset.x, 1 - map.offset.y}};
}

/// Whether it has an alpha channel that is not 1 everywhere.
bool has_transparency(const Bitmap& bitmap);

/// Decodes an image file, or one in memory (`name` heads errors, and its extension hints at the format).
Bitmap read_bitmap(const std::filesystem::path& file);
Bitmap decode_bitmap(std::string_view bytes, const std::string& name);

/// Limits on any scene file, far above what real ones need.
constexpr size_t max_file_bytes = size_t(8) << 30;
constexpr size_t max_mesh_elements = 500'000'000;        ///< vertices, and triangles, in one mesh
constexpr size_t max_generated_triangles = 100'000'000;  ///< by subdividing or tessellating one shape
constexpr size_t max_instances = 20'000'000;
constexpr size_t max_includes = 100'000;
constexpr int max_film_side = 65536;
constexpr int max_include_depth = 32;
constexpr int max_nesting = 256;

/// One scene being imported. A `place` is "file:line" or "file: key", and heads error messages.
class ImportContext {
public:
    explicit ImportContext(ImportOptions import_options);

    Scene scene;
    const ImportOptions options;

    /// Finds `name` as written in a scene file, relative to `folder`, and records it in `scene.files`. Backslashes and
    /// the wrong letter case are accepted where only one file matches.
    std::filesystem::path find_file(std::string_view name, const std::filesystem::path& folder, std::string_view place);

    /// These reserve an index at once. `finish` runs the readers in parallel, and until then the entry is null.
    /// Calls with the same non-empty `key` share one entry. `place`, or else `key`, heads a faulty mesh's error.
    int32_t add_mesh(const std::string& key, std::function<Mesh()> reader, std::string place = {});
    int32_t add_image(const std::string& key, std::function<Bitmap()> reader);
    int32_t add_image(const std::filesystem::path& file);
    /// Runs the readers now, for an importer that must look at meshes or images.
    void read_pending();

    /// Records a feature that we cannot render faithfully. The caller goes on with `substitute`.
    void unsupported(std::string_view place, std::string_view feature, std::string_view substitute);
    void note(std::string text);

    /// Points the camera at all of the geometry, with y up, and notes that.
    void frame_camera();
    /// Adds a neutral sky if nothing emits and the options allow it, and notes that.
    void light_if_dark();

    /// Refuses all unsupported features at once, unless `options.approximate`. Then completes the scene and checks
    /// its meshes (indices in range, finite positions).
    Scene finish();

private:
    template <class Asset>
    struct Pending {
        std::map<std::string, int32_t> known;
        std::vector<std::pair<int32_t, std::function<Asset()>>> readers;
    };
    template <class Asset>
    static int32_t reserve(Pending<Asset>& pending, std::vector<std::shared_ptr<const Asset>>& assets,
                           const std::string& key, std::function<Asset()> reader);

    Pending<Mesh> meshes_;
    Pending<Bitmap> images_;
    std::vector<std::string> refusals_;
    std::set<std::string> recorded_;      ///< files, notes and refusals, so that each is listed once
    std::map<std::string, size_t> uses_;  ///< of each unsupported feature
};

// Each format's importer fills `context.scene`; `load_scene` then calls `finish`.
void import_pbrt(const std::filesystem::path& file, ImportContext& context);
void import_mitsuba(const std::filesystem::path& file, ImportContext& context);
void import_gltf(const std::filesystem::path& file, ImportContext& context);
void import_obj(const std::filesystem::path& file, ImportContext& context);

/// Splits a polygon of `mesh.positions`, concave or not, into `mesh.triangles`. Its indices must be in range.
void add_polygon(Mesh& mesh, std::span<const uint32_t> corners);

/// One mesh from a whole file, with polygons split into triangles.
/// `triangle_counts` receives the number of triangles that each face became.
Mesh read_ply(const std::filesystem::path& file, std::vector<uint32_t>* triangle_counts = nullptr);
Mesh read_obj(const std::filesystem::path& file);

}  // namespace restir
