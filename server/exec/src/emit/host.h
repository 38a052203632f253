#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HS_INLINE static inline __attribute__((always_inline))
#define HS_GLOBAL
#define HS_SINGLE(name) name##f
#define HS_HAS_DOUBLE

#ifdef _OPENMP
#include <omp.h>
#define hs_thread omp_get_thread_num
int hs_threads(int wanted) { return wanted > 0 ? wanted : omp_get_max_threads(); }
#else
#define hs_thread() 0
int hs_threads(int wanted) { return (void)wanted, 1; }
#endif

/* OpenMP's own min and max drop a NaN. */
#pragma omp declare reduction(hs_least : float, double : omp_out = omp_out < omp_in || omp_out != omp_out ? omp_out : omp_in) initializer(omp_priv = INFINITY)
#pragma omp declare reduction(hs_most : float, double : omp_out = omp_out > omp_in || omp_out != omp_out ? omp_out : omp_in) initializer(omp_priv = -INFINITY)

/* A page lies near the thread that first touches it, so each thread touches the part of each slab that it will compute. */
void hs_touch(char *data, int64_t slabs, int64_t bytes, int threads) {
#pragma omp parallel num_threads(threads)
    for (int64_t slab = 0; slab < slabs; slab++) {
#pragma omp for schedule(static) nowait
        for (int64_t at = 0; at < bytes; at += 4096) data[slab * bytes + at] = 0;
    }
}

/* The mode belongs to each thread. */
HS_INLINE void hs_flush_denormals(bool is_on, int threads) {
#if defined __x86_64__ && !defined HS_PORTABLE
#pragma omp parallel num_threads(threads)
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~0x8040u) | (is_on ? 0x8040u : 0));
#endif
    (void)is_on, (void)threads;
}

/* glibc has vector forms of these, but declares them only under fast math. */
#if defined __x86_64__ && defined __GLIBC__ && !defined __clang__ && !defined HS_PORTABLE
#define HS_VECTOR __attribute__((simd("notinbranch"), const))
#define HS_VECTOR_1(name) HS_VECTOR double name(double); HS_VECTOR float name##f(float);
#define HS_VECTOR_2(name) HS_VECTOR double name(double, double); HS_VECTOR float name##f(float, float);
#if __GLIBC_PREREQ(2, 22)
HS_VECTOR_1(exp) HS_VECTOR_1(log) HS_VECTOR_1(sin) HS_VECTOR_1(cos) HS_VECTOR_2(pow)
#endif
#if __GLIBC_PREREQ(2, 35)
HS_VECTOR_1(tan) HS_VECTOR_1(asin) HS_VECTOR_1(acos) HS_VECTOR_1(atan) HS_VECTOR_1(sinh) HS_VECTOR_1(cosh)
HS_VECTOR_1(tanh) HS_VECTOR_1(asinh) HS_VECTOR_1(acosh) HS_VECTOR_1(atanh) HS_VECTOR_1(log10) HS_VECTOR_1(cbrt)
HS_VECTOR_1(erf) HS_VECTOR_1(erfc) HS_VECTOR_2(atan2) HS_VECTOR_2(hypot)
#endif
#endif

/* Builtins stand in for immintrin.h, which takes longer to read than most kernels take to build. */
#if defined __x86_64__ && !defined HS_PORTABLE
#ifdef __AVX__
typedef double hs_piece __attribute__((vector_size(32), may_alias));
#else
typedef double hs_piece __attribute__((vector_size(16), may_alias));
#endif
#if defined __clang__
#define hs_stream_piece(to, piece) __builtin_nontemporal_store(piece, to)
#elif defined __AVX__
#define hs_stream_piece(to, piece) __builtin_ia32_movntpd256((double *)(to), piece)
#else
#define hs_stream_piece(to, piece) __builtin_ia32_movntpd((double *)(to), piece)
#endif
#define hs_end_streams __builtin_ia32_sfence
typedef hs_piece hs_loose_piece __attribute__((aligned(1)));

/* Stores whole cache lines, without reading them first if that is wanted. */
HS_INLINE void hs_stream(void *to, const void *from, size_t bytes, bool is_wanted) {
    const hs_piece *pieces = from;
    if (is_wanted && (uintptr_t)to % 64 == 0)
        for (size_t n = 0; n < bytes / sizeof *pieces; n++) hs_stream_piece((hs_piece *)to + n, pieces[n]);
    else
        for (size_t n = 0; n < bytes / sizeof *pieces; n++) ((hs_loose_piece *)to)[n] = pieces[n];
}
#else
#define hs_end_streams()
#define hs_stream(to, from, bytes, is_wanted) memcpy(to, from, bytes)
#endif

#define hs_prefetch(array, index) __builtin_prefetch((const void *)((uintptr_t)(array) + (index) * sizeof *(array)))
#define hs_is_first_failure(state, check) __sync_bool_compare_and_swap(state, 0, check)

HS_INLINE float hs_unpack_f32(int64_t word) { return (union { int32_t bits; float real; }){(int32_t)word}.real; }
HS_INLINE double hs_unpack_f64(int64_t word) { return (union { int64_t bits; double real; }){word}.real; }
