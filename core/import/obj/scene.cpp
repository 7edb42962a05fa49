// An OBJ file as a whole scene.
#include <OpenImageIO/strutil.h>

#include "core/import/obj/obj.h"

namespace restir {
namespace {

/// `mtllib` takes several files, but exporters also write one name with spaces in it.
std::vector<std::string> library_names(const std::string& text) {
    const std::vector<std::string> words = OIIO::Strutil::splits(text);
    const auto is_library = [](const std::string& word) { return OIIO::Strutil::iends_with(word, ".mtl"); };
    return std::ranges::all_of(words, is_library) ? words : std::vector{text};
}

void read_libraries(const std::vector<obj::Mention>& libraries, const std::filesystem::path& folder,
                    std::map<std::string, obj::Appearance>& appearances, ImportContext& context) {
    std::set<std::filesystem::path> read;
    for (const obj::Mention& library : libraries) {
        for (const std::string& name : library_names(library.name)) {
            std::filesystem::path file;
            try {
                file = context.find_file(name, folder, library.place);
            } catch (const InputError&) {
                context.unsupported(library.place, fmt::format("missing material file '{}'", excerpt(name)), "grey");
                continue;
            }
            if (read.insert(file).second) obj::read_materials(file, appearances, context);
        }
    }
}

int32_t add_plain_material(const obj::Part& part, Scene& scene) {
    Material material;
    material.color = constant(0.8F);
    if (!part.mesh.colors.empty()) {
        material.color = {splat(1), scene.add_texture({.type = TextureType::vertex_color})};
    }
    return scene.add_material(material, part.material.name);
}

}  // namespace

void import_obj(const std::filesystem::path& file, ImportContext& context) {
    obj::Geometry geometry = obj::read_geometry(file, obj::Reading::scene);
    if (geometry.has_points_or_lines) context.note("points and lines are skipped");
    if (!geometry.free_form_place.empty())
        context.unsupported(geometry.free_form_place, "free-form surface", "nothing");
    std::erase_if(geometry.parts, [](const obj::Part& part) { return part.mesh.triangles.empty(); });

    std::map<std::string, obj::Appearance> appearances;
    for (const obj::Part& part : geometry.parts) {
        if (!part.material.name.empty()) appearances[part.material.name] = {};
    }
    if (!appearances.empty()) read_libraries(geometry.libraries, file.parent_path(), appearances, context);

    for (obj::Part& part : geometry.parts) {
        const obj::Appearance& appearance = appearances[part.material.name];
        Instance instance;
        instance.name = part.material.name;
        instance.material = appearance.material;
        instance.emission = appearance.emission;
        if (appearance.material == none) {
            instance.material = add_plain_material(part, context.scene);
            if (!instance.name.empty()) {
                context.note(fmt::format("{}: material '{}' is not defined: rendered grey", part.material.place,
                                         excerpt(instance.name)));
            }
        }
        const auto mesh = std::make_shared<Mesh>(std::move(part.mesh));
        instance.mesh = context.add_mesh("", [mesh] { return std::move(*mesh); }, file.string());
        context.scene.instances.push_back(std::move(instance));
    }
    context.frame_camera();
    context.light_if_dark();
}

}  // namespace restir
