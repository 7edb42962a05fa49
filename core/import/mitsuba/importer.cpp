#include "core/import/mitsuba/importer.h"

namespace restir {
namespace mitsuba {
namespace {

constexpr int unlimited_bounces = SceneDefaults::most_bounces;

/// Mitsuba puts an environment map's first and last rows on the poles, not half a texel from them.
void align_rows_with_poles(Texture& texture, const Bitmap& image) {
    const auto height = float(image.height);
    texture.map.v_axis = {0, (height - 1) / height};
    texture.map.offset = {0, 0.5F / height};
}

}  // namespace

Importer::Importer(const std::filesystem::path& file, ImportContext& context)
    : context_(context), scene_(context.scene), document_(read_document(file, context)) {}

void Importer::run() {
    Object& root = document_.objects.front();
    scene_.defaults = {768, 576, unlimited_bounces, 4, {FilterType::gaussian, {2, 2}, 0.5F}};
    if (Object* integrator = root.child("integrator")) read_integrator(*integrator, 0);

    const std::vector<Object*> sensors = root.children("sensor");
    if (!sensors.empty()) read_sensor(*sensors.front());
    if (sensors.size() > 1) context_.note(fmt::format("{} sensors: the first is used", sensors.size()));
    for (Object* emitter : root.children("emitter")) add_light(*emitter);
    add_shapes(root.children("shape"));
    // These count only where something refers to them.
    for (const char* kind : {"bsdf", "texture", "medium", "phase", "volume", "subsurface", "film", "sampler"}) {
        root.children(kind);
    }
    root.ignore({"embree_use_robust_intersections", "allow_thread_reordering"});
    root.reject_unread();

    context_.read_pending();
    for (const int32_t index : srgb_unless_float_) {
        Texture& texture = scene_.textures[index];
        if (scene_.images[texture.image]->type != TexelType::float32) texture.encoding = Encoding::srgb;
    }
    for (const Light& light : scene_.lights) {
        if (light.texture == none) continue;
        Texture& texture = scene_.textures[light.texture];
        align_rows_with_poles(texture, *scene_.images[texture.image]);
    }
    if (sensors.empty()) context_.frame_camera();
}

/// Any integrator's name is accepted, since the caller chooses what renders. Only what defines the integrand is read.
void Importer::read_integrator(Object& integrator, int depth) {
    if (depth > max_nesting) throw InputError("{}: {} refers to itself", integrator.place, integrator.title());
    if (const std::vector<Object*> nested = integrator.children("integrator"); !nested.empty()) {
        return read_integrator(*nested.front(), depth + 1);
    }
    const std::string& type = integrator.type;
    const bool is_direct = type == "direct" || type == "direct_projective";
    const int max_depth = integrator.integer("max_depth", is_direct ? 2 : -1, -1, std::numeric_limits<int>::max());
    if (max_depth == 0) reject_value(*integrator.find("max_depth"), "-1 or positive: at 0 the image is black");
    scene_.defaults.max_bounces = max_depth < 0 ? unlimited_bounces : std::min(max_depth - 1, unlimited_bounces);
    renders_media_ = !is_direct && type != "path" && type != "prb" && type != "prb_basic";
    if (integrator.flag("hide_emitters", false)) {
        context_.unsupported(integrator.place_of("hide_emitters"), "hide_emitters", "visible emitters");
    }
    if (type != "path" && type != "volpath") return;
    integrator.ignore({"rr_depth", "strict_normals", "block_size", "samples_per_pass", "timeout"});
    integrator.reject_unread();
}

std::filesystem::path Importer::file_of(Object& object) {
    object.require("filename");
    return document_.find_file(object.text("filename", ""), object.folder, object.place_of("filename"), context_);
}

void Importer::refuse_type(const Object& object, std::vector<std::string> rendered,
                           const std::vector<std::string>& refused, std::string_view substitute) {
    if (!std::ranges::contains(refused, object.type)) {
        rendered.insert(rendered.end(), refused.begin(), refused.end());
        object.reject_type(rendered);
    }
    context_.unsupported(object.place, object.title(), substitute);
}

void Importer::note_change(const Object& object, std::string_view change) {
    if (object.before_version_2) context_.note(fmt::format("as in Mitsuba 3, and unlike Mitsuba 0.6, {}", change));
}

}  // namespace mitsuba

void import_mitsuba(const std::filesystem::path& file, ImportContext& context) {
    mitsuba::Importer(file, context).run();
}

}  // namespace restir
