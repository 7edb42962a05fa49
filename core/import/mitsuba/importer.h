// From Mitsuba's objects to the scene. Every version of the format is read with Mitsuba 3's meanings and defaults.
#pragma once

#include "core/import/mitsuba/document.h"

namespace restir::mitsuba {

/// What a colour stands for, which decides how a spectrum becomes RGB and which values are valid.
enum class Quantity : uint8_t {
    reflectance,  ///< from 0 to 1
    coefficient,  ///< such as an index of refraction; it has no upper bound
    emission,
    scalar,  ///< one number: the mean of a constant, the luminance of an image
};

/// A BSDF as a material that is not in the scene yet. Its children are.
struct Bsdf {
    Material material;
    int leaves = 1;
    bool textured = false, has_relief = false, transmits = false;
};

class Importer {
public:
    Importer(const std::filesystem::path& file, ImportContext& context);
    void run();

private:
    struct PlacedMaterial {
        int32_t index;
        bool textured;
    };

    // importer.cpp
    void read_integrator(Object& integrator, int depth);
    std::filesystem::path file_of(Object& object);
    /// Records a type that Mitsuba has and we cannot render. Throws if it is not among `refused`.
    void refuse_type(const Object& object, std::vector<std::string> rendered, const std::vector<std::string>& refused,
                     std::string_view substitute);
    /// Says so where Mitsuba 3 reads an old file otherwise than the version that it was written for.
    void note_change(const Object& object, std::string_view change);
    /// Converts each object once, and refuses one that refers to itself.
    template <class Result, class Key, class Convert>
    Result once(std::map<Key, Result>& known, const Key& key, const Object& object, Convert convert) {
        if (const auto found = known.find(key); found != known.end()) return found->second;
        if (++depth_ > max_nesting) {
            throw InputError("{}: {} refers to itself, or nests deeper than the limit of {}", object.place,
                             object.title(), max_nesting);
        }
        Result result = convert();
        --depth_;
        return known.emplace(key, std::move(result)).first->second;
    }

    // textures.cpp
    Param param(Object& object, std::string_view name, float absent, Quantity quantity);
    /// As `param`, where a texture is refused.
    Rgb color(Object& object, std::string_view name, float absent, Quantity quantity);
    Param texture(Object& object, Quantity quantity);
    Param convert_texture(Object& object, Quantity quantity);
    Param bitmap(Object& object, Quantity quantity);
    Param spectrum_plugin(Object& object, Quantity quantity);
    UvMap uv_map(Object& object);
    int32_t add_image_texture(Object& object, Texture texture, bool raw);

    // bsdfs.cpp
    Bsdf bsdf(Object& object);
    Bsdf convert_bsdf(Object& object);
    Material conductor(Object& object);
    Material dielectric(Object& object);
    Material plastic(Object& object);
    Material principled(Object& object);
    void read_roughness(Object& object, Material& material);

    // wrappers.cpp
    Bsdf wrapped(Object& object);
    Bsdf two_sided(Object& object);
    Material back_of(Material material);
    Bsdf mask(Object& object);
    Bsdf blend(Object& object);
    Bsdf with_relief(Object& object);

    // shapes.cpp
    void add_shapes(const std::vector<Object*>& shapes);
    /// The shapes in a group, or else the shape itself.
    std::vector<Instance> members_of(Object& group);
    std::optional<Instance> convert_shape(Object& shape);
    bool read_geometry(Object& shape, Instance& instance, bool textured);
    int32_t add_mesh(Object& shape, const Eigen::Matrix3d& stretch, bool textured);
    PlacedMaterial material_of(Object& shape, bool emits);
    int32_t medium(Object& parent, std::string_view name);
    int32_t medium(Object& object);
    int32_t convert_medium(Object& object);

    // emitters.cpp
    void add_light(Object& emitter);
    void read_spot(Object& emitter, Light& light);
    Emission emission(Object& emitter);

    // sensor.cpp
    void read_sensor(Object& sensor);
    void read_film(Object& film);
    Filter read_filter(Object& filter);

    ImportContext& context_;
    Scene& scene_;
    Document document_;
    int depth_ = 0;
    bool renders_media_ = false;
    std::map<std::pair<const Object*, Quantity>, Param> textures_;
    std::map<const Object*, Bsdf> bsdfs_;
    std::map<const Object*, PlacedMaterial> materials_;
    std::map<const Object*, int32_t> media_;
    std::map<bool, int32_t> default_materials_;  ///< by whether the shape emits
    std::set<std::string> light_names_;
    std::vector<int32_t> srgb_unless_float_;  ///< textures whose encoding waits for their image
};

/// The mesh of this index in a `.serialized` file.
Mesh read_serialized(const std::filesystem::path& file, uint32_t index);

/// Mitsuba's `rectangle` and `cube`, which span −1 to 1.
Mesh unit_rectangle();
Mesh unit_cube();

/// Gives a mesh the normals that Mitsuba, which moves vertices to the world first, would find under `stretch`.
void set_normals(Mesh& mesh, bool face_normals, const Eigen::Matrix3d& stretch);
/// Gives each triangle the texture coordinates (0, 0), (1, 0) and (0, 1).
void set_barycentric_uvs(Mesh& mesh);

}  // namespace restir::mitsuba
