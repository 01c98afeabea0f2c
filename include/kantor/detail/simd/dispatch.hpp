#pragma once

// Compiles loops.inc for each instruction set, whatever the caller's flags, and picks the widest
// one that the processor has. A set is a namespace of a few primitives inside a target region.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>
#include <vector>

#include "kantor/detail/base/entry.hpp"
#include "kantor/detail/base/numeric.hpp"
#include "kantor/detail/simd/table.hpp"

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
// Left out on Windows, where GCC does not align spilled AVX registers.
#define KANTOR_X86
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define KANTOR_UNROLL _Pragma("GCC unroll 32")
#else
#define KANTOR_UNROLL
#endif

#define KANTOR_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define KANTOR_BEGIN_TARGET(features) \
  KANTOR_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KANTOR_END_TARGET KANTOR_PRAGMA(clang attribute pop)
#else
#define KANTOR_BEGIN_TARGET(features) \
  KANTOR_PRAGMA(GCC push_options) KANTOR_PRAGMA(GCC target(features))
#define KANTOR_END_TARGET KANTOR_PRAGMA(GCC pop_options)
#endif

namespace kantor::detail {

/// Polynomials for exp(r) on |r| <= (log 2) / 2, with relative errors below 3e-17 and 2e-8. They
/// are 1 + r + r^2 q(r), where q is the rest of the Taylor series after Chebyshev economisation.
inline constexpr std::array<double, 12> exp_series{1,
                                                   1,
                                                   0.5000000000000001,
                                                   0.1666666666666667,
                                                   0.04166666666662413,
                                                   0.008333333333326136,
                                                   0.001388888891721154,
                                                   0.00019841269874817515,
                                                   2.4801521299750923e-05,
                                                   2.75572554044176e-06,
                                                   2.7620086491464514e-07,
                                                   2.5105215165649368e-08};
inline constexpr std::array<float, 7> float_exp_series{
    1, 1, 0.500000001F, 0.16666577F, 0.0416664649F, 0.00836318012F, 0.00139336504F};

/// One lane in standard C++: for other compilers, and the reference that tests compare with.
namespace plain {
using Vec = double;
using Bits = std::uint64_t;
inline constexpr int width = 1;
inline constexpr const char* set_name = "plain";
inline Vec splat(double x) { return x; }
inline Vec load(const double* from) { return *from; }
inline Vec load(const float* from) { return *from; }
inline void store(double* to, Vec v) { *to = v; }
inline void store(float* to, Vec v) { *to = static_cast<float>(v); }
inline Vec min(Vec a, Vec b) { return a < b ? a : b; }
inline Vec max(Vec a, Vec b) { return a > b ? a : b; }
inline Vec multiply_add(Vec a, Vec b, Vec c) { return a * b + c; }
inline Vec square_root(Vec v) { return std::sqrt(v); }
inline unsigned lanes_at_most(Vec a, Vec b) { return a <= b ? 1 : 0; }
inline void prefetch(const void* /*address*/) {}
using Floats = float;
using FloatBits = std::uint32_t;
inline Floats narrowed(Vec low, Vec /*high*/) { return static_cast<float>(low); }
inline double sum_of_lanes(Vec v) { return v; }
inline double least_lane(Vec v) { return v; }
inline float sum_of_lanes(Floats v) { return v; }
inline Floats min(Floats a, Floats b) { return a < b ? a : b; }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats splat_floats(float x) { return x; }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
#include "kantor/detail/simd/loops.inc"
}  // namespace plain

#ifdef __GNUC__
/// Two lanes, which every 64-bit processor has: SSE2 on x86, NEON on Arm.
namespace baseline {
using Vec = double __attribute__((vector_size(16)));
using Bits = std::uint64_t __attribute__((vector_size(16)));
inline constexpr int width = 2;
inline constexpr const char* set_name = "baseline";
inline Vec splat(double x) { return Vec{x, x}; }
inline Vec load(const double* from) { return Vec{from[0], from[1]}; }
inline Vec load(const float* from) { return Vec{from[0], from[1]}; }
inline void store(double* to, Vec v) { std::memcpy(to, &v, sizeof v); }
inline void store(float* to, Vec v) {
  to[0] = static_cast<float>(v[0]);
  to[1] = static_cast<float>(v[1]);
}
inline Vec min(Vec a, Vec b) { return a < b ? a : b; }
inline Vec max(Vec a, Vec b) { return a > b ? a : b; }
inline Vec multiply_add(Vec a, Vec b, Vec c) { return a * b + c; }
inline Vec square_root(Vec v) { return Vec{std::sqrt(v[0]), std::sqrt(v[1])}; }
inline unsigned lanes_at_most(Vec a, Vec b) {
  const auto mask = a <= b;
  return static_cast<unsigned>((mask[0] & 1) | (mask[1] & 2));
}
inline void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }
using Floats = float __attribute__((vector_size(16)));
using FloatBits = std::uint32_t __attribute__((vector_size(16)));
inline Floats narrowed(Vec low, Vec high) {
  return Floats{static_cast<float>(low[0]), static_cast<float>(low[1]), static_cast<float>(high[0]),
                static_cast<float>(high[1])};
}
inline double sum_of_lanes(Vec v) { return v[0] + v[1]; }
inline double least_lane(Vec v) { return std::min(v[0], v[1]); }
inline float sum_of_lanes(Floats v) { return (v[0] + v[2]) + (v[1] + v[3]); }
inline Floats min(Floats a, Floats b) { return a < b ? a : b; }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats splat_floats(float x) { return Floats{x, x, x, x}; }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
#include "kantor/detail/simd/loops.inc"
}  // namespace baseline
#endif

#ifdef KANTOR_X86
KANTOR_BEGIN_TARGET("avx2,fma")
namespace avx2 {
using Vec = double __attribute__((vector_size(32)));
using Bits = std::uint64_t __attribute__((vector_size(32)));
inline constexpr int width = 4;
inline constexpr const char* set_name = "avx2";
inline Vec splat(double x) { return _mm256_set1_pd(x); }
inline Vec load(const double* from) { return _mm256_loadu_pd(from); }
inline Vec load(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
inline void store(double* to, Vec v) { _mm256_storeu_pd(to, v); }
inline void store(float* to, Vec v) { _mm_storeu_ps(to, _mm256_cvtpd_ps(v)); }
inline Vec min(Vec a, Vec b) { return _mm256_min_pd(a, b); }
inline Vec max(Vec a, Vec b) { return _mm256_max_pd(a, b); }
inline Vec multiply_add(Vec a, Vec b, Vec c) { return _mm256_fmadd_pd(a, b, c); }
inline Vec square_root(Vec v) { return _mm256_sqrt_pd(v); }
inline unsigned lanes_at_most(Vec a, Vec b) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ)));
}
using baseline::prefetch;
using Floats = float __attribute__((vector_size(32)));
using FloatBits = std::uint32_t __attribute__((vector_size(32)));
inline Floats narrowed(Vec low, Vec high) {
  return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}
inline double sum_of_lanes(Vec v) {
  return baseline::sum_of_lanes(_mm256_castpd256_pd128(v) + _mm256_extractf128_pd(v, 1));
}
inline double least_lane(Vec v) {
  return baseline::least_lane(_mm_min_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd(v, 1)));
}
inline float sum_of_lanes(Floats v) {
  return baseline::sum_of_lanes(_mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1));
}
inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats splat_floats(float x) { return _mm256_set1_ps(x); }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
#include "kantor/detail/simd/loops.inc"
}  // namespace avx2
KANTOR_END_TARGET

KANTOR_BEGIN_TARGET("avx512f,avx512dq,avx2,fma")
namespace avx512 {
using Vec = double __attribute__((vector_size(64)));
using Bits = std::uint64_t __attribute__((vector_size(64)));
inline constexpr int width = 8;
inline constexpr const char* set_name = "avx512";
// The masked forms compile to the same instructions, and spare users GCC 12's false warning that
// the plain forms read an uninitialised value.
inline constexpr __mmask8 all = 0xff;
inline Vec splat(double x) { return _mm512_set1_pd(x); }
inline Vec load(const double* from) { return _mm512_loadu_pd(from); }
inline Vec load(const float* from) { return _mm512_maskz_cvtps_pd(all, _mm256_loadu_ps(from)); }
inline void store(double* to, Vec v) { _mm512_storeu_pd(to, v); }
inline void store(float* to, Vec v) { _mm256_storeu_ps(to, _mm512_maskz_cvtpd_ps(all, v)); }
inline Vec min(Vec a, Vec b) { return _mm512_maskz_min_pd(all, a, b); }
inline Vec max(Vec a, Vec b) { return _mm512_maskz_max_pd(all, a, b); }
inline Vec multiply_add(Vec a, Vec b, Vec c) { return _mm512_fmadd_pd(a, b, c); }
inline Vec square_root(Vec v) { return _mm512_maskz_sqrt_pd(all, v); }
inline unsigned lanes_at_most(Vec a, Vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
using baseline::prefetch;
using Floats = float __attribute__((vector_size(64)));
using FloatBits = std::uint32_t __attribute__((vector_size(64)));
inline Floats narrowed(Vec low, Vec high) {
  return _mm512_maskz_insertf32x8(0xffff, _mm512_castps256_ps512(_mm512_maskz_cvtpd_ps(all, low)),
                                  _mm512_maskz_cvtpd_ps(all, high), 1);
}
inline avx2::Vec lower_half(Vec v) { return _mm512_maskz_extractf64x4_pd(all, v, 0); }
inline avx2::Vec upper_half(Vec v) { return _mm512_maskz_extractf64x4_pd(all, v, 1); }
inline double sum_of_lanes(Vec v) { return avx2::sum_of_lanes(lower_half(v) + upper_half(v)); }
inline double least_lane(Vec v) {
  return avx2::least_lane(avx2::min(lower_half(v), upper_half(v)));
}
inline float sum_of_lanes(Floats v) {
  return avx2::sum_of_lanes(_mm512_maskz_extractf32x8_ps(all, v, 0) +
                            _mm512_maskz_extractf32x8_ps(all, v, 1));
}
inline Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
inline Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
inline Floats splat_floats(float x) { return _mm512_set1_ps(x); }
inline Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
#include "kantor/detail/simd/loops.inc"
}  // namespace avx512
KANTOR_END_TARGET

inline bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
inline bool has_avx512() {
#ifdef KANTOR_NO_AVX512
  return false;
#else
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
}

template <class Table>
const Table& widest(const Table& of_baseline, const Table& of_avx2, const Table& of_avx512) {
  static const Table& chosen = has_avx512() ? of_avx512 : has_avx2() ? of_avx2 : of_baseline;
  return chosen;
}
#define KANTOR_WIDEST(name) widest(baseline::name, avx2::name, avx512::name)
#elif defined(__GNUC__)
#define KANTOR_WIDEST(name) baseline::name
#else
#define KANTOR_WIDEST(name) plain::name
#endif

KANTOR_ENTRY const Kernels& kernels() { return KANTOR_WIDEST(table); }
KANTOR_ENTRY const DistanceKernels& distance_kernels() { return KANTOR_WIDEST(distance_table); }
KANTOR_ENTRY const ScalingKernels& scaling_kernels() { return KANTOR_WIDEST(scaling_table); }
KANTOR_ENTRY const GaussianKernels& gaussian_kernels() { return KANTOR_WIDEST(gaussian_table); }
KANTOR_ENTRY const PowerKernels& power_kernels() { return KANTOR_WIDEST(power_table); }
KANTOR_ENTRY const ProductKernels& product_kernels() { return KANTOR_WIDEST(product_table); }
KANTOR_ENTRY const DenseKernels& dense_kernels() { return KANTOR_WIDEST(dense_table); }

KANTOR_ENTRY std::vector<const AllKernels*> available_kernels() {
  std::vector<const AllKernels*> sets{&plain::all_tables};
#ifdef __GNUC__
  sets.push_back(&baseline::all_tables);
#endif
#ifdef KANTOR_X86
  if (has_avx2()) sets.push_back(&avx2::all_tables);
  if (has_avx512()) sets.push_back(&avx512::all_tables);
#endif
  return sets;
}

}  // namespace kantor::detail

#undef KANTOR_X86
#undef KANTOR_WIDEST
#undef KANTOR_UNROLL
#undef KANTOR_PRAGMA
#undef KANTOR_BEGIN_TARGET
#undef KANTOR_END_TARGET
