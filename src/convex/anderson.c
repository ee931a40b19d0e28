#include "convex/anderson.h"

#include "base/linalg.h"
#include "base/vector.h"

#include <string.h>

em_status em_anderson_start(em_context *ctx, size_t size, size_t residual_size, size_t depth,
                            em_anderson *mixer)
{
    *mixer = (em_anderson){.size = size,
                           .residual_size = residual_size,
                           .depth = depth,
                           .image = EM_NEW(ctx, double, size),
                           .residual = EM_NEW(ctx, double, residual_size),
                           .image_changes = EM_NEW(ctx, double, (depth * size)),
                           .residual_changes = EM_NEW(ctx, double, (depth * residual_size)),
                           .gram = EM_NEW(ctx, double, (depth * depth)),
                           .factor = EM_NEW(ctx, double, (depth * depth)),
                           .overlaps = EM_NEW(ctx, double, depth),
                           .shares = EM_NEW(ctx, double, depth)};
    return ctx->status;
}

void em_anderson_clear(em_anderson *mixer)
{
    mixer->pushes = 0;
}

static size_t changes_held(const em_anderson *mixer)
{
    size_t changes = mixer->pushes > 0 ? mixer->pushes - 1 : 0;
    return changes < mixer->depth ? changes : mixer->depth;
}

void em_anderson_push(em_anderson *mixer, const double *image, const double *residual)
{
    size_t n = mixer->size, m = mixer->residual_size, depth = mixer->depth;
    if (++mixer->pushes > 1) {
        size_t slot = (mixer->pushes - 2) % depth;
        double *change = mixer->residual_changes + slot * m;
        em_combine(n, 1, image, -1, mixer->image, mixer->image_changes + slot * n);
        em_combine(m, 1, residual, -1, mixer->residual, change);
        /* The residual moved by `change`, so the new column updates the right-hand side too. */
        for (size_t k = 0; k < changes_held(mixer); k++)
            mixer->overlaps[k] += mixer->gram[slot * depth + k] = mixer->gram[k * depth + slot] =
                em_dot(m, change, mixer->residual_changes + k * m);
        mixer->overlaps[slot] = em_dot(m, change, residual);
    }
    memcpy(mixer->image, image, n * sizeof *image);
    memcpy(mixer->residual, residual, m * sizeof *residual);
}

bool em_anderson_extrapolate(em_anderson *mixer, double *out)
{
    size_t held = changes_held(mixer);
    double trace = 0;
    for (size_t k = 0; k < held; k++)
        trace += mixer->gram[k * mixer->depth + k];
    for (size_t k = 0; k < held; k++) {
        memcpy(mixer->factor + k * held, mixer->gram + k * mixer->depth, held * sizeof *out);
        mixer->factor[k * held + k] += 1e-10 * trace;
        mixer->shares[k] = mixer->overlaps[k];
    }
    if (held == 0 || !em_cholesky(held, mixer->factor))
        return false;
    em_cholesky_solve(held, mixer->factor, 1, mixer->shares);
    memcpy(out, mixer->image, mixer->size * sizeof *out);
    em_matvec(EM_TRANSPOSED, held, mixer->size, -1, mixer->image_changes, mixer->shares, 1, out);
    return true;
}
