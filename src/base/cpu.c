#include "base/cpu.h"

em_cpu_level em_cpu = EM_BASELINE;

em_cpu_level em_cpu_best(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return EM_BASELINE;
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd"))
        return EM_AVX512;
    return EM_AVX2;
#else
    return EM_BASELINE;
#endif
}
