#include "core/device/cpu/staging.h"

#include <array>
#include <cstring>

#include "core/device/marker.h"

namespace restir {
namespace {

struct Staged {
    std::byte* items;
    uint64_t* length;
    size_t size, count;
    std::array<std::byte, largest_staged_item> held;

    void flush() {
        if (count > 0) std::memcpy(items + atomic_add(length, count) * size, held.data(), count * size);
        count = 0;
    }
};

thread_local std::array<Staged, 4> all_staged;

}  // namespace

void* stage_item(void* items, uint64_t* length, size_t size) {
    Staged* staged = all_staged.data();
    while (staged != &all_staged.back() && staged->length != length && staged->count > 0) ++staged;
    if (staged->length != length || (staged->count + 1) * size > staged->held.size()) staged->flush();
    staged->items = static_cast<std::byte*>(items);
    staged->length = length;
    staged->size = size;
    return staged->held.data() + staged->count++ * size;
}

void flush_staged_items() {
    for (Staged& staged : all_staged) staged.flush();
}

}  // namespace restir
