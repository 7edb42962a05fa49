// restir_bench_candidates SCENE: the time to rate one candidate, with and without vectorisation, as one line of JSON.
#include <chrono>
#include <iostream>

#include "core/device/cpu/cpu_rays.h"
#include "core/error.h"
#include "core/import/import.h"
#include "core/render/timeline.h"
#include "experiments/bench/proxy_loop.h"
#include "integrators/direct/light_tiles.h"

namespace restir {
namespace {

/// A tile of the scene's lights, rated for the surface at the centre of the image.
Json measure(const std::string& file) {
    constexpr int candidates = 128;
    constexpr int repeats = 100'000;
    constexpr int rounds = 5;
    Timeline timeline(make_stage(std::make_shared<const Scene>(load_scene(file)), "cpu"), {1, 1});
    timeline.move_to(0);
    const SceneView& scene = timeline.now();
    const Ray ray = scene.camera.ray_through({0.5F, 0.5F}, {});
    const Hit hit = CpuRays().closest(scene, ray);
    if (!hit.point.exists() || scene.lights.finite_count == 0)
        throw InputError("{}: the camera must face a surface, and there must be lights", file);
    LobeStorage lobes;
    const SurfaceProxy surface(make_vertex(scene, hit.point, surface_at(scene, hit.point), -ray.direction, {}, lobes));
    std::vector<ProxyBlock> blocks(32);
    const TilePass fill{scene, {}, {blocks.data(), 1, uint32_t(blocks.size())}, LightSampler::power, false};
    for (uint32_t entry = 0; entry < fill.grid().width; ++entry) fill(entry);

    Json result;
    for (int round = 0; round < rounds; ++round) {
        for (const auto& [name, loop] : {std::pair{"vectorized", resample_vectorized}, {"scalar", resample_scalar}}) {
            const auto start = std::chrono::steady_clock::now();
            result[name]["mean_weight"] =
                loop({blocks.data(), uint32_t(blocks.size())}, surface, candidates, repeats) / repeats;
            const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
            result[name]["nanoseconds"] =
                std::min(result[name].value("nanoseconds", 1e9), spent.count() / (repeats * candidates));
        }
    }
    return result;
}

}  // namespace
}  // namespace restir

int main(int count, char** words) {
    try {
        if (count != 2) throw restir::InputError("usage: restir_bench_candidates SCENE");
        std::cout << restir::measure(words[1]) << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
