#include "core/device/cuda/wave_runner.h"

#include "core/device/cuda/cuda_device.h"

namespace restir {

WaveRunner::WaveRunner(Device& device, int multiprocessors)
    : device_(device), multiprocessors_(multiprocessors), counts_(device, 3) {
    check_cuda(cudaMallocHost(&threads_needed_, ends_.size() * sizeof(uint32_t)), "allocating");
    for (cudaEvent_t& end : ends_) check_cuda(cudaEventCreateWithFlags(&end, cudaEventDisableTiming), "starting");
}

WaveRunner::~WaveRunner() {
    for (cudaEvent_t end : ends_) cudaEventDestroy(end);
    cudaFreeHost(threads_needed_);
}

Wave WaveRunner::make_wave(WaveShape shape) {
    constexpr uint32_t most_walks = 1U << 21;
    const uint32_t capacity = (std::min(shape.items, most_walks) + 31) / 32 * 32;
    for (int side = 0; side < 2; ++side) {
        states_[side].reserve(device_, size_t(capacity) * shape.state_words);
        tags_[side].reserve(device_, capacity);
    }
    rays_.reserve(device_, capacity);
    shadows_.reserve(device_, capacity);
    points_.reserve(device_, capacity);
    distances_.reserve(device_, capacity);
    lit_.reserve(device_, capacity);
    counts_.clear();
    return {capacity,
            {states_[0].data(), tags_[0].data()},
            {states_[1].data(), tags_[1].data()},
            rays_.data(),
            shape.has_shadows ? shadows_.data() : nullptr,
            points_.data(),
            distances_.data(),
            lit_.data(),
            counts_.data(),
            counts_.data() + 1,
            counts_.data() + 2};
}

void WaveRunner::run(const SceneView& scene, WaveShape shape, const std::function<void(Wave, uint32_t)>& advance) {
    Wave wave = make_wave(shape);
    for (uint32_t round = 0, threads = wave.capacity; threads > 0; ++round) {
        wave.threads_needed = threads_needed_ + round % 2;
        advance(wave, threads);
        trace_wave(scene, wave, threads, 0, multiprocessors_);
        check_cuda(cudaGetLastError(), "launching");
        check_cuda(cudaEventRecord(ends_[round % 2]), "launching");
        std::swap(wave.from, wave.to);
        wave.before = std::exchange(wave.after, std::exchange(wave.spare, wave.before));
        if (round == 0) continue;
        check_cuda(cudaEventSynchronize(ends_[(round - 1) % 2]), "rendering");
        threads = threads_needed_[(round - 1) % 2];
    }
}

const bool* WaveRunner::trace_shadows(const SceneView& scene, const StoredRay* shadows, uint32_t count) {
    lit_.reserve(device_, count);
    counts_.clear();
    const Wave wave{.shadows = const_cast<StoredRay*>(shadows), .lit = lit_.data(), .after = counts_.data()};
    trace_wave(scene, wave, 0, count, multiprocessors_);
    return lit_.data();
}

uint32_t* WaveRunner::new_counter() {
    counts_.clear();
    return &counts_.data()->begun;
}

}  // namespace restir
