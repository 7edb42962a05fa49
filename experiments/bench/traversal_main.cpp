// restir_bench SCENE DEVICE WIDTH HEIGHT SECONDS: bare traversal and the path tracer, interleaved, as one line of JSON.
#include <tbb/parallel_for.h>

#include <atomic>
#include <chrono>
#include <iostream>

#include "core/device/cpu/embree_rays.h"
#include "core/device/embree_handles.h"
#include "core/device/launch.h"
#include "core/error.h"
#include "core/import/import.h"
#include "core/render/timeline.h"
#include "experiments/bench/bare.h"
#include "integrators/registry.h"

namespace restir {
namespace {

/// Embree as its own benchmarks use it: one high-quality BVH, single rays, and none of our code around the calls.
class BareEmbree {
public:
    BareEmbree(const Scene& scene, const SceneView& view) : view_(view), scene_(rtcNewScene(device_.get())) {
        rtcSetSceneBuildQuality(scene_.get(), RTC_BUILD_QUALITY_HIGH);
        for (size_t i = 0; i < scene.instances.size(); ++i) {
            const InstanceView& instance = view.instances[i];
            if (instance.shape != ShapeType::mesh || !instance.flat)
                throw InputError("{}: only still meshes can be timed", scene.name());
            const Mesh& mesh = *scene.meshes[scene.instances[i].mesh];
            const EmbreeOwned<RTCGeometry> geometry(rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_TRIANGLE));
            rtcSetSharedGeometryBuffer(geometry.get(), RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, instance.positions,
                                       0, sizeof(Vec3), mesh.positions.size());
            rtcSetSharedGeometryBuffer(geometry.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, instance.triangles,
                                       0, sizeof(Triangle), mesh.triangles.size());
            rtcCommitGeometry(geometry.get());
            rtcAttachGeometry(scene_.get(), geometry.get());
        }
        rtcCommitScene(scene_.get());
        check_embree(device_.get());
    }

    /// Returns the number of rays.
    uint64_t trace_frame(uint32_t frame) const {
        std::atomic<uint64_t> total = 0;
        tbb::parallel_for(tbb::blocked_range<uint32_t>(0, uint32_t(view_.camera.width * view_.camera.height)),
                          [&](const auto& pixels) {
                              uint64_t rays = 0;
                              for (uint32_t pixel = pixels.begin(); pixel < pixels.end(); ++pixel)
                                  rays += trace_path(pixel, frame);
                              total += rays;
                          });
        return total;
    }

private:
    uint64_t trace_path(uint32_t pixel, uint32_t frame) const {
        uint64_t rays = 0;
        for (BarePath path = begin_bare_path(view_, pixel, frame);;) {
            RTCRayHit query;
            query.ray = embree_ray(path.ray(), all_surfaces);
            query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
            rtcIntersect1(scene_.get(), &query);
            ++rays;
            if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return rays;
            const bool goes_on = path.bounce(view_, query.ray.tfar, {query.hit.Ng_x, query.hit.Ng_y, query.hit.Ng_z});
            if (path.shadow().t_max > 0) {
                RTCRay shadow = embree_ray(path.shadow(), all_surfaces);
                rtcOccluded1(scene_.get(), &shadow);
                ++rays;
            }
            if (!goes_on) return rays;
        }
    }

    SceneView view_;
    EmbreeOwned<RTCDevice> device_ = make_embree_device();
    EmbreeOwned<RTCScene> scene_;
};

struct Rate {
    double rays = 0, seconds = 0, frames = 0;

    Json summary(double pixels) const {
        return {{"rays_per_second", rays / seconds},
                {"rays_per_path", rays / (frames * pixels)},
                {"frame_seconds", seconds / frames}};
    }
};

Json measure(const std::string& file, const std::string& device_name, int width, int height, double seconds) {
    constexpr int rounds = 5;
    const auto scene = std::make_shared<const Scene>(load_scene(file));
    const std::shared_ptr<Stage> stage = make_stage(scene, device_name);
    Device& device = *stage->device;
    const RenderOptions options{width, height, scene->defaults.max_bounces, scene->defaults.filter};
    Renderer renderer(stage, make_integrator("path", {}, false), options);
    Timeline timeline(stage, options);
    timeline.move_to(0);
    if (timeline.now().lights.finite_count == 0) throw InputError("{}: the scene needs an emissive triangle", file);

    const std::optional<BareEmbree> embree =
        device.is_host() ? std::make_optional<BareEmbree>(*scene, timeline.now()) : std::nullopt;
    const Buffer<uint32_t> unoccluded(device, 1);
    const auto trace_bare = [&](uint32_t frame) {
        if (embree) return embree->trace_frame(frame);
        launch(device, "bare", {uint32_t(width), uint32_t(height)}, BarePass{timeline.now(), frame, unoccluded.data()});
        return device.take_usage().rays;
    };

    renderer.render(0, {1});
    renderer.clear();
    trace_bare(0);
    Rate bare;
    for (int round = 0; round < rounds; ++round) {
        const auto start = std::chrono::steady_clock::now();
        std::chrono::duration<double> spent{};
        for (; spent.count() < seconds / rounds; spent = std::chrono::steady_clock::now() - start) {
            bare.rays += double(trace_bare(uint32_t(++bare.frames)));
        }
        bare.seconds += spent.count();
        renderer.render(0, {0, seconds / rounds});
    }
    const Json stats = renderer.stats();
    const Rate path{stats["rays"], stats["render_seconds"], stats["frames"]};
    const double pixels = double(width) * height;
    return {{"processor", stats["processor"]},
            {"threads", stats["threads"]},
            {"bare", bare.summary(pixels)},
            {"path", path.summary(pixels)}};
}

}  // namespace
}  // namespace restir

int main(int count, char** words) {
    try {
        if (count != 6) throw restir::InputError("usage: restir_bench SCENE DEVICE WIDTH HEIGHT SECONDS");
        std::cout << restir::measure(words[1], words[2], std::stoi(words[3]), std::stoi(words[4]), std::stod(words[5]))
                  << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
