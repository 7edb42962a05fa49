// The host/device marker of kernel code, and the few operations that each device spells in its own way.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define RESTIR_HD __host__ __device__ __forceinline__
/// For large functions off the common path, which would otherwise be copied into every caller.
#define RESTIR_HD_CALL __host__ __device__ inline __noinline__
#define RESTIR_SIMD _Pragma("unroll")
#define RESTIR_COMPILED_APART(...)
#else
#define RESTIR_HD [[gnu::always_inline]] inline
#define RESTIR_HD_CALL [[gnu::noinline]] inline
/// Before a short loop of fixed length whose iterations are independent.
#define RESTIR_SIMD _Pragma("omp simd")
/// Names an instance of a template that one kernel source compiles for the CPU, on behalf of all.
#define RESTIR_COMPILED_APART(...) extern template __VA_ARGS__;
#endif

/// On the fields of small vectors. GCC keeps a `const` local struct out of registers unless it has a mutable field,
/// which costs a twentieth of the speed. The other compilers still see to it that nothing writes to one.
#if defined(__clang__) || defined(__CUDACC__)
#define RESTIR_IN_REGISTERS
#else
#define RESTIR_IN_REGISTERS mutable
#endif

namespace restir {

RESTIR_HD uint32_t float_bits(float x) {
#ifdef __CUDA_ARCH__
    return __float_as_uint(x);
#else
    return std::bit_cast<uint32_t>(x);
#endif
}

RESTIR_HD float bits_float(uint32_t x) {
#ifdef __CUDA_ARCH__
    return __uint_as_float(x);
#else
    return std::bit_cast<float>(x);
#endif
}

RESTIR_HD uint32_t reverse_bits(uint32_t x) {
#ifdef __CUDA_ARCH__
    return __brev(x);
#else
    x = std::byteswap(x);
    x = ((x & 0x0f0f0f0fU) << 4) | ((x >> 4) & 0x0f0f0f0fU);
    x = ((x & 0x33333333U) << 2) | ((x >> 2) & 0x33333333U);
    return ((x & 0x55555555U) << 1) | ((x >> 1) & 0x55555555U);
#endif
}

/// One instruction on either device. What they give for a NaN differs, so never rely on it.
RESTIR_HD float min(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

RESTIR_HD float max(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

/// Adds to a counter that other threads share, and returns its old value.
RESTIR_HD uint64_t atomic_add(uint64_t* counter, uint64_t amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount);
#else
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

/// Sets a flag that other threads may be setting too.
RESTIR_HD void raise_flag(uint32_t* flag) {
#ifdef __CUDA_ARCH__
    if (*flag == 0) *flag = 1;
#else
    if (__atomic_load_n(flag, __ATOMIC_RELAXED) == 0) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

}  // namespace restir
