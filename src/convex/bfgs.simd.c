#include "convex/bfgs.h"

#include "base/simd.h"

enum { PIECES = EM_STRIP / EM_WIDTH };

static void update_and_multiply(size_t d, const em_bfgs_update *update, double *matrix,
                                const double *const vectors[2], double *const products[2])
{
    const double *u = update->u, *v = update->v, *a = vectors[0], *b = vectors[1];
    em_vec scale = em_splat(update->scale);
    for (size_t first = 0; first < d; first += EM_STRIP) {
        em_vec of_a[PIECES] = {0}, of_b[PIECES] = {0}, us[PIECES], vs[PIECES];
        for (size_t k = 0; k < PIECES; k++) {
            us[k] = em_load(u + first + k * EM_WIDTH);
            vs[k] = em_load(v + first + k * EM_WIDTH);
        }
        for (size_t i = 0; i < d; i++, matrix += EM_STRIP) {
            em_vec ui = em_splat(u[i]), vi = em_splat(v[i]), ai = em_splat(a[i]),
                   bi = em_splat(b[i]);
#pragma GCC unroll 8
            for (size_t k = 0; k < PIECES; k++) {
                em_vec entries =
                    em_fma(scale, em_load(matrix + k * EM_WIDTH), em_fma(ui, vs[k], vi * us[k]));
                em_store(matrix + k * EM_WIDTH, entries);
                of_a[k] = em_fma(ai, entries, of_a[k]);
                of_b[k] = em_fma(bi, entries, of_b[k]);
            }
        }
        for (size_t k = 0; k < PIECES; k++) {
            em_store(products[0] + first + k * EM_WIDTH, of_a[k]);
            em_store(products[1] + first + k * EM_WIDTH, of_b[k]);
        }
    }
}

const em_bfgs_table EM_KERNELS(em_bfgs_kernels) = {update_and_multiply};
