#pragma once

#include <array>

#include "core/device/buffer.h"
#include "core/device/cuda/wave.h"

namespace restir {

/// Owns the memory of a device's wave, which all passes share, and launches its rounds.
class WaveRunner {
public:
    WaveRunner(Device& device, int multiprocessors);
    ~WaveRunner();
    WaveRunner(const WaveRunner&) = delete;
    WaveRunner& operator=(const WaveRunner&) = delete;

    /// Runs rounds until no walk is left. `advance(wave, threads)` launches a round's first kernel.
    void run(const SceneView& scene, WaveShape shape, const std::function<void(Wave, uint32_t)>& advance);
    /// Whether each ray is clear. It holds until the next call of either function.
    const bool* trace_shadows(const SceneView& scene, const StoredRay* shadows, uint32_t count);
    /// A zero on the device, for a kernel to count in. It holds as long.
    uint32_t* new_counter();
    int multiprocessors() const { return multiprocessors_; }

private:
    Wave make_wave(WaveShape shape);

    Device& device_;
    int multiprocessors_;
    std::array<Buffer<uint4>, 2> states_;
    std::array<Buffer<uint32_t>, 2> tags_;
    Buffer<StoredRay> rays_, shadows_;
    Buffer<WavePoint> points_;
    Buffer<float> distances_;
    Buffer<bool> lit_;
    Buffer<Wave::Counts> counts_;
    // For two rounds, since the host reads one's outcome while the next runs.
    uint32_t* threads_needed_ = nullptr;
    std::array<cudaEvent_t, 2> ends_{};
};

}  // namespace restir
