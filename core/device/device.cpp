#include "core/device/device.h"

#include <charconv>

#include "core/device/cpu/cpu_device.h"
#include "core/device/cuda/open.h"
#include "core/error.h"

namespace restir {

std::shared_ptr<Device> open_device(const std::string& name, int threads) {
    constexpr int max_threads = 4096;
    if (threads < 0 || threads > max_threads) throw InputError("threads: {} is not from 0 to {}", threads, max_threads);
    if (name == "cpu") return std::make_shared<CpuDevice>(threads);
    int index = 0;
    const char* end = name.data() + name.size();
    if (name != "cuda") {
        const auto number =
            name.starts_with("cuda:") ? std::from_chars(name.data() + 5, end, index) : std::from_chars_result{};
        if (number.ptr != end || number.ec != std::errc{} || index < 0) {
            throw InputError("{}", unknown_name("device", name, {"cpu", "cuda", "cuda:0"}));
        }
    }
    if constexpr (has_cuda) {
        return open_cuda_device(index, threads);
    } else {
        throw InputError(
            "device '{}': this build has no CUDA, since no GPU was found when it was made; "
            "set RESTIR_CUDA=1 to build it anyway",
            name);
    }
}

}  // namespace restir
