#include "stochastic/sample.h"

#include "base/simd.h"

static void accumulate(size_t d, const double *scale, const double *direction, double *sums)
{
    EM_EACH_PART (v) {
        em_vec factor = ((const em_vec *)scale)[v];
        for (size_t i = 0; i < d; i++)
            ((em_lanes *)sums)[i][v] =
                em_fma(factor, ((const em_lanes *)direction)[i][v], ((em_lanes *)sums)[i][v]);
    }
}

const em_sample_table EM_KERNELS(em_sample_kernels) = {accumulate};
