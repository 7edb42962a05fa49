#pragma once

#include <utility>

#include "core/device/device.h"
#include "core/device/pass.h"

namespace restir {

class HostThreads;

/// A rectangle of a grid, which one thread works through.
struct Tile {
    static constexpr uint32_t side = 8;
    static constexpr uint32_t capacity = side * side;

    uint32_t count = 0;
    uint32_t indices[capacity];  ///< each run of 16 is a 4 × 4 block, away from the grid's edges
};

class CpuDevice : public Device {
public:
    explicit CpuDevice(int threads);
    ~CpuDevice() override;

    std::string name() const override { return "cpu"; }
    std::string description() const override;
    bool is_host() const override { return true; }
    int threads() const override;
    void run_on_host(const std::function<void()>& work) override;

    void* allocate(size_t bytes) override;
    void release(void* memory, size_t bytes) override;
    void copy(void* to, const void* from, size_t bytes) override;
    void clear(void* memory, size_t bytes) override;
    size_t peak_bytes() const override;
    size_t room_bytes() const override;

    std::unique_ptr<Geometry> build(GeometryInput input) override;

    void synchronize() override {}
    Usage take_usage() override { return std::exchange(usage_, {}); }

    /// `work` returns the number of rays that it traced.
    void for_each_tile(const char* pass, Grid grid, const std::function<uint64_t(const Tile&)>& work);

private:
    std::unique_ptr<HostThreads> threads_;  ///< held apart, since TBB's headers would slow every kernel's build
    Usage usage_;
};

}  // namespace restir
