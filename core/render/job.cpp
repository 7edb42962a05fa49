#include "core/render/job.h"

#include <OpenImageIO/strutil.h>

#include "core/image/image_file.h"
#include "core/import/native/values.h"

namespace restir {
namespace {

constexpr int64_t most_frames = std::numeric_limits<int32_t>::max();
constexpr int most_images = 1'000'000, most_threads = 4096, most_upscale = 8;
/// What `"bloom": true` stands for.
constexpr double usual_bloom = 0.05;

std::vector<std::string> tonemap_names() { return {"aces", "reinhard", "clamp"}; }
std::vector<std::string> denoiser_names() { return {"none", "oidn", "temporal"}; }

PlacedJson keep(const JsonValue& value) { return {value.json(), value.place()}; }

std::vector<JsonValue> one_or_many(const JsonValue& value) {
    if (!value.json().is_array()) return {value};
    std::vector<JsonValue> items;
    items.reserve(value.size());
    for (size_t i = 0; i < value.size(); ++i) items.push_back(value[i]);
    return items;
}

std::filesystem::path file_name(const JsonValue& value) {
    if (value.text().empty()) value.expected("the name of a file");
    return value.path();
}

/// Turns nested objects into dotted keys. An object with "keys" is an animated value, and stays whole.
void flatten(const JsonValue& object, const std::string& prefix, Json& flat) {
    for (const std::string& key : object.keys()) {
        const JsonValue value = object.at(key);
        if (value.json().is_object() && !value.json().empty() && !value.json().contains("keys")) {
            flatten(value, prefix + key + '.', flat);
        } else if (!flat.emplace(prefix + key, value.json()).second) {
            value.fail("this setting is given twice");
        }
    }
}

void apply_scene(Job& job, JsonObject& keys) {
    if (const auto value = keys.find("scene")) {
        const bool is_inline = value->json().is_object();
        job.scene_file = is_inline ? std::filesystem::path() : file_name(*value);
        job.inline_scene = is_inline ? std::optional(keep(*value)) : std::nullopt;
    }
    if (const auto value = keys.find("approximate")) job.import.approximate = value->boolean();
    if (const auto value = keys.find("defines")) {
        for (const std::string& name : value->keys()) {
            const JsonValue define = value->at(name);
            const bool is_literal = define.json().is_number() || define.json().is_boolean();
            job.import.defines[name] = is_literal ? define.json().dump() : define.text();
        }
    }
    if (const auto value = keys.find("keep_lights")) job.keep_lights = value->boolean();
    if (const auto value = keys.find("lights")) {
        job.lights.clear();
        // Kept whole, as `set_light` adds a list in linear time.
        if (value->json() != Json::array()) job.lights.push_back(keep(*value));
    }
    if (const auto value = keys.find("camera")) job.cameras.push_back(keep(*value));
}

void apply_estimator(Job& job, JsonObject& keys) {
    if (const auto value = keys.find("integrator")) job.integrator = value->text();
    if (const auto value = keys.find("settings")) {
        Json flat = Json::object();
        flatten(*value, "", flat);
        for (const auto& [key, setting] : flat.items()) {
            // Null takes back an earlier value. With none to take back it stays, for the integrator to refuse.
            if (!setting.is_null() || job.settings.erase(key) == 0) job.settings[key] = setting;
        }
    }
    if (const auto value = keys.find("size")) {
        value->size(2);
        job.size = {int((*value)[0].integer(1, max_image_side)), int((*value)[1].integer(1, max_image_side))};
        check_image_size((*job.size)[0], (*job.size)[1], value->where());
    }
    if (const auto value = keys.find("max_bounces")) job.max_bounces = native::read_bounces(*value);
    if (const auto value = keys.find("filter")) job.filter = native::read_filter(*value);
    if (const auto value = keys.find("denoise"))
        job.reconstruction.denoiser = Denoiser(value->choice(denoiser_names()));
    if (const auto value = keys.find("upscale")) job.reconstruction.upscale = int(value->integer(1, most_upscale));
    if (const auto value = keys.find("seed")) job.seed = value->integer(0, std::numeric_limits<int64_t>::max());
}

void apply_schedule(Job& job, JsonObject& keys) {
    const auto spp = keys.find("spp"), time = keys.find("time");
    if (spp && time) keys.value().fail("give 'spp' or 'time', not both");
    if (spp) job.budget = Budget{.frames = spp->integer(1, most_frames)};
    if (time) job.budget = Budget{.seconds = time->positive()};
    if (const auto value = keys.find("history")) job.history = int(value->integer(0, most_images));
    if (const auto value = keys.find("start")) job.start = value->number();
    if (const auto value = keys.find("frames")) job.frames = int(value->integer(1, most_images));
    if (const auto value = keys.find("fps")) job.fps = value->number(1e-6);
    if (const auto value = keys.find("device")) job.device = value->text();
    if (const auto value = keys.find("threads")) job.threads = int(value->integer(0, most_threads));
}

void apply_display(Display& display, const JsonValue& fields) {
    JsonObject keys(fields);
    if (const auto value = keys.find("exposure")) display.exposure = value->number(-100, 100);
    if (const auto value = keys.find("tonemap")) display.tonemap = Tonemap(value->choice(tonemap_names()));
    if (const auto value = keys.find("bloom")) {
        display.bloom = value->json().is_boolean() ? usual_bloom * int(value->boolean()) : value->number(0, 1);
    }
    keys.finish();
}

void apply_outputs(Job& job, JsonObject& keys) {
    if (const auto value = keys.find("output")) {
        job.outputs.clear();
        for (const JsonValue& output : one_or_many(*value)) job.outputs.push_back(file_name(output));
    }
    if (const auto value = keys.find("aov")) {
        job.aovs.clear();
        for (const JsonValue& aov : one_or_many(*value)) {
            if (!std::ranges::contains(job.aovs, aov.text())) job.aovs.push_back(aov.text());
        }
    }
    if (const auto value = keys.find("stats")) job.stats = file_name(*value);
    if (const auto value = keys.find("display")) apply_display(job.display, *value);
    if (const auto value = keys.find("quiet")) job.quiet = value->boolean();
    if (const auto value = keys.find("checkpoint")) job.checkpoint_seconds = value->number(0);
}

}  // namespace

void Job::apply(const Json& keys, const JsonPlace& place) {
    JsonObject object{JsonValue(keys, place)};
    apply_scene(*this, object);
    apply_estimator(*this, object);
    apply_schedule(*this, object);
    apply_outputs(*this, object);
    object.finish();
}

Job read_job(const std::filesystem::path& input) {
    Job job;
    job.scene_file = input;
    if (!OIIO::Strutil::iequals(input.extension().string(), ".json")) return job;
    const Json document = read_json_file(input);
    if (document.contains("methods")) throw InputError("{}: this is a study: run `restir compare`", input.string());
    const JsonPlace place{.file = input.string(), .folder = input.parent_path()};
    if (document.contains("scene") || document.contains("integrator") || document.contains("output")) {
        JsonValue(document, place).at("scene");  // Throws if it is missing.
        job.file = input;
        job.apply(document, place);
    }
    return job;
}

std::string denoiser_name(Denoiser denoiser) { return denoiser_names()[size_t(denoiser)]; }

Json display_to_json(const Display& display) {
    return {{"exposure", display.exposure},
            {"tonemap", tonemap_names()[size_t(display.tonemap)]},
            {"bloom", display.bloom}};
}

}  // namespace restir
