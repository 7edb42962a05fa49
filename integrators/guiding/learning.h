#pragma once

#include "core/device/launch.h"
#include "core/image/image.h"
#include "core/render/archive.h"
#include "core/render/settings.h"
#include "integrators/guiding/steering.h"

namespace restir {

/// The settings, memory and passes of the path guide and of the radiance cache.
class Learning {
public:
    explicit Learning(Settings& settings);

    bool is_used() const { return guides_ || uses_cache(); }
    bool biased() const { return end_bounce_ > 0; }
    /// A guide depends on earlier samples, which must then be independent of the next.
    FrameSeed seed_for(FrameSeed seed) const;

    /// A run of trees, for the pixels of a queue or for all.
    struct Round {
        int first, end;
        Grid grid;
        const uint32_t* pixels;
    };

    /// Trains the cache, and decides on this frame's trees. The screen must be filled.
    Steering begin_frame(Device& device, const FrameState& frame, const WalkSettings& walk, const Screen& screen,
                         int trees);
    std::vector<Round> rounds(const FrameState& frame, int trees) const;
    /// Trains the guide.
    void finish_frame(Device& device, const FrameState& frame, const Screen& screen,
                      const Reservoir<PathSample>* reservoirs);

    void persist(Archive& archive) { archive.pass(tables_, direction_counts_, entries_, sums_); }

    std::vector<std::string> view_names() const;
    Image view(const std::string& name) const;

private:
    bool uses_cache() const { return steers_roulette_ || splits_ || end_bounce_ > 0; }
    void train_cache(Device& device, const FrameState& frame, const WalkSettings& walk, const Screen& screen);
    void split(Device& device, const FrameState& frame, int trees);

    bool guides_;
    float guide_share_;
    bool steers_roulette_, splits_;
    int end_bounce_, training_stride_;

    Grid size_;
    Steering steering_{};
    Buffer<DirectionTable> tables_;
    Buffer<uint64_t> direction_counts_, totals_;
    Buffer<RadianceCache::Entry> entries_;
    Buffer<RadianceCache::Sums> sums_;
    Buffer<Rgb> radiances_;
    Buffer<float> deviations_, densities_;
    Buffer<uint16_t> counts_;
    QueueBuffer<uint32_t> queues_[SplittingPass::levels - 1];
    SplittingPass splitting_{};
};

}  // namespace restir
