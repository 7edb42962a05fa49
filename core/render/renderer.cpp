#include "core/render/renderer.h"

#include <chrono>

#include "core/device/launch.h"
#include "core/error.h"
#include "core/reconstruction/reconstructor.h"
#include "core/render/aov_pass.h"
#include "core/render/archive.h"
#include "core/render/describe.h"
#include "core/render/integrator.h"
#include "core/render/timeline.h"

namespace restir {
namespace {

using Clock = std::chrono::steady_clock;
using reconstruction::Reconstructor;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

const std::vector<std::string>& geometry_aov_names() {
    static const std::vector<std::string> names = {"depth",    "normal",    "albedo",  "motion",
                                                   "instance", "primitive", "material"};
    return names;
}

/// The SplitMix64 finaliser, so that neighbouring seeds share nothing.
FrameSeed mix_seed(uint64_t seed, uint32_t frame) {
    seed += 0x9e3779b97f4a7c15ULL;
    seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9ULL;
    seed = (seed ^ seed >> 27) * 0x94d049bb133111ebULL;
    seed ^= seed >> 31;
    return {uint32_t(seed), uint32_t(seed >> 32), frame};
}

/// Throws InputError if a histogram's film, the integrator's storage and the host's copies cannot all fit.
void check_memory(const Device& device, const Integrator& integrator, const RenderOptions& options) {
    constexpr size_t max_cells = size_t(1) << 30;
    constexpr size_t host_copies = 3;  // the image, and a file's channels before and after they are encoded
    const int bins = integrator.bins().count;
    if (bins == 0) return;
    const size_t pixels = size_t(options.width) * size_t(options.height), cells = pixels * size_t(bins);
    const size_t film = cells * 3 * (sizeof(double) + (device.is_host() ? host_copies * sizeof(float) : 0));
    const size_t needed = film + integrator.histogram_bytes(pixels);
    if (needed <= device.room_bytes() && cells <= max_cells) return;
    throw InputError(
        "{}: a histogram of {}x{}x{} bins needs {:.1f} GB, and {} has {:.1f} GB (the limit is {} bins in all): lower "
        "'histogram.bins' or the size, or render the range in parts",
        integrator.name, options.width, options.height, bins, double(needed) / 1e9, device.name(),
        double(device.room_bytes()) / 1e9, max_cells);
}

}  // namespace

struct Totals {
    int64_t frames = 0;
    double seconds = 0;
    double update_seconds = 0;  ///< the part that brought the scene to its time
    uint64_t rays = 0;
    std::map<std::string, double> pass_seconds;

    void persist(Archive& archive) { archive.pass(frames, seconds, update_seconds, rays, pass_seconds); }
};

/// Where the last frame's image began.
struct ImageStart {
    std::optional<double> time, time_before;
    uint32_t frame = 0;
};

struct Renderer::State {
    std::shared_ptr<Stage> stage;
    std::unique_ptr<Integrator> integrator;
    RenderOptions options;
    Timeline timeline;
    Buffer<double> sums;
    Buffer<uint64_t> counts;  ///< non-finite samples, then the integrator's counters
    Buffer<uint8_t> faults;
    uint32_t next_frame;
    Totals image, history;
    bool checked = false;
    std::unique_ptr<Reconstructor> reconstructor;
    Totals reconstruction;  ///< the last one, which may be of an earlier image
    ImageStart start;

    Device& device() const { return *stage->device; }

    void empty_image() {
        sums.clear();
        counts.clear();
        faults.clear();
        image = {};
    }

    void refuse_lasers() const {
        if (timeline.now().lights.laser_count == 0 || integrator->integrand() == Integrand::time_of_flight) return;
        throw InputError("{}: it cannot render a laser: use 'tof_path', with 'gate.kernel' = 'all' for a steady image",
                         integrator->name);
    }

    void render_frame() {
        refuse_lasers();
        FrameState frame = timeline.next_frame();
        if (image.frames == 0) start = {frame.time, start.time, next_frame};
        frame.seed = mix_seed(options.seed, next_frame++);
        frame.max_bounces = options.max_bounces;
        frame.film = {sums.data(), counts.data(), faults.data(), uint32_t(integrator->bins().cells())};
        frame.starts_image = image.frames == 0;
        frame.counters = counts.data() + 1;
        if (reconstructor) reconstructor->adapt(frame);
        integrator->render(device(), frame);
    }

    void reconstruct(int64_t frames) {
        // The guides know nothing of a gate, so they cannot tell which lights it shows.
        if (integrator->integrand() == Integrand::time_of_flight) return reconstructor->run(frames, -1);
        const bool direct = integrator->integrand() == Integrand::direct;
        reconstructor->run(frames, direct ? std::min(options.max_bounces, 1) : options.max_bounces);
    }

    /// Renders two frames again, for the views and tables that they leave behind.
    void revisit(ImageStart place) {
        timeline.forget();
        empty_image();
        for (const std::optional<double>& time : {place.time_before, place.time}) {
            if (!time) continue;
            if (!timeline.shows(*time)) timeline.move_to(*time);
            next_frame = place.frame;
            render_frame();
        }
        start = place;
    }

    void persist(Archive& archive) {
        archive.pass(start);
        if (archive.restores()) revisit(start);
        archive.pass(next_frame, sums, counts, faults);
        for (Totals* totals : {&image, &history, &reconstruction}) totals->persist(archive);
        integrator->persist(archive);
        if (reconstructor) reconstructor->persist(archive);
    }

    /// What the image has cost.
    Totals charged() const {
        if (!reconstructor || image.frames == 0) return image;
        Totals totals = image;
        totals.seconds += reconstruction.seconds;
        totals.rays += reconstruction.rays;
        double elsewhere = 0;
        for (const auto& [pass, seconds] : reconstruction.pass_seconds) {
            totals.pass_seconds[pass] += seconds;
            elsewhere += seconds;
        }
        // Open Image Denoise is no pass of the device.
        if (options.reconstruction.denoiser == Denoiser::oidn)
            totals.pass_seconds["denoise"] += reconstruction.seconds - elsewhere;
        return totals;
    }

    /// Runs `work`, waits for the device, and charges both to `totals`.
    template <class Work>
    void charge(Totals& totals, const Work& work) {
        device().take_usage();
        const Clock::time_point start = Clock::now();
        work();
        device().synchronize();
        totals.seconds += seconds_since(start);
        const Device::Usage usage = device().take_usage();
        totals.rays += usage.rays;
        for (const auto& [pass, seconds] : usage.pass_seconds) totals.pass_seconds[pass] += seconds;
    }
};

std::shared_ptr<Stage> make_stage(std::shared_ptr<const Scene> scene, const std::string& device, int threads) {
    return std::make_shared<Stage>(std::move(scene), open_device(device, threads));
}

std::string check_device(const std::string& device) { return open_device(device, 0)->description(); }

Renderer::Renderer(const std::shared_ptr<Stage>& stage, std::unique_ptr<Integrator> integrator,
                   const RenderOptions& options) {
    constexpr int64_t max_pixels = int64_t(1) << 28;
    const int64_t pixels = int64_t(options.width) * options.height;
    if (options.width < 1 || options.height < 1 || pixels > max_pixels) {
        throw InputError("size: {}x{} is not from 1 to {} pixels", options.width, options.height, max_pixels);
    }
    Device& device = *stage->device;
    const size_t counters = integrator->counter_names().size();
    check_memory(device, *integrator, options);
    const size_t cells = size_t(pixels) * size_t(integrator->bins().cells());
    state_ = std::make_unique<State>(stage, std::move(integrator), options, Timeline(stage, options),
                                     Buffer<double>(device, cells * 3), Buffer<uint64_t>(device, 1 + counters),
                                     Buffer<uint8_t>(device, size_t(pixels)), options.first_frame);
    if (options.reconstruction.any()) {
        state_->reconstructor =
            std::make_unique<Reconstructor>(device, options.reconstruction, options.width, options.height);
    }
}

Renderer::~Renderer() = default;

void Renderer::check(std::span<const double> times) {
    State& state = *state_;
    std::string cause;
    for (const double time : times) {
        state.timeline.move_to(time);
        state.refuse_lasers();
        FrameState frame = state.timeline.lone_frame();
        frame.max_bounces = state.options.max_bounces;
        cause = state.integrator->why_black(state.device(), frame);
        if (cause.empty()) break;
    }
    state.timeline.forget();
    if (!cause.empty()) throw InputError("{}: {}", state.integrator->name, cause);
    state.checked = true;
}

void Renderer::check_still(double time) {
    const Camera& camera = state_->options.camera ? *state_->options.camera : state_->stage->scene->camera;
    if (!state_->checked && !is_animated(*state_->stage->scene, camera)) check({&time, 1});
    state_->checked = true;
}

void Renderer::render(double time, const Budget& budget, const Progress& progress) {
    // Frames are queued in batches of about this long, since waiting for a GPU after each would leave it idle.
    constexpr double batch_seconds = 0.05;
    State& state = *state_;
    check_still(time);
    if (!state.timeline.shows(time)) {
        state.empty_image();
        state.charge(state.image, [&] { state.timeline.move_to(time); });
        state.image.update_seconds = state.image.seconds;
    }
    const double seconds_before = state.image.frames > 0 ? state.image.seconds : 0;
    const double seconds = budget.seconds - (state.image.frames > 0 ? 0 : state.reconstruction.seconds);
    for (int64_t done = 0, batch = 1;;) {
        state.charge(state.image, [&] {
            for (int64_t i = 0; i < batch; ++i, ++state.image.frames) state.render_frame();
        });
        done += batch;
        const double spent = state.image.seconds - seconds_before;
        const double per_frame = std::max(spent / double(done), 1e-7);
        // A time budget ends at the whole number of frames that is nearest to it.
        const double frames_left =
            budget.frames > 0 ? double(budget.frames - done) : std::round((seconds - spent) / per_frame);
        if (!(frames_left >= 1)) finish();
        if (progress) progress(double(done) / (double(done) + std::max(frames_left, 0.0)));
        if (!(frames_left >= 1)) return;
        const double safe = budget.frames > 0 ? frames_left : frames_left / 2;
        batch = std::max(int64_t(std::min({safe, batch_seconds / per_frame, 256.0})), int64_t(1));
    }
}

void Renderer::warm(int frames, double start, double fps, const Progress& progress) {
    State& state = *state_;
    check_still(start);
    state.empty_image();
    for (int i = 0; i < frames; ++i) {
        state.charge(state.history, [&] {
            const double time = start - (frames - i) / fps;
            if (!state.timeline.shows(time)) state.timeline.move_to(time);
            const bool filtered = state.reconstructor && state.reconstructor->keeps_history();
            if (filtered) state.empty_image();
            state.render_frame();
            if (filtered) state.reconstruct(1);
        });
        ++state.history.frames;
        if (progress) progress(double(i + 1) / frames);
    }
    state.empty_image();
}

void Renderer::finish() {
    State& state = *state_;
    if (!state.reconstructor) return;
    state.reconstruction = {};
    state.charge(state.reconstruction, [&] { state.reconstruct(state.image.frames); });
}

std::string Renderer::save() {
    std::string saved;
    Archive archive(state_->device(), saved);
    state_->persist(archive);
    return saved;
}

void Renderer::restore(std::string_view saved) {
    Archive archive(state_->device(), saved);
    state_->persist(archive);
}

void Renderer::clear() { state_->empty_image(); }

void Renderer::reset(uint64_t seed, uint32_t first_frame) {
    State& state = *state_;
    state.options.seed = seed;
    state.options.first_frame = state.next_frame = first_frame;
    state.timeline.forget();
    state.start = {};
    state.history = {};
    state.empty_image();
}

Image Renderer::image() const {
    if (state_->reconstructor && state_->image.frames > 0) return state_->reconstructor->image();
    Image image(state_->options.width, state_->options.height, state_->integrator->bins());
    const auto frames = double(std::max(state_->image.frames, int64_t(1)));
    const auto average = [&](std::span<const double> sums) {
        std::ranges::transform(sums, image.values.begin(), [&](double sum) { return float(sum / frames); });
    };
    if (state_->device().is_host()) {
        average({state_->sums.data(), state_->sums.size()});
    } else {
        average(state_->sums.download());
    }
    return image;
}

std::vector<std::string> aov_names(const Integrator& integrator) {
    std::vector<std::string> names = geometry_aov_names();
    names.emplace_back("non_finite");
    std::ranges::copy(integrator.aov_names(), std::back_inserter(names));
    return names;
}

Image Renderer::aov(const std::string& name) {
    State& state = *state_;
    const std::vector<std::string> names = aov_names(*state.integrator);
    const size_t index = std::ranges::find(names, name) - names.begin();
    if (index == names.size()) throw InputError("{}", unknown_name("AOV", name, names));
    const auto finished = [&](const Image& image) {
        return state.reconstructor ? state.reconstructor->enlarged(image) : image;
    };
    if (name == "non_finite") {
        Image image(state.options.width, state.options.height, 1);
        std::ranges::copy(state.faults.download(), image.values.begin());
        return finished(image);
    }
    if (index >= geometry_aov_names().size()) {
        if (!state.timeline.has_rendered()) throw InputError("AOV '{}' needs a frame to have been rendered", name);
        return finished(state.integrator->aov(name));
    }
    if (!state.timeline.has_moved()) state.timeline.move_to(0);
    const auto aov = GeometryAov(index);
    Image image(state.options.width, state.options.height, channel_count(aov));
    const Buffer<float> values(state.device(), image.values.size());
    launch(state.device(), "aov", {uint32_t(image.width), uint32_t(image.height)},
           AovPass{state.timeline.now(), state.timeline.before(), aov, values.data()});
    image.values = values.download();
    return image;
}

Json Renderer::stats() const {
    const State& state = *state_;
    const std::vector<uint64_t> counts = state.counts.download();
    Json counters = state.timeline.has_rendered() ? state.integrator->statistics() : Json::object();
    size_t index = 1;
    for (const std::string& name : state.integrator->counter_names()) counters[name] = counts[index++];
    const Totals charged = state.charged();
    Json stats{{"frames", state.image.frames},
               {"next_frame", state.next_frame},
               {"render_seconds", charged.seconds},
               {"reconstruction_seconds", charged.seconds - state.image.seconds},
               {"update_seconds", state.image.update_seconds},
               {"history_frames", state.history.frames},
               {"history_seconds", state.history.seconds},
               {"load_seconds", state.stage->load_seconds},
               {"rays", charged.rays},
               {"peak_bytes", state.device().peak_bytes()},
               {"non_finite", counts[0]},
               {"biased", state.integrator->biased() || state.options.reconstruction.any()},
               {"passes", charged.pass_seconds},
               {"counters", counters},
               {"device", state.device().name()},
               {"processor", state.device().description()},
               {"threads", state.device().threads()},
               {"approximations", state.stage->scene->approximations}};
    if (const Bins bins = state.integrator->bins(); bins.count > 0) stats["bin_edges"] = bins.edges();
    return stats;
}

const RenderOptions& Renderer::options() const { return state_->options; }
const Integrator& Renderer::integrator() const { return *state_->integrator; }

}  // namespace restir
