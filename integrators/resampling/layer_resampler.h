// The schedule of reuse for a domain with layers. Each chunk of layers goes through all steps before the next one
// starts, so only history is ever held for all layers. The image does not depend on the size of the chunks.
#pragma once

#include "integrators/resampling/merger.h"
#include "integrators/resampling/reservoir_table.h"

namespace restir {

struct Layers {
    int count;
    int shown;  ///< the first so many are the film's bins; the others only give candidates
    int reach;  ///< fresh candidates are first merged with those of this many layers on either side
};

template <class Domain>
class LayerResampler {
public:
    using Sample = typename Domain::Sample;

    explicit LayerResampler(Settings& declared)
        : settings(declared, ReuseSettings::Scope::layers),
          screen(settings),
          budget_(size_t(declared.integer("memory", 112, 1, 1 << 20,
                                          "Megabytes for the bins that are being resampled, and their shifts. Bins go "
                                          "in chunks that fit, of at least one. It does not change the image.")) *
                  1'000'000),
          merger_(settings) {}

    const ReuseSettings settings;
    ScreenBuffers screen;

    /// After `screen` has been filled. `fill(domain, slots, grid)` writes the fresh candidates of the grid's slots.
    template <class Fill>
    void render(Device& device, const FrameState& frame, Layers layers, Domain domain, const Fill& fill) {
        const uint32_t pixels = frame.pixel_count();
        const int chunk = chunk_size(pixels, layers);
        const bool has_history = settings.temporal && frame.has_previous && history_.reservoirs.size() > 0;
        if (settings.temporal) history_.reservoirs.ensure(device, size_t(pixels) * layers.shown);
        if (keeps_estimates()) history_.estimates.ensure(device, size_t(pixels) * layers.shown);
        for (auto* work : {&current_, &spare_}) work->ensure(device, size_t(pixels) * window_size(chunk, layers));
        merger_.next_frame();

        for (int first = 0; first < layers.shown; first += chunk) {
            const int end = std::min(first + chunk, layers.shown);
            const int low = std::max(first - layers.reach, 0), high = std::min(end + layers.reach, layers.count);
            const auto grid_of = [&](int count) { return Grid{frame.pixels().width, frame.pixels().height * count}; };
            domain.first_layer = low;
            const Chunk part{domain, grid_of(end - first), uint32_t(first - low) * pixels,
                             uint32_t(high - low) * pixels, history_.slots().from(size_t(low) * pixels)};
            fill(domain, current_.slots(), grid_of(high - low));
            if (layers.reach > 0) {
                merge(device, "bins", frame, part, ReuseKind::layers, step_number(ReuseKind::layers),
                      {.most = 2 * layers.reach});
            }

            const auto reuse = [&](const char* name, ReuseKind kind, int round) {
                const uint32_t number = step_number(kind, round);
                if (first == 0) choose_neighbors(device, name, frame, kind, number);
                merge(device, name, frame, part, kind, number, lists_[number].lists);
            };
            const bool together = has_history && settings.spatiotemporal;
            if (has_history) reuse("temporal", together ? ReuseKind::spatiotemporal : ReuseKind::temporal, 0);
            for (int round = together ? 1 : 0; round < settings.spatial_passes && settings.neighbors.boosted_count > 0;
                 ++round)
                reuse("spatial", ReuseKind::spatial, round);
            launch(device, "shade", part.grid,
                   LayerShadePass<Sample>{pixels, uint32_t(first), current_.slots().from(part.first_slot),
                                          history_.slots().from(size_t(first) * pixels), screen.screen().hits,
                                          frame.film});
        }
    }

    void persist(Archive& archive) {
        screen.persist(archive);
        archive.pass(history_.reservoirs, history_.estimates);
    }

    /// What `render` will take, beside the screen.
    size_t bytes_needed(size_t pixels, Layers layers) const {
        const size_t kept = (settings.temporal ? sizeof(Reservoir<Sample>) : 0) + (keeps_estimates() ? sizeof(Rgb) : 0);
        const int chunk = chunk_size(pixels, layers);
        return pixels * (kept * layers.shown + work_bytes * window_size(chunk, layers) + table_bytes(layers) * chunk);
    }

    /// The reservoirs that are kept for the next frame, as `reservoir_table` gives them. Without temporal reuse, none.
    template <class Describe>
    PixelTable table(const Describe& describe) const {
        return reservoir_table(history_.reservoirs, screen.leaders().width, screen.leaders().height, describe);
    }

    /// The schedules that are in use, and the memory.
    Json statistics() const {
        return {{"schedules", merger_.schedules()},
                {"history_bytes", history_.reservoirs.bytes() + history_.estimates.bytes()},
                {"chunk_bytes", current_.reservoirs.size() * work_bytes + merger_.bytes()}};
    }

private:
    static constexpr size_t work_bytes = 2 * (sizeof(Reservoir<Sample>) + sizeof(Rgb));

    struct Chunk {
        Domain domain;
        Grid grid;
        uint32_t first_slot, slots;  ///< as in LayerLists
        Slots<Sample> previous;
    };

    struct KeptLists {
        NeighborLists lists;
        Buffer<Place> places;
    };

    bool keeps_estimates() const { return settings.temporal && settings.merge.shading == Shading::control_variate; }
    static int window_size(int chunk, Layers layers) { return std::min(chunk + 2 * layers.reach, layers.count); }

    /// For each slot of a chunk.
    size_t table_bytes(Layers layers) const {
        if (settings.spatial_schedule == Schedule::kernel && settings.temporal_schedule == Schedule::kernel) return 0;
        const auto bytes = [&](int neighbors, bool reciprocal) {
            return Merger<Domain>::bytes_per_item(settings.merge.normalization, neighbors, reciprocal);
        };
        const int around = settings.spatial_passes > 0 ? settings.neighbors.boosted_count : 0;
        return std::max({bytes(2 * layers.reach, false), bytes(settings.spatiotemporal ? around + 1 : 1, false),
                         bytes(around, settings.neighbors.choice == NeighborChoice::reciprocal)});
    }

    int chunk_size(size_t pixels, Layers layers) const {
        const double room = double(budget_) / double(pixels) - double(2 * layers.reach * work_bytes);
        return int(std::clamp(room / double(work_bytes + table_bytes(layers)), 1.0, double(layers.shown)));
    }

    /// By the first layer's confidences, for all layers.
    void choose_neighbors(Device& device, const char* name, const FrameState& frame, ReuseKind kind, uint32_t number) {
        KeptLists& kept = lists_[number];
        kept.lists = screen.choose_neighbors(device, name, frame, kind, step_purpose(number), current_.slots().heads(),
                                             history_.slots().heads());
        kept.places.ensure(device, size_t(kept.lists.items) * size_t(kept.lists.most));
        device.copy(kept.places.data(), kept.lists.places, kept.places.bytes());
        kept.lists.places = kept.places.data();
    }

    void merge(Device& device, const char* name, const FrameState& frame, const Chunk& part, ReuseKind kind,
               uint32_t number, NeighborLists lists) {
        lists.items = part.grid.width * part.grid.height;
        const ReuseStep<Domain> step{part.domain,
                                     kind,
                                     settings.merge,
                                     screen.leaders(),
                                     {lists, frame.pixel_count(), part.first_slot, part.slots, screen.screen().guides},
                                     current_.slots(),
                                     part.previous};
        const bool in_place = step.crosses_frames();
        merger_.run(device, name, frame, screen, step, part.grid, number, (in_place ? current_ : spare_).slots());
        if (!in_place) std::swap(current_, spare_);
    }

    size_t budget_;
    Merger<Domain> merger_;
    SlotBuffers<Sample> current_, spare_, history_;
    std::map<uint32_t, KeptLists> lists_;
};

}  // namespace restir
