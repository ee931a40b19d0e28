/* CSV text to and from columns. Which separator, header and decimal mark a file has is decided by
 * the caller. */
#ifndef EM_CSV_H
#define EM_CSV_H

#include "io/cell.h"

/* One row. Its cells live until the visitor returns. */
typedef struct {
    size_t line, count;
    const em_bytes *cells;
} em_csv_row;

/* Returns false to end the scan; it may record a failure in the context first. */
typedef bool em_csv_visitor(void *state, const em_csv_row *row);

/* Visits each row that has a filled cell. A separator of ' ' stands for any run of spaces. */
em_status em_csv_scan(em_context *ctx, em_bytes text, char separator, em_csv_visitor *visit,
                      void *state);

typedef struct {
    double *numbers; /* the caller provides this, or `texts` for a column of text */
    em_bytes *texts; /* empty where missing; the bytes are scratch */
    size_t filled, numeric;
    size_t strays, stray_line; /* cells of text among numbers, and the first of them */
    em_bytes stray;
} em_csv_column;

typedef struct {
    char separator;
    em_cell_style style;
    size_t first_line; /* earlier rows are passed over */
    size_t width, rows, last_line;
    em_csv_column *columns;
} em_csv_table;

/* The entries that each column must have room for. */
size_t em_csv_capacity(em_bytes text, size_t width);

/* Fills the columns and sets `rows` and `last_line`. */
em_status em_csv_read(em_context *ctx, em_bytes text, em_csv_table *table);

/* Each writes one cell, into EM_DECIMAL_SIZE or 2 * text.size + 4 bytes, and returns its end. */
char *em_csv_write_number(char *to, double value);
char *em_csv_write_text(char *to, em_bytes text);

#endif
