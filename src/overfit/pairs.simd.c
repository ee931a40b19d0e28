#include "overfit/pairs.h"
#include "base/simd.h"

static double better_side(size_t objects, double alpha, const double *a, double beta,
                          const double *b, double price)
{
    em_vec sum = {0};
    size_t i = 0;
    for (; i + EM_WIDTH <= objects; i += EM_WIDTH) {
        em_vec x = em_load(a + i), y = em_load(b + i);
        sum += em_max(alpha * x * x - price, beta * y * y);
    }
    double total = em_total(sum);
    for (; i < objects; i++)
        total += fmax(alpha * a[i] * a[i] - price, beta * b[i] * b[i]);
    return total;
}

const em_pair_kernels EM_KERNELS(em_pairing) = {better_side};
