#include "core/render/job.h"

#include <doctest/doctest.h>

#include "core/error.h"
#include "core/render/job_outputs.h"

namespace restir {
namespace {

void apply(Job& job, const char* keys, const char* folder = "") {
    job.apply(Json::parse(keys), {.file = "job.json", .folder = folder});
}

}  // namespace

TEST_CASE("later keys override a job, and settings one by one") {
    Job job;
    apply(job, R"({"scene": "a.pbrt", "time": 3, "output": ["a.exr", "a.png"], "display": {"exposure": 2},
                   "settings": {"spatial": {"neighbors": 3, "radius": 9}, "gate.center": {"keys": [[0, 1]]}, "x": 1}})",
          "jobs");
    CHECK(job.scene_file == "jobs/a.pbrt");
    CHECK(job.outputs.at(1) == "jobs/a.png");

    apply(job, R"({"spp": 4, "output": "b.exr", "display": {"tonemap": "clamp"},
                   "settings": {"spatial.neighbors": 5, "x": null}})");
    CHECK(job.scene_file == "jobs/a.pbrt");
    CHECK(job.outputs == std::vector<std::filesystem::path>{"b.exr"});
    CHECK(job.budget->frames == 4);
    CHECK(job.budget->seconds == 0);
    CHECK(job.display.exposure == 2);
    CHECK(job.display.tonemap == Tonemap::clamp);
    CHECK(job.settings ==
          Json::parse(R"({"spatial.neighbors": 5, "spatial.radius": 9, "gate.center": {"keys": [[0, 1]]}})"));
}

TEST_CASE("history or a sequence asks for the realtime preset") {
    for (const auto& [keys, realtime] : {std::pair{"{}", false}, std::pair{R"({"history": 0})", false},
                                         std::pair{R"({"history": 1})", true}, std::pair{R"({"frames": 2})", true}}) {
        Job job;
        apply(job, keys);
        CHECK(job.realtime() == realtime);
    }
}

TEST_CASE("a job's errors name the file, the key and the cause") {
    Job job;
    CHECK_THROWS_WITH(apply(job, R"({"max_bounce": 1})"),
                      "job.json: unknown key 'max_bounce'; did you mean 'max_bounces'?");
    CHECK_THROWS_WITH(apply(job, R"({"spp": 1, "time": 1})"), "job.json: give 'spp' or 'time', not both");
    CHECK_THROWS_WITH(apply(job, R"({"settings": {"a": {"b": 1}, "a.b": 2}})"), doctest::Contains("given twice"));
    CHECK_THROWS_WITH(apply(job, R"({"size": [16000, 16000]})"), doctest::Contains("job.json: size: an image of"));
    for (const char* keys : {R"({"spp": 0})", R"({"spp": 1.5})", R"({"time": 0})", R"({"fps": 0})", R"({"seed": -1})",
                             R"({"size": [4]})", R"({"filter": "boxy"})", R"({"output": ""})", R"({"frames": 0})",
                             R"({"display": {"bloom": 2}})", R"({"display": {"gamma": 2}})"}) {
        CAPTURE(keys);
        CHECK_THROWS_AS(apply(job, keys), InputError);
    }
}

TEST_CASE("the images of a sequence are numbered") {
    Job job;
    CHECK(image_path(job, "take#1.exr", 0) == "take#1.exr");
    apply(job, R"({"frames": 2, "output": ["a#/out.exr", "#.png"], "stats": "s.##.json"})");
    CHECK(output_files(job) == std::vector<std::filesystem::path>{"a#/out.0000.exr", "a#/out.0000.partial.exr", "0.png",
                                                                  "0.partial.png", "s.00.json", "a#/out.0001.exr",
                                                                  "a#/out.0001.partial.exr", "1.png", "1.partial.png",
                                                                  "s.01.json"});
    CHECK(numbered("out.##.exr", 123) == "out.123.exr");
}

}  // namespace restir
