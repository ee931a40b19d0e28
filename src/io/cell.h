/* What the text of a CSV cell stands for. The reader and the writer must agree on it. */
#ifndef EM_CELL_H
#define EM_CELL_H

#include "io/file.h"

typedef struct {
    char point;                 /* the decimal mark */
    bool grouped;               /* whether thousands may be set apart, as in 1,234.5 */
    const char *const *missing; /* NULL-terminated words for a missing value */
} em_cell_style;

extern const em_cell_style em_cell_plain;

typedef enum { EM_CELL_MISSING, EM_CELL_NUMBER, EM_CELL_TEXT } em_cell_kind;

/* Sets *value to the number, or to NaN. */
em_cell_kind em_cell_read(em_bytes cell, const em_cell_style *style, double *value);

/* Whether text is written after an apostrophe, the spreadsheets' mark for text: it is if, less
 * its own leading apostrophes, it would pass for a formula, a comment, a number or a missing
 * value. */
bool em_cell_needs_mark(em_bytes text);

/* The text without that mark. */
em_bytes em_cell_unmarked(em_bytes cell);

#endif
