#include "io/cell.h"

#include "io/decimal.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const char *const MISSING[] = {"NA",   "N/A",  "n/a",  "NaN", "nan",
                                      "NULL", "null", "#N/A", "?",   NULL};
const em_cell_style em_cell_plain = {'.', false, MISSING};

static em_bytes after(em_bytes text, size_t count)
{
    return (em_bytes){text.data + count, text.size - count};
}

/* The length of `prefix` if the text starts with it, else 0. */
static size_t starts_with(em_bytes text, const char *prefix)
{
    size_t size = strlen(prefix);
    return size <= text.size && memcmp(text.data, prefix, size) == 0 ? size : 0;
}

static em_bytes trimmed(em_bytes text)
{
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = after(text, 1);
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

static bool is_number(em_bytes text, char point, double *value)
{
    const char *end = text.data + text.size;
    return em_decimal_read(text.data, end, point, value) == end;
}

static size_t count_digits(em_bytes text)
{
    size_t count = 0;
    while (count < text.size && isdigit((unsigned char)text.data[count]))
        count++;
    return count;
}

/* The length of the thousands mark that the text starts with, if three digits follow it. */
static size_t group_mark(em_bytes text, char point)
{
    size_t size = starts_with(text, point == '.' ? "," : ".") + starts_with(text, " ") +
                  starts_with(text, "\u00a0") + starts_with(text, "\u202f");
    return size && count_digits(after(text, size)) == 3 ? size : 0;
}

static bool is_grouped_number(em_bytes text, char point, double *value)
{
    char plain[64];
    size_t size = 0, digits = count_digits(text);
    if (text.size > sizeof plain || digits < 1 || digits > 3 || text.data[0] == '0')
        return false;
    for (size_t mark = 0; digits > 0; digits = mark ? 3 : 0) {
        memcpy(plain + size, text.data, digits);
        size += digits;
        mark = group_mark(after(text, digits), point);
        text = after(text, digits + mark);
    }
    memcpy(plain + size, text.data, text.size);
    return is_number((em_bytes){plain, size + text.size}, point, value);
}

static bool is_rare_number(em_bytes text, const em_cell_style *style, double *value)
{
    size_t minus = starts_with(text, "-") + starts_with(text, "\u2212");
    text = after(text, minus + starts_with(text, "+"));
    if ((text.size == 3 || text.size == 8) && strncasecmp(text.data, "infinity", text.size) == 0)
        *value = INFINITY;
    else if (!count_digits(text) ||
             !(is_number(text, style->point, value) ||
               (style->grouped && is_grouped_number(text, style->point, value))))
        return false;
    *value = minus ? -*value : *value;
    return true;
}

static bool is_missing(em_bytes text, const char *const *words)
{
    for (; *words && text.size > 0; words++)
        if (**words == *text.data && starts_with(text, *words) == text.size)
            return true;
    return text.size == 0;
}

em_cell_kind em_cell_read(em_bytes cell, const em_cell_style *style, double *value)
{
    cell = trimmed(cell);
    /* Only the user's own words for missing can be numbers, such as -999. */
    bool number_first = style->missing == MISSING;
    if (number_first && is_number(cell, style->point, value))
        return EM_CELL_NUMBER;
    bool missing = is_missing(cell, style->missing);
    if (!missing && (is_number(cell, style->point, value) || is_rare_number(cell, style, value)))
        return EM_CELL_NUMBER;
    *value = NAN;
    return missing ? EM_CELL_MISSING : EM_CELL_TEXT;
}

/* Digits with marks between them are a number in some style. */
static bool is_numeric(em_bytes text)
{
    double value = 0;
    return em_cell_read(text, &(em_cell_style){'.', true, MISSING}, &value) != EM_CELL_TEXT ||
           em_cell_read(text, &(em_cell_style){',', true, MISSING}, &value) != EM_CELL_TEXT;
}

bool em_cell_needs_mark(em_bytes text)
{
    while (text.size > 0 && text.data[0] == '\'')
        text = after(text, 1);
    if (text.size == 0)
        return false;
    em_bytes bare = trimmed(text);
    return text.data[0] == '\t' || bare.size == 0 || strchr("=+-@\r\n", bare.data[0]) ||
           starts_with(text, "# ") || starts_with(bare, "# ") || starts_with(bare, "\ufeff") ||
           starts_with(bare, "sep=") || is_numeric(bare);
}

em_bytes em_cell_unmarked(em_bytes cell)
{
    return starts_with(cell, "'") && em_cell_needs_mark(cell) ? after(cell, 1) : cell;
}
