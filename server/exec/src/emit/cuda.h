/* NVRTC has no standard headers. */
#define int8_t signed char
#define int16_t short
#define int32_t int
#define int64_t long long
#define uint8_t unsigned char
#define uint16_t unsigned short
#define uint32_t unsigned int
#define uint64_t unsigned long long
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif

#define HS_KERNEL extern "C" __global__
#define HS_INLINE static __device__ inline
#define HS_GLOBAL
#define HS_RESTRICT __restrict__
#define HS_SINGLE(name) name##f
#define HS_HAS_DOUBLE

#define HS_ON(triple, axis) ((int64_t)(axis == 0 ? triple.x : axis == 1 ? triple.y : triple.z))
#define hs_id(axis) (HS_ON(blockIdx, axis) * HS_ON(blockDim, axis) + HS_ON(threadIdx, axis))
#define hs_size(axis) (HS_ON(gridDim, axis) * HS_ON(blockDim, axis))
#define hs_is_first_failure(state, check) (atomicCAS((int *)(state), 0, check) == 0)

#define hs_unpack_f32(word) __int_as_float((int)(word))
#define hs_unpack_f64 __longlong_as_double
#define hs_pack_f32 __float_as_int
#define hs_pack_f64 __double_as_longlong
