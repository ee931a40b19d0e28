#include "base/qr.h"

#include "base/vector.h"

#include <lapacke.h>

em_status em_qr_add_rows(em_context *ctx, size_t rows, em_qr_row *row, const void *data,
                         size_t size, double *L)
{
    enum { ROWS = 248 }; /* not a power of two, whose columns would share cache sets */
    const em_scratch *mark = ctx->scratch;
    size_t panel = size < 8 ? size : size < 300 ? 8 : 32;
    double *columns = EM_NEW(ctx, double, (ROWS + 2 * panel) * size);
    EM_TRY(ctx->status);
    double *reflectors = columns + ROWS * size, *work = reflectors + panel * size;
    for (size_t top = 0; top < rows && em_poll(ctx) == EM_OK; top += ROWS) {
        size_t count = rows - top < ROWS ? rows - top : ROWS;
        em_fill(count * size, 0, columns);
        for (size_t i = 0; i < count; i++)
            row(data, top + i, count, columns + i);
        LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)count, (int)size, 0, (int)panel, L, (int)size,
                            columns, (int)count, reflectors, (int)panel, work);
    }
    em_release(ctx, mark);
    return ctx->status;
}
