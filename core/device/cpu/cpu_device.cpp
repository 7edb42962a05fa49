#include "core/device/cpu/cpu_device.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <fstream>

#include "core/device/cpu/embree_geometry.h"
#include "core/device/cpu/short_list.h"
#include "core/device/cpu/staging.h"
#include "core/device/host_threads.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace restir {
namespace {

/// Denormal numbers are flushed while it lives, as on a GPU. They are slow, and far too small to see.
class FlushDenormals {
#ifdef __SSE__
public:
    FlushDenormals() { _mm_setcsr(saved_ | 0x8040U); }
    ~FlushDenormals() { _mm_setcsr(saved_); }
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;

private:
    unsigned saved_ = _mm_getcsr();
#endif
};

/// Tiles are numbered down strips of 8, so that successive ones touch the same part of the scene.
Tile make_tile(Grid grid, uint32_t number) {
    Tile tile;
    if (grid.height == 1) {
        const uint32_t first = number * Tile::capacity;
        for (; tile.count < Tile::capacity && first + tile.count < grid.width; ++tile.count) {
            tile.indices[tile.count] = first + tile.count;
        }
        return tile;
    }
    constexpr uint32_t strip = 8;
    const uint32_t columns = (grid.width + Tile::side - 1) / Tile::side;
    const uint32_t rows = (grid.height + Tile::side - 1) / Tile::side;
    const uint32_t first_row = number / (columns * strip) * strip;
    const uint32_t strip_rows = std::min(strip, rows - first_row);
    const uint32_t within = number - first_row * columns;
    for (uint32_t i = 0; i < Tile::capacity; ++i) {
        const uint32_t x = within / strip_rows * Tile::side + (i & 3) + (i >> 2 & 4);
        const uint32_t y = (first_row + within % strip_rows) * Tile::side + (i >> 2 & 3) + (i >> 3 & 4);
        if (x < grid.width && y < grid.height) tile.indices[tile.count++] = y * grid.width + x;
    }
    return tile;
}

}  // namespace

CpuDevice::CpuDevice(int threads) : threads_(std::make_unique<HostThreads>(threads)) {}
CpuDevice::~CpuDevice() = default;

int CpuDevice::threads() const { return threads_->count(); }
void CpuDevice::run_on_host(const std::function<void()>& work) { threads_->run(work); }

std::string CpuDevice::description() const {
    std::ifstream processors("/proc/cpuinfo");
    for (std::string line; std::getline(processors, line);) {
        if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
    }
    return "CPU";
}

void* CpuDevice::allocate(size_t bytes) {
    // Large buffers are read at random, so huge pages save many address translations.
    constexpr size_t huge_page = size_t(2) << 20;
    const size_t alignment = bytes >= huge_page ? huge_page : 64;
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) {
        throw std::runtime_error("out of memory: " + std::to_string(bytes >> 20) + " MiB more were needed");
    }
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void CpuDevice::release(void* memory, size_t /*bytes*/) { std::free(memory); }
void CpuDevice::copy(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }
void CpuDevice::clear(void* memory, size_t bytes) { std::memset(memory, 0, bytes); }

size_t CpuDevice::peak_bytes() const {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return size_t(usage.ru_maxrss) * 1024;
}

size_t CpuDevice::room_bytes() const {
    size_t room = size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) room = std::min<size_t>(room, limit.rlim_cur);
    if (size_t container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) room = std::min(room, container);
    return room;
}

std::unique_ptr<Geometry> CpuDevice::build(GeometryInput input) {
    if (suits_short_list(input)) return build_short_list(std::move(input));
    return build_embree_geometry(std::move(input));
}

void CpuDevice::for_each_tile(const char* pass, Grid grid, const std::function<uint64_t(const Tile&)>& work) {
    const auto start = std::chrono::steady_clock::now();
    if (grid.length != nullptr) grid.width = uint32_t(*grid.length) * grid.items_per_entry;
    const auto pieces = [](uint32_t size, uint32_t piece) { return (size + piece - 1) / piece; };
    const uint32_t tiles = grid.height == 1 ? pieces(grid.width, Tile::capacity)
                                            : pieces(grid.width, Tile::side) * pieces(grid.height, Tile::side);
    std::atomic<uint64_t> rays = 0;
    threads_->run([&] {
        tbb::parallel_for(tbb::blocked_range<uint32_t>(0, tiles), [&](const tbb::blocked_range<uint32_t>& range) {
            [[maybe_unused]] const FlushDenormals flush;
            uint64_t traced = 0;
            for (uint32_t number = range.begin(); number < range.end(); ++number)
                traced += work(make_tile(grid, number));
            flush_staged_items();
            rays += traced;
        });
    });
    usage_.rays += rays;
    usage_.pass_seconds[pass] += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace restir
