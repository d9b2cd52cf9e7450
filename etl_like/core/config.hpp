// What differs between compilers, devices and instruction sets.
#pragma once

#if defined(__CUDACC__) || defined(__HIPCC__)
#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#endif
/// Marks a function or lambda that runs on the CPU and on GPUs.
#define ETL_LIKE_FN __host__ __device__
#else
#define ETL_LIKE_FN
#endif

// nvcc would only warn when a marked function calls an unmarked one, and then leave the call out of the kernel.
// ETL_LIKE_UNCHECKED_CALLS excuses the next function, if only the host reaches such calls in it.
#if defined(__NVCC__)
#pragma nv_diag_error 20011
#define ETL_LIKE_UNCHECKED_CALLS _Pragma("nv_exec_check_disable")
#else
#define ETL_LIKE_UNCHECKED_CALLS
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define ETL_LIKE_DEVICE_PASS 1
#else
#define ETL_LIKE_DEVICE_PASS 0
#endif

// A kernel is hundreds of one-line functions, and one left as a call sends its registers through memory.
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define ETL_LIKE_INLINE __attribute__((always_inline)) inline
#define ETL_LIKE_INLINE_LAMBDA __attribute__((always_inline))
#define ETL_LIKE_FLATTEN __attribute__((flatten))
#else
#define ETL_LIKE_INLINE inline
#define ETL_LIKE_INLINE_LAMBDA
#define ETL_LIKE_FLATTEN
#endif

// The constraint of an assembly statement that leaves a floating value, or a register of them, where it is.
#if defined(__HIP_DEVICE_COMPILE__) || defined(__x86_64__)
#define ETL_LIKE_FLOAT_REGISTER "+v"
#elif defined(__aarch64__)
#define ETL_LIKE_FLOAT_REGISTER "+w"
#else
#define ETL_LIKE_FLOAT_REGISTER "+m"
#endif

// Code that leads to a kernel lives in an inline namespace named for the instruction set. Otherwise the linker would
// keep one copy for files built with different -march flags. Tensors and views stay outside it, so files share them.
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define ETL_LIKE_ISA_NAME avx512
#define ETL_LIKE_VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define ETL_LIKE_ISA_NAME avx2_fma
#define ETL_LIKE_VECTOR_BYTES 32
#elif defined(__AVX2__)
#define ETL_LIKE_ISA_NAME avx2
#define ETL_LIKE_VECTOR_BYTES 32
#elif defined(__AVX__)
#define ETL_LIKE_ISA_NAME avx
#define ETL_LIKE_VECTOR_BYTES 16
#elif defined(__SSE4_1__)
#define ETL_LIKE_ISA_NAME sse4
#define ETL_LIKE_VECTOR_BYTES 16
#else
#define ETL_LIKE_ISA_NAME baseline
#define ETL_LIKE_VECTOR_BYTES 16
#endif

#define ETL_LIKE_PASTE_TOKENS(a, b) a##b
#define ETL_LIKE_PASTE(a, b) ETL_LIKE_PASTE_TOKENS(a, b)

#if defined(__CUDACC__) || defined(__HIPCC__)
#define ETL_LIKE_ISA ETL_LIKE_PASTE(gpu_and_, ETL_LIKE_ISA_NAME)
#else
#define ETL_LIKE_ISA ETL_LIKE_PASTE(for_, ETL_LIKE_ISA_NAME)
#endif
