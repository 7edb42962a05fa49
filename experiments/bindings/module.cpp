// The extension module under the `restir` package, which gives it types and documentation. JSON crosses as text.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "core/atomic_file.h"
#include "core/image/image_file.h"
#include "core/image/metrics.h"
#include "core/import/json_reader.h"
#include "core/import/native/material_edits.h"
#include "core/progress_bar.h"
#include "core/render/describe.h"
#include "core/render/job_outputs.h"
#include "core/render/job_runner.h"
#include "integrators/registry.h"

namespace restir {
namespace {

namespace py = pybind11;
namespace fs = std::filesystem;

using Pixels = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Released = py::call_guard<py::gil_scoped_release>;
using Names = std::vector<std::string>;

/// Names and messages may hold bytes of a scene's file that are not UTF-8.
py::object to_text(const std::string& bytes) { return py::bytes(bytes).attr("decode")("utf-8", "replace"); }

Pixels to_array(const Image& image) {
    if (image.bins.count > 0) return Pixels({image.height, image.width, image.bins.count, 3}, image.values.data());
    return Pixels({image.height, image.width, image.channels}, image.values.data());
}

Image to_image(const Pixels& pixels) {
    const bool histogram = pixels.ndim() == 4 && pixels.shape(2) > 0 && pixels.shape(2) <= max_bins;
    if ((pixels.ndim() != 3 && !histogram) || pixels.shape(pixels.ndim() - 1) != 3)
        throw InputError("expected an array of height x width x 3, or height x width x bins x 3");
    check_image_size(pixels.shape(1), pixels.shape(0), "array");
    Image image(int(pixels.shape(1)), int(pixels.shape(0)), Bins{histogram ? int(pixels.shape(2)) : 0});
    std::copy_n(pixels.data(), image.values.size(), image.values.data());
    return image;
}

/// Progress for code that runs without the GIL. Twenty times a second it takes the GIL, lets Python see Ctrl-C, and
/// calls `report(task, share)` unless that is None.
TaskProgress interruptible(py::handle report) {
    using Clock = std::chrono::steady_clock;
    return [report, last = Clock::now()](const std::string& task, double share) mutable {
        if (Clock::now() - last < std::chrono::milliseconds(50)) return;
        last = Clock::now();
        const py::gil_scoped_acquire held;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!report.is_none()) report(task, share);
    };
}

/// A JsonValue that keeps its document alive.
struct Value {
    std::shared_ptr<const Json> document;
    JsonValue value;

    static Value of(Json json, const JsonPlace& place) {
        const auto document = std::make_shared<const Json>(std::move(json));
        return {document, JsonValue(*document, place)};
    }
};

struct StageHandle {
    std::shared_ptr<Stage> stage;
};

void bind_json(py::module_& module) {
    py::class_<Value>(module, "Value")
        .def(py::init([](const std::string& text, const std::string& name, const fs::path& folder) {
            return Value::of(parse_json(text, name), {.file = name, .folder = folder});
        }))
        .def_static("read",
                    [](const fs::path& file) {
                        return Value::of(read_json_file(file), {.file = file.string(), .folder = file.parent_path()});
                    })
        .def("json", [](const Value& self) { return json_text(self.value.json()); })
        .def("fail", [](const Value& self, const std::string& cause) { self.value.fail(cause); })
        .def("text", [](const Value& self) { return self.value.text(); })
        .def("boolean", [](const Value& self) { return self.value.boolean(); })
        .def("number", [](const Value& self, double low, double high) { return self.value.number(low, high); })
        .def("positive", [](const Value& self) { return self.value.positive(); })
        .def("integer", [](const Value& self, int64_t low, int64_t high) { return self.value.integer(low, high); })
        .def("choice", [](const Value& self, const Names& names) { return names[self.value.choice(names)]; })
        .def("path", [](const Value& self) { return self.value.path(); })
        .def("keys", [](const Value& self) { return self.value.keys(); })
        .def("at", [](const Value& self, const std::string& key) { return Value{self.document, self.value.at(key)}; })
        .def("items",
             [](const Value& self) {
                 py::list items;
                 for (size_t i = 0; i < self.value.size(); ++i) items.append(Value{self.document, self.value[i]});
                 return items;
             })
        .def("allow", [](const Value& self, const Names& keys) {
            JsonObject object(self.value);
            for (const std::string& key : keys) object.find(key);
            object.finish();
        });
}

void bind_jobs(py::module_& module) {
    py::class_<Job>(module, "Job")
        .def(py::init<>())
        .def_static("read", &read_job)
        .def("copy", [](const Job& self) { return self; })
        .def("apply",
             [](Job& self, const Value& keys, const Names& skipped) {
                 if (skipped.empty()) return self.apply(keys.value.json(), keys.value.place());
                 Json kept = keys.value.json();
                 for (const std::string& key : skipped) kept.erase(key);
                 self.apply(kept, keys.value.place());
             })
        .def("resolved",
             [](const Job& self, const Scene& scene, bool realtime) {
                 return json_text(resolved_job(self, scene, *job_integrator(self, make_integrator, realtime)));
             })
        .def("integrand",
             [](const Job& self, bool realtime) {
                 const auto integrator = job_integrator(self, make_integrator, realtime);
                 return py::make_tuple(integrand_name(integrator->integrand()),
                                       integrator->biased() || self.reconstruction.any());
             })
        .def("drop_outputs",
             [](Job& self) {
                 self.outputs.clear();
                 self.aovs.clear();
                 self.stats.clear();
             })
        .def("time_of", &Job::time_of)
        .def_readonly("frames", &Job::frames)
        .def_readonly("device", &Job::device)
        .def_readonly("quiet", &Job::quiet);

    py::class_<JobRunner>(module, "JobRunner")
        .def(py::init([](const Job& job, const Scene* scene) {
            const py::gil_scoped_release released;
            SceneShelf shelf;
            return std::make_unique<JobRunner>(job, make_integrator, shelf, scene);
        }))
        .def("remarks", [](const JobRunner& self) { return json_text(scene_remarks(self.scene())); })
        .def("reseed", &JobRunner::reseed)
        .def(
            "run",
            [](JobRunner& self, py::handle report, py::handle handler) {
                const auto finished = [&](int /*number*/, const Image& image, const Json& /*stats*/) {
                    const py::gil_scoped_acquire held;
                    handler(to_array(image));
                };
                const auto tell = [](const std::string& line) {
                    const py::gil_scoped_acquire held;
                    py::print(line, py::arg("file") = py::module_::import("sys").attr("stderr"));
                };
                Json stats = self.run({interruptible(report), finished, tell});
                for (const char* large : {"scene", "lights"}) stats["job"].erase(large);
                return json_text(stats);
            },
            Released());
}

void bind_scenes(py::module_& module) {
    py::class_<Scene, std::shared_ptr<Scene>>(module, "Scene")
        .def(py::init([](const Job& job) {
            const py::gil_scoped_release released;
            return std::make_shared<Scene>(load_job_scene(job));
        }))
        .def_readonly("files", &Scene::files)
        .def("describe", [](const Scene& self) { return json_text(describe_scene(self)); })
        .def("remarks", [](const Scene& self) { return json_text(scene_remarks(self)); })
        .def("light_count", [](const Scene& self) { return self.lights.size(); })
        .def("light_names",
             [](const Scene& self) {
                 py::list names;
                 for (const Light& light : self.lights) names.append(light.name);
                 return names;
             })
        .def("light",
             [](Scene& self, const std::string& name) {
                 const int32_t index = self.find_light(name);
                 if (index == none) throw py::key_error(name);
                 return json_text(light_to_json(self, self.lights[index]));
             })
        .def("set_light",
             [](Scene& self, const Value& light) { set_light(self, light.value.json(), light.value.place()); })
        .def("remove_light",
             [](Scene& self, const std::string& name) {
                 const auto light = std::ranges::find(self.lights, name, &Light::name);
                 if (light == self.lights.end()) throw py::key_error(name);
                 self.erase_lights(light - self.lights.begin(), 1);
             })
        .def("material_count", [](const Scene& self) { return self.materials.size(); })
        .def_property_readonly("material_names",
                               [](const Scene& self) {
                                   py::list names;
                                   for (const std::string& name : self.material_names) names.append(to_text(name));
                                   return names;
                               })
        .def("material", [](const Scene& self, int32_t id) { return json_text(material_parameters(self, id)); })
        .def("override_material",
             [](Scene& self, int32_t id, const Value& values) {
                 override_material(self, id, values.value.json(), values.value.place());
             })
        .def("replace_material",
             [](Scene& self, int32_t id, const Value& material) {
                 replace_material(self, id, material.value.json(), material.value.place());
             })
        .def("camera", [](const Scene& self) { return json_text(camera_to_json(self)); })
        .def("override_camera", [](Scene& self, const Value& fields) {
            override_camera(self, fields.value.json(), fields.value.place());
        });

    py::class_<StageHandle>(module, "Stage").def(py::init([](const std::shared_ptr<Scene>& scene, const Job& job) {
        const py::gil_scoped_release released;
        return StageHandle{make_stage(scene, job.device, job.threads)};
    }));
}

/// The scene's camera with the given fields overridden. The scene keeps its own.
Camera camera_with(Scene& scene, const Value& fields) {
    const Camera own = scene.camera;
    try {
        override_camera(scene, fields.value.json(), fields.value.place());
    } catch (...) {
        scene.camera = own;
        throw;
    }
    return std::exchange(scene.camera, own);
}

void bind_renderer(py::module_& module) {
    py::class_<Renderer>(module, "Renderer")
        .def(py::init([](const StageHandle& stage, Scene& scene, const Job& job, bool realtime, const Value* camera) {
            RenderOptions options = job_options(job, scene);
            if (camera) options.camera = camera_with(scene, *camera);
            return std::make_unique<Renderer>(stage.stage, job_integrator(job, make_integrator, realtime), options);
        }))
        .def(
            "render",
            [](Renderer& self, double time, int64_t frames, double seconds, py::handle report) {
                self.render(time, {frames, seconds}, std::bind_front(interruptible(report), "rendering"));
            },
            Released())
        .def(
            "warm",
            [](Renderer& self, int frames, double start, double fps, py::handle report) {
                self.warm(frames, start, fps, std::bind_front(interruptible(report), "history"));
            },
            Released())
        .def("clear", &Renderer::clear)
        .def("reset", &Renderer::reset)
        .def("image", [](const Renderer& self) { return to_array(self.image()); })
        .def("aov", [](Renderer& self, const std::string& name) { return to_array(self.aov(name)); })
        .def("reservoirs",
             [](const Renderer& self) {
                 const PixelTable table = self.integrator().reservoirs();
                 py::list fields;
                 for (const auto& [name, count, is_integer] : table.fields)
                     fields.append(py::make_tuple(name, count, is_integer));
                 const py::array_t<double> values(py::ssize_t(table.values.size()), table.values.data());
                 return py::make_tuple(table.height, table.width, fields, values);
             })
        .def("aov_names", [](const Renderer& self) { return aov_names(self.integrator()); })
        .def("stats", [](const Renderer& self) { return json_text(self.stats()); });
}

void bind_images(py::module_& module) {
    // A job stands for its display transform here, so that the transform's keys are read in one place.
    py::class_<Scorer>(module, "Scorer")
        .def(py::init([](const Pixels& reference, const Job& job) { return Scorer(to_image(reference), job.display); }))
        .def(py::init([](const Pixels& first, const Pixels& second, const Job& job) {
            return Scorer(to_image(first), to_image(second), job.display);
        }))
        .def("score", [](const Scorer& self, const Pixels& image, const std::vector<std::string>& regions) {
            std::vector<Mask> masks;
            masks.reserve(regions.size());
            for (const std::string& bytes : regions)
                masks.emplace_back(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
            return self.score(to_image(image), masks);
        });
    module.def("display", [](const Pixels& image, const Job& job) {
        return to_array(display_transform(to_image(image), job.display));
    });
    module.def("with_bloom",
               [](const Pixels& image, double share) { return to_array(with_bloom(to_image(image), share)); });
    module.def("read_image",
               [](const fs::path& file, const std::string& layer) { return to_array(read_image(file, layer)); });
    module.def("read_bin_edges", [](const fs::path& file) { return read_image(file).bins.edges(); });
    module.def("read_radiance", [](const fs::path& file) { return to_array(read_radiance(file)); });
    module.def("write_picture",
               [](const fs::path& file, const Pixels& image, const Job& job, const std::string& header) {
                   Image copy = to_image(image);
                   const py::gil_scoped_release released;
                   write_picture(file, {.image = std::move(copy), .display = job.display, .job = header});
               });
    module.def("read_job_header", &read_job_header);
}

}  // namespace

PYBIND11_MODULE(_restir, module) {
    static const py::handle input_error = py::exception<InputError>(module, "InputError", PyExc_ValueError).release();
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const InputError& error) {
            py::set_error(input_error, to_text(error.what()));
        }
    });
    module.attr("version") = RESTIR_VERSION;
    module.attr("transport_version") = transport_version;
    bind_json(module);
    bind_jobs(module);
    bind_scenes(module);
    bind_renderer(module);
    bind_images(module);

    py::class_<ProgressBar>(module, "ProgressBar")
        .def(py::init<>())
        .def("update", &ProgressBar::update)
        .def("clear", &ProgressBar::clear);
    module.def("check_device", &check_device);
    module.def("check_outputs", [](const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
        check_outputs(outputs, inputs);
    });
    module.def("write_atomically", &write_atomically, py::call_guard<py::gil_scoped_release>());
    module.def("numbered", &numbered);
    module.def("integrator_names", &integrator_names);
    module.def("describe_integrator", [](const std::string& name) { return json_text(describe_integrator(name)); });
}

}  // namespace restir
