#include "core/import/context.h"
#include "core/import/json_reader.h"

namespace restir {

Scene load_scene(const std::filesystem::path& file, const ImportOptions& options) {
    const std::string format = format_of(file);
    if (format == ".json") {
        Scene scene = scene_from_json(read_json_file(file), {file.string(), {}, file.parent_path()}, options);
        scene.files.insert(scene.files.begin(), file);
        return scene;
    }
    static const std::map<std::string, void (*)(const std::filesystem::path&, ImportContext&)> importers = {
        {".pbrt", import_pbrt},   {".gltf", import_gltf}, {".glb", import_gltf},
        {".xml", import_mitsuba}, {".obj", import_obj},
    };
    const auto importer = importers.find(format);
    if (importer == importers.end()) {
        std::vector<std::string> formats = names_in(importers);
        formats.emplace_back(".json");
        throw InputError("{}: {}", file.string(), unknown_name("scene format", format, formats));
    }
    ImportContext context(options);
    context.scene.files.push_back(file);
    importer->second(file, context);
    return context.finish();
}

}  // namespace restir
