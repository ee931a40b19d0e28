/* Picks, at run time, which compilation of the vector kernels to use. */
#ifndef EM_CPU_H
#define EM_CPU_H

typedef enum { EM_BASELINE, EM_AVX2, EM_AVX512 } em_cpu_level;

/* The level in use. It starts at the baseline; ermine.core raises it when it loads. */
extern em_cpu_level em_cpu;

em_cpu_level em_cpu_best(void);

/* Declares `const type *name(void)`, which gives the table for the level in use. A *.simd.c file
 * defines the table as `const type EM_KERNELS(name) = {...};`. */
#ifdef __x86_64__
#define EM_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_baseline, name##_avx2, name##_avx512;                                 \
    static inline const type *name(void)                                                           \
    {                                                                                              \
        return em_cpu == EM_AVX512 ? &name##_avx512                                                \
               : em_cpu == EM_AVX2 ? &name##_avx2                                                  \
                                   : &name##_baseline;                                             \
    }
#else
#define EM_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_baseline;                                                             \
    static inline const type *name(void)                                                           \
    {                                                                                              \
        return &name##_baseline;                                                                   \
    }
#endif

/* Trials run side by side, this many at a time at every level. A "bundle" holds one vector for
 * each, as double[d][EM_LANES], 64-byte aligned. */
enum { EM_LANES = 8 };

#endif
