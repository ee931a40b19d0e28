#include "io/csv.h"

#include "io/decimal.h"

#include <csv.h>
#include <math.h>
#include <string.h>

enum { CHUNK = 1 << 14, MAX_CELLS = 1 << 20 };

/* May take a whole line itself, and then returns its length; else 0. */
typedef size_t line_shortcut(void *state, em_bytes rest, size_t line);

typedef struct {
    em_context *ctx;
    em_csv_visitor *visit;
    line_shortcut *shortcut;
    void *state;
    bool by_spaces, done, after_return, within_line;
    size_t line, count, used;
    em_bytes *cells;
    char *bytes; /* of this row's cells */
} scanner;

static size_t count_lines(em_bytes text)
{
    size_t count = 0;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    for (const char *at = text.data; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        count += at + 1 == end || at[1] != '\n';
    return count;
}

static void end_cell(void *bytes, size_t size, void *data)
{
    scanner *scan = data;
    if (scan->done || (scan->by_spaces && !bytes))
        return;
    if (scan->count == MAX_CELLS) {
        em_fail(scan->ctx, EM_INVALID, "line %zu has over 2^20 cells", scan->line);
        scan->done = true;
        return;
    }
    scan->cells[scan->count++] = (em_bytes){scan->bytes + scan->used, size};
    if (bytes)
        memcpy(scan->bytes + scan->used, bytes, size);
    scan->used += size;
}

static void end_row(int terminator, void *data)
{
    scanner *scan = data;
    if (scan->done)
        return;
    if (scan->used > 0) {
        scan->done = !scan->visit(scan->state, &(em_csv_row){scan->line, scan->count, scan->cells});
        scan->line += count_lines((em_bytes){scan->bytes, scan->used});
    }
    scan->line += !(terminator == '\n' && scan->after_return && scan->count == 0);
    scan->after_return = terminator == '\r';
    scan->within_line = terminator != '\n';
    scan->count = scan->used = 0;
}

/* Gives libcsv the text up to the next line feed, and returns how much that was. */
static size_t feed(struct csv_parser *parser, em_bytes rest, scanner *scan)
{
    size_t size = rest.size < CHUNK ? rest.size : CHUNK;
    const char *line_feed = memchr(rest.data, '\n', size);
    size = line_feed ? (size_t)(line_feed - rest.data) + 1 : size;
    /* libcsv grows its buffer by a fixed step, which would be quadratic in a long cell. */
    csv_set_blk_size(parser, csv_get_buffer_size(parser) + CHUNK);
    scan->within_line = true;
    csv_parse(parser, rest.data, size, end_cell, end_row, scan);
    return size;
}

static void parse(struct csv_parser *parser, em_bytes rest, scanner *scan)
{
    while (!scan->done && !csv_error(parser) && em_poll(scan->ctx) == EM_OK) {
        if (rest.size == 0) {
            csv_fini(parser, end_cell, end_row, scan);
            return;
        }
        size_t size = scan->shortcut && !scan->within_line
                          ? scan->shortcut(scan->state, rest, scan->line)
                          : 0;
        scan->line += size > 0;
        size = size ? size : feed(parser, rest, scan);
        rest = (em_bytes){rest.data + size, rest.size - size};
    }
}

static em_status scan_rows(em_bytes text, char separator, scanner scan)
{
    em_context *ctx = scan.ctx;
    scan.by_spaces = separator == ' ';
    scan.line = 1;
    scan.cells =
        em_alloc_unset(ctx, text.size < MAX_CELLS ? text.size + 1 : MAX_CELLS, sizeof *scan.cells);
    scan.bytes = em_alloc_unset(ctx, text.size, 1);
    EM_TRY(ctx->status);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    parse(&parser, text, &scan);
    int error = scan.done ? CSV_SUCCESS : csv_error(&parser);
    csv_free(&parser);
    if (error == CSV_EPARSE)
        return em_fail(ctx, EM_INVALID,
                       "line %zu has a quotation mark that is not closed or is inside a cell; "
                       "quote the whole cell and double the marks within it",
                       scan.line);
    return error ? em_fail(ctx, EM_NO_MEMORY, "%s", csv_strerror(error)) : ctx->status;
}

em_status em_csv_scan(em_context *ctx, em_bytes text, char separator, em_csv_visitor *visit,
                      void *state)
{
    return scan_rows(text, separator, (scanner){.ctx = ctx, .visit = visit, .state = state});
}

size_t em_csv_capacity(em_bytes text, size_t width)
{
    size_t lines = count_lines(text), full_rows = text.size / width;
    return (lines < full_rows ? lines : full_rows) + 1;
}

typedef struct {
    em_context *ctx;
    em_csv_table *table;
    size_t bare_rows;
    char *spare; /* where the next text is kept */
} reader;

static em_bytes keep(reader *read, em_bytes text)
{
    em_bytes kept = {memcpy(read->spare, text.data, text.size), text.size};
    read->spare += text.size;
    return kept;
}

static void read_cell(reader *read, em_csv_column *column, em_bytes cell, size_t line)
{
    double value = 0;
    em_cell_kind kind = em_cell_read(cell, &read->table->style, &value);
    column->filled += cell.size > 0;
    column->numeric += kind == EM_CELL_NUMBER;
    if (column->texts) {
        cell.size = kind == EM_CELL_MISSING ? 0 : cell.size;
        column->texts[read->table->rows] = keep(read, em_cell_unmarked(cell));
        return;
    }
    column->numbers[read->table->rows] = value;
    if (kind == EM_CELL_TEXT && column->strays++ == 0) {
        column->stray_line = line;
        column->stray = keep(read, cell);
    }
}

static bool read_row(void *state, const em_csv_row *row)
{
    reader *read = state;
    em_csv_table *table = read->table;
    if (row->line < table->first_line)
        return true;
    size_t count = row->count;
    while (count > table->width && row->cells[count - 1].size == 0)
        count--;
    if (count != table->width) {
        em_fail(read->ctx, EM_INVALID, "line %zu has %zu cell(s), but the table has %zu column(s)",
                row->line, count, table->width);
        return false;
    }
    for (size_t j = 0; j < count; j++)
        read_cell(read, &table->columns[j], row->cells[j], row->line);
    table->rows++;
    table->last_line = row->line;
    return true;
}

/* A line of nothing but numbers and separators needs no CSV parser. */
static size_t read_bare_numbers(void *state, em_bytes rest, size_t line)
{
    reader *read = state;
    em_csv_table *table = read->table;
    const char *at = rest.data, *end = rest.data + rest.size;
    if (line < table->first_line)
        return 0;
    for (size_t j = 0; j < table->width; j++) {
        double *numbers = table->columns[j].numbers;
        at = numbers ? em_decimal_read(at, end, table->style.point, &numbers[table->rows]) : NULL;
        if (!at || at == end)
            return 0;
        bool last = j + 1 == table->width;
        at += last && *at == '\r' && at + 1 < end;
        if (*at++ != (last ? '\n' : table->separator))
            return 0;
    }
    read->bare_rows++;
    table->rows++;
    table->last_line = line;
    return (size_t)(at - rest.data);
}

em_status em_csv_read(em_context *ctx, em_bytes text, em_csv_table *table)
{
    reader read = {ctx, table, 0, em_alloc_unset(ctx, text.size, 1)};
    EM_TRY(ctx->status);
    table->rows = 0;
    /* The user's own words for missing may be numbers. */
    bool plain =
        table->style.missing == em_cell_plain.missing && table->style.point != table->separator;
    scanner scan = {.ctx = ctx,
                    .visit = read_row,
                    .shortcut = plain ? read_bare_numbers : NULL,
                    .state = &read};
    EM_TRY(scan_rows(text, table->separator, scan));
    for (size_t j = 0; j < table->width; j++) {
        table->columns[j].filled += read.bare_rows;
        table->columns[j].numeric += read.bare_rows;
    }
    return EM_OK;
}

char *em_csv_write_number(char *to, double value)
{
    if (isfinite(value))
        return em_decimal_write(to, value);
    return stpcpy(to, isnan(value) ? "NA" : value > 0 ? "inf" : "-inf");
}

char *em_csv_write_text(char *to, em_bytes text)
{
    if (text.size == 0)
        return stpcpy(to, "NA");
    bool marked = em_cell_needs_mark(text);
    bool quoted = text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    for (size_t i = 0; i < text.size && !quoted; i++)
        quoted = strchr(",;|\t\"\r\n", text.data[i]) != NULL;
    if (!quoted) {
        *to = '\'';
        return mempcpy(to + marked, text.data, text.size);
    }
    char *end = to + marked + csv_write(to + marked, 2 * text.size + 2, text.data, text.size);
    if (marked) {
        to[0] = '"';
        to[1] = '\'';
    }
    return end;
}
