#include "core/digest.h"

#include <OpenImageIO/hash.h>
#include <link.h>

#include <algorithm>
#include <fstream>

namespace restir {

uint64_t digest(std::string_view bytes, uint64_t earlier) {
    return OIIO::xxhash::XXH64(bytes.data(), bytes.size(), earlier);
}

uint64_t digest_files(std::span<const std::filesystem::path> files, uint64_t earlier) {
    std::string block(size_t(1) << 18, 0);
    for (const std::filesystem::path& file : files) {
        std::ifstream stream(file, std::ios::binary);
        do {
            stream.read(block.data(), std::streamsize(block.size()));
            earlier = digest({block.data(), size_t(stream.gcount())}, earlier);
        } while (stream);
    }
    return earlier;
}

uint64_t digest_of_build() {
    const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* result) {
        const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
        const uintptr_t here = reinterpret_cast<uintptr_t>(&digest_of_build) - object->dlpi_addr;
        const auto holds_this_code = [&](const auto& one) { return here - one.p_vaddr < one.p_memsz; };
        if (std::ranges::none_of(segments, holds_this_code)) return 0;
        uint64_t& sum = *static_cast<uint64_t*>(result);
        for (const auto& segment : segments) {
            if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
            sum = digest({reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment.p_filesz}, sum);
        }
        return 1;
    };
    uint64_t sum = 0;
    dl_iterate_phdr(visit, &sum);
    return sum;
}

}  // namespace restir
