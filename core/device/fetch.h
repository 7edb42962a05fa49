#pragma once

#include "core/device/marker.h"

namespace restir {

/// For a record that is about to be read whole. A GPU would otherwise ask for each field as it is needed, and wait each
/// time. A CPU reads it where it is.
#ifdef __CUDA_ARCH__
template <class T>
RESTIR_HD T fetch(const T& record) {
    static_assert(alignof(T) >= sizeof(uint4));
    uint4 words[sizeof(T) / sizeof(uint4)];
    RESTIR_SIMD
    for (int i = 0; i < sizeof(T) / sizeof(uint4); ++i) words[i] = __ldg(reinterpret_cast<const uint4*>(&record) + i);
    T copy;
    memcpy(&copy, words, sizeof(T));
    return copy;
}
#else
template <class T>
RESTIR_HD const T& fetch(const T& record) {
    return record;  // NOLINT(bugprone-return-const-ref-from-parameter): a temporary is refused below
}
template <class T>
void fetch(const T&& temporary) = delete;
#endif

/// Tells a CPU that a record will soon be read. A GPU has other threads to run while it waits.
template <class T>
RESTIR_HD void prefetch([[maybe_unused]] const T* record) {
#ifndef __CUDA_ARCH__
    for (size_t offset = 0; offset < sizeof(T); offset += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(record) + offset);
#endif
}

}  // namespace restir
