/* The triangle of a QR factorisation, built from a few rows at a time so that they stay in cache.
 */
#ifndef EM_QR_H
#define EM_QR_H

#include "base/context.h"

/* Writes row i of A to out[0], out[stride], ..., which start as zeros. */
typedef void em_qr_row(const void *data, size_t i, size_t stride, double *out);

/* Replaces the lower triangle L, `size` a side, by one whose L L^T is larger by A^T A. Leaves the
 * rest alone, and releases its scratch. */
em_status em_qr_add_rows(em_context *ctx, size_t rows, em_qr_row *row, const void *data,
                         size_t size, double *L);

#endif
