// The Renderer owns seeds, scene time, budgets, accumulation and statistics. An integrator only renders frames.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/image/image.h"
#include "core/json.h"
#include "core/reconstruction/options.h"
#include "core/scene/scene.h"

namespace restir {

class Integrator;
class Stage;

/// Raised whenever a change to the code changes what a converged image looks like. Cached references depend on it.
constexpr int transport_version = 2;

/// Puts a scene on a device ("cpu", "cuda" or "cuda:N"), for any number of renderers to share, one at a time.
/// `threads` = 0 uses every core. Throws InputError if the device cannot be used, saying why.
std::shared_ptr<Stage> make_stage(std::shared_ptr<const Scene> scene, const std::string& device, int threads = 0);

/// What `make_stage` checks of the device, without a scene. Returns a description, such as "NVIDIA H100 80GB HBM3".
std::string check_device(const std::string& device);

struct RenderOptions {
    int width = 0, height = 0;
    int max_bounces = 8;
    Filter filter;
    uint64_t seed = 0;
    /// The number of the first frame. Frames [0, n) and [n, m) of one seed average to frames [0, m), if independent.
    uint32_t first_frame = 0;
    /// In place of the scene's camera.
    std::optional<Camera> camera;
    Reconstruction reconstruction;
};

/// Whole frames: `frames` of them if that is positive, else until `seconds` are spent (at least one).
struct Budget {
    int64_t frames = 0;
    double seconds = 0;
};

/// Called between frames with the share that is done. It may throw to stop. Its time is not charged.
using Progress = std::function<void(double)>;

/// What `Renderer::aov` takes.
std::vector<std::string> aov_names(const Integrator& integrator);

class Renderer {
public:
    Renderer(const std::shared_ptr<Stage>& stage, std::unique_ptr<Integrator> integrator, const RenderOptions& options);
    ~Renderer();
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;

    /// Throws InputError if the integrator cannot render this scene, or if its images at all these times are sure to be
    /// black. Call it before the first frame. For a scene in which nothing moves, that frame does so by itself.
    void check(std::span<const double> times);

    /// Adds frames to the image, at a frozen scene time. If the time, the camera or the scene has changed since the
    /// last frame, the image starts anew and the reservoirs stay. It ends with the reconstruction, if there is one.
    /// Only the image's last reconstruction is charged, and a time budget leaves room for it once its cost is known.
    void render(double time, const Budget& budget, const Progress& progress = {});
    /// Runs `frames` frames at start − frames/fps … start − 1/fps, which are neither shown nor counted.
    void warm(int frames, double start, double fps, const Progress& progress = {});
    /// Empties the image and the statistics. Reservoirs stay, and frame numbers go on.
    void clear();
    /// Returns to the state after construction, with this seed.
    void reset(uint64_t seed, uint32_t first_frame = 0);

    /// Reconstructs the image, for one whose `render` was stopped.
    void finish();

    /// All that later frames depend on. It may be called from a Progress.
    std::string save();
    /// Takes what a renderer of the same scene, options, settings and build has saved. From the next frame on, the two
    /// are the same.
    void restore(std::string_view saved);

    /// The mean of the frames since the image was last emptied. It has the integrator's bins.
    Image image() const;
    /// Of the last frame's scene time: "depth", "normal", "albedo", "motion", "instance", "primitive" and "material"
    /// (ids; −1 for the background), through pixel centres; and the integrator's own, such as "confidence".
    Image aov(const std::string& name);
    /// Of the frames in the image: frames, render_seconds, history_frames, history_seconds, load_seconds (putting the
    /// scene on the device; add the import's own time), rays, peak_bytes, non_finite, biased, passes, counters, device,
    /// threads and approximations; and for a histogram, bin_edges.
    Json stats() const;

    const RenderOptions& options() const;
    const Integrator& integrator() const;

private:
    void check_still(double time);

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace restir
