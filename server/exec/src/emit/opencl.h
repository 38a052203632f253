#pragma OPENCL FP_CONTRACT OFF

#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong

#define HS_KERNEL __kernel
#define HS_INLINE static inline
#define HS_GLOBAL __global
#define HS_RESTRICT restrict
#define HS_SINGLE(name) name
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HS_HAS_DOUBLE
#endif

#define hs_id(axis) ((long)get_global_id(axis))
#define hs_size(axis) ((long)get_global_size(axis))
#define hs_is_first_failure(state, check) (atomic_cmpxchg((volatile __global int *)(state), 0, check) == 0)

#define hs_unpack_f32(word) as_float((int)(word))
#define hs_unpack_f64 as_double
#define hs_pack_f32 as_int
#define hs_pack_f64 as_long
