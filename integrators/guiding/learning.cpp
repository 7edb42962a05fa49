#include "integrators/guiding/learning.h"

namespace restir {

Learning::Learning(Settings& settings)
    : guides_(settings.flag("guiding", false,
                            "Draw first bounces from the directions that resampled paths have taken nearby.")),
      guide_share_(settings.number("guiding.share", 0.5, 0.05, 0.9, "The share of the diffuse ones that it draws.")),
      steers_roulette_(
          settings.flag("cache.roulette", false,
                        "A path survives by the light that a world-space radiance cache expects it to find.")),
      splits_(settings.flag("cache.splitting", false,
                            "A pixel gets from half to 4 times `trees`, by the noise that the cache has seen there.")),
      end_bounce_(
          settings.integer("cache.end", 0, 0, 1024,
                           "If positive, paths end in the cache from this bounce on, at diffuse surfaces (biased).")),
      training_stride_(settings.integer("cache.stride", 4, 1, 1024,
                                        "The cache learns from one path a frame for this many pixels.")) {
    settings.needs("guiding.", guides_, "'guiding'");
    settings.needs("cache.stride", uses_cache(), "'cache.roulette', 'cache.splitting' or 'cache.end'");
}

FrameSeed Learning::seed_for(FrameSeed seed) const {
    return guides_ ? FrameSeed{seed.low, hash(seed.high, seed.number), seed.number} : seed;
}

Steering Learning::begin_frame(Device& device, const FrameState& frame, const WalkSettings& walk, const Screen& screen,
                               int trees) {
    size_ = frame.pixels();
    steering_ = {{}, {}, steers_roulette_, end_bounce_, nullptr};
    if (guides_) {
        constexpr uint32_t cells = 1 << 13;
        tables_.ensure(device, cells);
        direction_counts_.ensure(device, size_t(cells) * (DirectionTable::bins + 1));
        if (!frame.has_previous) tables_.clear();
        steering_.guide = {{frame.scene.camera.position, 0.1F, cells}, tables_.data(), guide_share_};
    }
    if (uses_cache()) train_cache(device, frame, walk, screen);
    if (splits_) split(device, frame, trees);
    return steering_;
}

void Learning::train_cache(Device& device, const FrameState& frame, const WalkSettings& walk, const Screen& screen) {
    constexpr uint32_t cells = 1 << 17;
    entries_.ensure(device, cells);
    sums_.ensure(device, cells);
    if (!frame.has_previous) entries_.clear();
    steering_.cache = {{frame.scene.camera.position, 0.04F, cells}, entries_.data()};
    const auto stride = uint32_t(training_stride_);
    // Noise is measured against a known mean, so an empty cache takes two rounds.
    for (uint32_t round = frame.has_previous ? 1 : 0; round < 2; ++round) {
        const FrameSeed seed{frame.seed.low + round, frame.seed.high, frame.seed.number};
        launch(device, "cache", {(frame.pixel_count() + stride - 1) / stride},
               CacheTrainingPass{frame.scene, seed, walk, steering_.cache, sums_.data(), stride});
        launch(device, "cache", {cells}, CacheUpdatePass{entries_.data(), sums_.data()});
    }
    radiances_.ensure(device, frame.pixel_count());
    deviations_.ensure(device, frame.pixel_count());
    totals_.ensure(device, size_t(CacheLookupPass::shards) * CacheLookupPass::shard_stride);
    totals_.clear();
    launch(device, "cache", frame.pixels(),
           CacheLookupPass{steering_.cache, screen, radiances_.data(), deviations_.data(), totals_.data()});
}

void Learning::split(Device& device, const FrameState& frame, int trees) {
    const std::vector<uint64_t> totals = totals_.download();
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < totals.size(); i += CacheLookupPass::shard_stride) {
        sum += double(totals[i]) * fixed_unit;
        count += double(totals[i + 1]);
    }
    counts_.ensure(device, frame.pixel_count());
    splitting_ = {trees, float(sum / std::max(count, 1.0)), deviations_.data(), counts_.data(), {}};
    for (int i = 0; i + 1 < SplittingPass::levels; ++i)
        splitting_.above[i] = queues_[i].start(device, frame.pixel_count());
    launch(device, "cache", frame.pixels(), splitting_);
    steering_.counts = counts_.data();
}

std::vector<Learning::Round> Learning::rounds(const FrameState& frame, int trees) const {
    std::vector<Round> rounds{{0, splits_ ? splitting_.count_at(0) : trees, frame.pixels(), nullptr}};
    for (int level = 1; splits_ && level < SplittingPass::levels; ++level) {
        const Queue<uint32_t>& pixels = splitting_.above[level - 1];
        rounds.push_back({rounds.back().end, splitting_.count_at(level), pixels.grid(), pixels.items});
    }
    return rounds;
}

void Learning::finish_frame(Device& device, const FrameState& frame, const Screen& screen,
                            const Reservoir<PathSample>* reservoirs) {
    if (!guides_) return;
    densities_.ensure(device, frame.pixel_count());
    launch(device, "guiding", frame.pixels(),
           GuideTrainingPass{frame.scene, steering_.guide, screen, reservoirs, direction_counts_.data(),
                             densities_.data()});
    launch(device, "guiding", {uint32_t(tables_.size())}, GuideUpdatePass{tables_.data(), direction_counts_.data()});
}

std::vector<std::string> Learning::view_names() const {
    std::vector<std::string> names;
    if (guides_) names.emplace_back("guide");
    if (uses_cache()) names.emplace_back("cache");
    if (splits_) names.emplace_back("trees");
    return names;
}

Image Learning::view(const std::string& name) const {
    Image image(int(size_.width), int(size_.height), name == "cache" ? 3 : 1);
    if (name == "guide") image.values = densities_.download();
    if (name == "trees") std::ranges::copy(counts_.download(), image.values.begin());
    if (name == "cache") std::memcpy(image.values.data(), radiances_.download().data(), radiances_.bytes());
    return image;
}

}  // namespace restir
