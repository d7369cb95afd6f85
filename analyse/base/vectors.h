/*
 * Vector instructions without code for one kind of processor: loops over whole batches, which the compiler makes into
 * SSE2 or NEON. A function marked WIDE_VECTORS is also built for AVX2, and the loader picks what the processor can run.
 * Both come from the same source, so they give the same bytes. Builds with a sanitizer run the narrow one.
 */
#ifndef BASE_VECTORS_H
#define BASE_VECTORS_H

#include "analyse/base/common.h"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default"), flatten))
#else
#define WIDE_VECTORS
#endif

#endif
