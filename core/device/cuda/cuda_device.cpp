#include "core/device/cuda/cuda_device.h"

#include <stdexcept>

#include "core/device/buffer.h"
#include "core/device/cuda/open.h"
#include "core/device/host_threads.h"
#include "core/device/wide_bvh/geometry.h"
#include "core/error.h"

namespace restir {
namespace {

/// All work goes to the default stream, in order.
class CudaDevice final : public CudaLauncher {
public:
    CudaDevice(int index, const cudaDeviceProp& properties, int threads)
        : index_(index),
          description_(properties.name),
          threads_(threads),
          rays_(*this, 1),
          waves_(*this, properties.multiProcessorCount) {}

    ~CudaDevice() override {
        for (const Timer& timer : timers_) {
            cudaEventDestroy(timer.start);
            cudaEventDestroy(timer.stop);
        }
    }

    std::string name() const override { return fmt::format("cuda:{}", index_); }
    std::string description() const override { return description_; }
    bool is_host() const override { return false; }
    int threads() const override { return threads_.count(); }
    void run_on_host(const std::function<void()>& work) override { threads_.run(work); }

    void* allocate(size_t bytes) override {
        select();
        void* memory = nullptr;
        const cudaError_t status = cudaMalloc(&memory, bytes);
        if (status == cudaErrorMemoryAllocation) {
            cudaGetLastError();
            throw std::runtime_error(fmt::format("{} is out of memory: {} MiB are in use, and {} MiB more were needed",
                                                 name(), bytes_ >> 20, bytes >> 20));
        }
        check_cuda(status, "allocating");
        bytes_ += bytes;
        peak_bytes_ = std::max(peak_bytes_, bytes_);
        return memory;
    }

    void release(void* memory, size_t bytes) override {
        cudaFree(memory);
        bytes_ -= bytes;
    }

    void copy(void* to, const void* from, size_t bytes) override {
        select();
        check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
    }

    void clear(void* memory, size_t bytes) override {
        select();
        check_cuda(cudaMemsetAsync(memory, 0, bytes), "clearing");
    }

    size_t peak_bytes() const override { return peak_bytes_; }

    size_t room_bytes() const override {
        select();
        size_t free = 0, total = 0;
        check_cuda(cudaMemGetInfo(&free, &total), "asking for its memory");
        return free;
    }

    std::unique_ptr<Geometry> build(GeometryInput input) override { return build_wide_geometry(*this, input); }

    void synchronize() override {
        select();
        check_cuda(cudaStreamSynchronize(nullptr), "rendering");
    }

    Usage take_usage() override {
        synchronize();
        Usage usage;
        if (timers_in_use_ == 0) return usage;
        for (const Timer& timer : std::span(timers_).first(std::exchange(timers_in_use_, 0))) {
            float milliseconds = 0;
            check_cuda(cudaEventElapsedTime(&milliseconds, timer.start, timer.stop), "timing");
            usage.pass_seconds[timer.pass] += milliseconds / 1000.0;
        }
        const uint64_t total = rays_.download().front();
        usage.rays = total - std::exchange(rays_taken_, total);
        return usage;
    }

    uint64_t* begin_pass(const char* pass) override {
        select();
        if (timers_in_use_ == timers_.size()) {
            Timer timer{};
            check_cuda(cudaEventCreate(&timer.start), "timing");
            check_cuda(cudaEventCreate(&timer.stop), "timing");
            timers_.push_back(timer);
        }
        timers_[timers_in_use_].pass = pass;
        check_cuda(cudaEventRecord(timers_[timers_in_use_].start), pass);
        return rays_.data();
    }

    void end_pass() override {
        const Timer& timer = timers_[timers_in_use_];
        check_cuda(cudaGetLastError(), timer.pass);
        check_cuda(cudaEventRecord(timer.stop), timer.pass);
        ++timers_in_use_;
    }

    WaveRunner& waves() override { return waves_; }

private:
    struct Timer {
        const char* pass;
        cudaEvent_t start, stop;
    };

    /// The current device belongs to the calling thread, which may have used another one since.
    void select() const { check_cuda(cudaSetDevice(index_), "selecting the device"); }

    int index_;
    std::string description_;
    HostThreads threads_;
    size_t bytes_ = 0, peak_bytes_ = 0;
    std::vector<Timer> timers_;
    size_t timers_in_use_ = 0;
    uint64_t rays_taken_ = 0;
    Buffer<uint64_t> rays_;
    WaveRunner waves_;
};

}  // namespace

std::vector<const void*>& cuda_kernels() {
    static std::vector<const void*> kernels;
    return kernels;
}

void check_cuda(cudaError_t status, const char* doing) {
    if (status != cudaSuccess) throw std::runtime_error(fmt::format("CUDA, {}: {}", doing, cudaGetErrorString(status)));
}

std::shared_ptr<Device> open_cuda_device(int index, int threads) {
    const auto require = [&](cudaError_t status) {
        if (status == cudaSuccess) return;
        cudaGetLastError();
        int driver = 0;
        cudaDriverGetVersion(&driver);
        throw InputError("device 'cuda:{}' cannot be used: {}", index,
                         driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
    };
    int count = 0;
    require(cudaGetDeviceCount(&count));
    if (index >= count) throw InputError("device 'cuda:{}' cannot be used: this machine has {} GPU(s)", index, count);
    cudaDeviceProp properties{};
    require(cudaSetDevice(index));
    require(cudaGetDeviceProperties(&properties, index));
    // This finds out whether the build has code for the card. Otherwise each kernel would also be loaded at its first
    // launch, and that would be timed as rendering.
    for (const void* kernel : cuda_kernels()) {
        cudaFuncAttributes attributes{};
        require(cudaFuncGetAttributes(&attributes, kernel));
    }
    return std::make_shared<CudaDevice>(index, properties, threads);
}

}  // namespace restir
