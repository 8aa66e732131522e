/* Tables of numbers as people save them. The first row of numbers gives the separator and the width. What stands above
 * it is skipped only where it cannot be a damaged row of numbers, and whatever has two readings is refused. */
#include "base/alloc.h"
#include "cli/array/array.h"
#include "cli/array/rows.h"
#include "cli/number.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

struct table {
    const char *path;
    struct row row;
    struct row_reader top, body; /* the start of the file; the first row to read as numbers */
    size_t width;                /* 0 where no row holds only numbers */
    uint32_t first_line;         /* of the first row that does */
    bool width_confirmed;        /* a header has a name for each column */
    uint32_t title_line;         /* of a single cell of text right above the numbers, or 0 */
};

RETURNS_ERROR static gantry_error *refuse(const struct table *table, uint32_t line, const char *fix, const char *format,
                                          ...) PRINTF_LIKE(4, 5);

static gantry_error *refuse(const struct table *table, uint32_t line, const char *fix, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gantry_error *err = error_at_v(GANTRY_ERROR_IO, (struct place){table->path, line, 0}, format, args);
    va_end(args);
    return fix ? error_with_fix(err, "%s", fix) : err;
}

/* ---- What a cell looks like ---- */

static bool marks_missing(const char *cell)
{
    static const char *const marks[] = {"", "-", "--", "?", ".", "na", "n/a", "<na>", "null", "none", "nil", "missing"};
    for (size_t i = 0; i < ARRAY_LEN(marks); i++)
        if (!strcasecmp(cell, marks[i]))
            return true;
    return cell[0] == '#';
}

static bool starts_with_digit(const char *text)
{
    bool full_width = !strncmp(text, "\xef\xbc", 2) && ((unsigned char)text[2] & 0xf0) == 0x90;
    return full_width || isdigit((unsigned char)*text);
}

/* Whether a digit comes before any letter, as in "$5" and "(3.5)". */
static bool starts_like_number(const char *text)
{
    while (*text && !isalpha((unsigned char)*text) && !starts_with_digit(text))
        text++;
    return starts_with_digit(text);
}

static bool has_word(const char *cell)
{
    for (int letters = 0; *cell; cell++)
        if ((letters = isalpha((unsigned char)*cell) ? letters + 1 : 0) == 3)
            return true;
    return false;
}

/* Whether the cell could have been meant as a value. Alone in its row it has no neighbour to give it away, so there
 * "about 5" counts too. */
static bool resembles_value(const char *cell, bool alone)
{
    if (*cell && (is_number(cell) || marks_missing(cell)))
        return true;
    if (!alone)
        return starts_like_number(cell) && !has_word(cell);
    for (bool after_letter = false; *cell; cell++) {
        if (!after_letter && starts_with_digit(cell))
            return true;
        after_letter = isalpha((unsigned char)*cell) || (after_letter && *cell != ' ');
    }
    return false;
}

static bool is_plain_integer(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    return *cell && !cell[strspn(cell, DIGITS)];
}

/* The end of a first group of thousands, such as the "-12" of "-12,500"; NULL where there is none. */
static const char *after_leading_group(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    size_t digits = strspn(cell, DIGITS);
    return digits >= 1 && digits <= 3 && *cell != '0' ? cell + digits : NULL;
}

static bool may_have_thousands_point(const char *cell)
{
    const char *point = after_leading_group(cell);
    return point && *point == '.' && strspn(point + 1, DIGITS) == 3 && !point[4];
}

/* Whether the cells could be the pieces of one number: 12,5 or 1.234,5 or 1,234,567.5. */
static bool may_be_one_number(const struct row *row)
{
    const char *first = row->cells.data, *cell = next_cell(first), *group_end = after_leading_group(first);
    if (row->count == 2 && (is_plain_integer(first) || may_have_thousands_point(first)) && !cell[strspn(cell, DIGITS)])
        return true;
    for (size_t column = 2; column <= row->count; column++, cell = next_cell(cell))
        if (strspn(cell, DIGITS) != 3 || (cell[3] && column < row->count))
            return false;
    return group_end && !*group_end;
}

static const char *fix_for_cell(const char *cell)
{
    if (marks_missing(cell))
        return "fill the value in, or write nan";
    if (starts_like_number(cell) && !has_word(cell) &&
        (strpbrk(cell, ",' _") || strchr(cell, '.') != strrchr(cell, '.') || strstr(cell, "\xc2\xa0") ||
         strstr(cell, "\xe2\x80\xaf")))
        return "save numbers with a decimal point and no thousands separators, as in 1234.5";
    return "write a plain number, as in -1234.5, or start the line with # to skip it";
}

/* ---- Finding the numbers ---- */

static size_t count_numbers(const struct row *row)
{
    size_t numbers = 0;
    const char *cell = row->cells.data;
    for (size_t i = 0; i < row->count; i++, cell = next_cell(cell))
        numbers += is_number(cell);
    return numbers;
}

/* Excel's "sep=;" on the first line, or 0. */
static char take_declared_separator(struct row_reader *reader)
{
    const char *at = reader->at;
    if (strncasecmp(at, "sep=", 4) != 0 || !at[4] || !strchr(",;\t |", at[4]))
        return 0;
    struct row row = {0};
    reader->separator = at[4];
    row_read(&row, reader);
    text_release(&row.cells);
    return at[4];
}

/* With no row of numbers to go by, the last line shows how the damaged ones were meant. */
static char guess_separator(const char *text)
{
    const char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > text && start[-1] != '\n' && start[-1] != '\r')
        start--;
    for (const char *separator = ";\t,"; *separator; separator++)
        if (memchr(start, *separator, (size_t)(end - start)))
            return *separator;
    return ',';
}

static void find_numbers(struct table *table)
{
    char declared[2] = {take_declared_separator(&table->top), 0};
    const char *separators = declared[0] ? declared : ",;\t ";
    table->top.separator = declared[0] ? declared[0] : guess_separator(table->top.at);
    for (const char *separator = separators; *separator; separator++) {
        struct row_reader reader = table->top;
        reader.separator = *separator;
        /* Another separator wins only with an earlier row. */
        while ((!table->width || reader.lines_read + 1 < table->first_line) && row_read(&table->row, &reader)) {
            if (table->row.count && count_numbers(&table->row) == table->row.count) {
                table->width = table->row.count;
                table->first_line = table->row.line;
                table->top.separator = *separator;
            }
        }
    }
}

static bool resembles_values(const struct row *row, size_t width)
{
    const char *cell = row->cells.data;
    for (size_t i = 0; i < row->count; i++, cell = next_cell(cell))
        if (resembles_value(cell, width == 1))
            return true;
    return false;
}

/* In a single column, writers put "" for a missing value so that it differs from an empty row. */
static bool is_missing_value(const struct table *table)
{
    return table->width == 1 && table->row.is_bare_quotes;
}

/* A row such as "Run 7" or "Exported,2031-05-06", which the row's length or a gap below it sets apart. */
static bool is_caption(const struct table *table, struct row_reader after)
{
    const char *first = table->row.cells.data;
    if (!has_word(first) || is_number(first) || marks_missing(first))
        return false;
    if (table->width && table->row.count != table->width)
        return true;
    struct row below = {0};
    bool gap = row_read(&below, &after) && !below.count;
    text_release(&below.cells);
    return gap;
}

/* The row of text right above the numbers must not contradict them. */
static gantry_error *check_header(struct table *table)
{
    const struct row *row = &table->row;
    if (table->top.separator == ' ') /* names may hold spaces, so they cannot be counted */
        return NULL;
    if (row->count == table->width && !row->cells.data[0])
        return refuse(table, row->line, "save the table without its row labels (index=False), or name the column",
                      "the first column has no name, so it may hold row labels and not values");
    if (row->count == 1 && table->width > 1)
        table->title_line = row->line;
    else if (row->count != table->width && !table->width_confirmed)
        return refuse(table, row->line,
                      "give each column a name and a value, with a decimal point and no thousands separators; if the "
                      "line is a title, start it with #",
                      "the header has %zu columns, but line %u has %zu", row->count, table->first_line, table->width);
    return NULL;
}

/* Sets `body` to the first row that is, or may be meant as, numbers. A header vouches for all that is above it. */
static gantry_error *skip_preamble(struct table *table)
{
    struct row_reader reader = table->top, before = reader;
    bool doubtful = false;
    gantry_error *err = NULL;
    for (; row_read(&table->row, &reader) && table->row.line != table->first_line; before = reader) {
        bool missing = is_missing_value(table);
        if (!table->row.count && !missing)
            continue;
        if (!missing && !resembles_values(&table->row, table->width)) {
            if (table->row.count == table->width) {
                table->width_confirmed = true;
                doubtful = false;
            }
            if (reader.lines_read + 1 == table->first_line && !doubtful)
                err = check_header(table);
        } else if (!doubtful && (table->width_confirmed || !is_caption(table, reader))) {
            doubtful = true;
            table->body = before;
        }
    }
    if (!doubtful)
        table->body = before;
    return err;
}

/* ---- Numbers with two readings ---- */

struct doubts {
    bool split_numbers;  /* each row could be one number with commas in it */
    uint32_t point_line; /* of the first number like 1.234 */
    char point_cell[12];
    bool points_are_decimal; /* some number could not have a point between thousands */
};

static gantry_error *weigh_cell(struct doubts *doubts, const struct table *table, const char *left, const char *cell)
{
    bool groups = may_have_thousands_point(cell);
    if (groups && !doubts->point_line) {
        doubts->point_line = table->row.line;
        snprintf(doubts->point_cell, sizeof doubts->point_cell, "%s", cell);
    }
    doubts->points_are_decimal |= !groups && strchr(cell, '.');

    /* Nobody writes 50 as "050" beside an unpadded number, but "1,050" splits that way. */
    char separator = table->top.separator;
    if (!left || table->width_confirmed || (separator != ',' && separator != ' ') || *cell != '0')
        return NULL;
    const char *group_end = after_leading_group(left);
    size_t digits = strspn(cell, DIGITS);
    if ((group_end && !*group_end && digits == 3) ||
        (separator == ',' && table->width == 2 && digits > 1 && is_plain_integer(left) && is_plain_integer(cell) &&
         (*left != '0' || !left[1])))
        return refuse(table, table->row.line,
                      "save numbers with a decimal point and no thousands separators, or add a header that names each "
                      "column",
                      "'%s%c%s' may be one number or two", left, separator, cell);
    return NULL;
}

static gantry_error *weigh_table(const struct doubts *doubts, const struct table *table)
{
    if (doubts->split_numbers)
        return refuse(table, table->title_line,
                      "save numbers with a decimal point and no thousands separators; if the line is a title, start it "
                      "with #",
                      "this names one column, so each row below may be several numbers, or one with commas in it");
    /* Semicolons come from the locales that write a thousand as 1.000. */
    if (table->top.separator == ';' && doubts->point_line && !doubts->points_are_decimal)
        return refuse(table, doubts->point_line,
                      "remove the thousands separators or, if they are decimal points, put commas between the columns",
                      "between semicolons, the point in '%s' may mark decimals or thousands", doubts->point_cell);
    return NULL;
}

/* ---- Reading the numbers ---- */

static gantry_error *read_cell(void *element, const struct table *table, size_t column, const char *cell,
                               gantry_dtype dtype)
{
    gantry_error *cause = number_parse_into(element, cell, dtype), *err;
    if (!cause)
        return NULL;
    uint32_t line = table->row.line;
    if (is_number(cell))
        err = error_at(cause->code, (struct place){table->path, line, 0}, "column %zu: %s", column, cause->message);
    else if (*cell)
        err = refuse(table, line, fix_for_cell(cell), "column %zu: '%.60s' is not a number", column, cell);
    else
        err = refuse(table, line, fix_for_cell(cell), "column %zu is empty", column);
    error_free(cause);
    return err;
}

static gantry_error *read_body(struct array *out, struct table *table)
{
    struct doubts doubts = {.split_numbers = table->title_line && table->top.separator == ','};
    struct row *row = &table->row;
    size_t size = gantry_dtype_size(out->dtype), capacity = 0;
    while (row_read(row, &table->body)) {
        if (is_missing_value(table))
            return refuse(table, row->line, fix_for_cell(""), "the value is empty");
        if (!row->count)
            continue;
        doubts.split_numbers = doubts.split_numbers && may_be_one_number(row);
        if (!mem_reserve(&out->data, &capacity, out->count + row->count, size))
            return error_no_memory();
        const char *left = NULL, *cell = row->cells.data;
        for (size_t column = 1; column <= row->count; column++, left = cell, cell = next_cell(cell)) {
            gantry_error *err;
            if ((err = read_cell(out->data + out->count++ * size, table, column, cell, out->dtype)) ||
                (err = weigh_cell(&doubts, table, left, cell)))
                return err;
        }
        if (row->count != table->width)
            return refuse(table, row->line,
                          "give every row the same number of values, with a decimal point and no thousands separators",
                          "this row has %zu value%s, but line %u has %zu", row->count, row->count == 1 ? "" : "s",
                          table->first_line, table->width);
    }
    if (row->cells.failed)
        return error_no_memory();
    if (!out->count)
        return refuse(table, 0, NULL, "the file holds no numbers");
    /* One row or one column is a plain list. */
    out->rank = table->width == 1 || table->width == out->count ? 1 : 2;
    out->shape[0] = out->rank == 1 ? out->count : out->count / table->width;
    out->shape[1] = table->width;
    return weigh_table(&doubts, table);
}

/* Excel's "Unicode text" and PowerShell's redirection write UTF-16. The result is for mem_free(). */
static gantry_error *decode_utf16(char **out, size_t *size, const struct table *table, const char *bytes)
{
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if (decoder == (iconv_t)-1)
        return refuse(table, 0, "save it as UTF-8", "cannot decode UTF-16: %s", strerror(errno));
    size_t room = *size / 2 * 3;
    char *from = (char *)bytes, *to = *out = mem_alloc(room + 1, 1);
    bool decoded = to && iconv(decoder, &from, size, &to, &room) != (size_t)-1;
    iconv_close(decoder);
    if (!to)
        return error_no_memory();
    *size = (size_t)(to - *out);
    return decoded ? NULL : refuse(table, 0, "save it again, as UTF-8", "the UTF-16 text is damaged or cut short");
}

gantry_error *csv_read(struct array *out, const char *path, const char *bytes, size_t size, gantry_dtype dtype)
{
    struct table table = {.path = path};
    char *decoded = NULL;
    gantry_error *err = NULL;
    if (!strncmp(bytes, "\xff\xfe", 2) || !strncmp(bytes, "\xfe\xff", 2)) {
        if ((err = decode_utf16(&decoded, &size, &table, bytes)))
            goto done;
        bytes = decoded;
    }
    if (memchr(bytes, 0, size)) {
        err =
            refuse(&table, 0, "save it as CSV in UTF-8, or end a raw file's name with .bin", "this is not a text file");
        goto done;
    }
    table.top.at = bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) ? 0 : 3);
    *out = (struct array){.dtype = dtype};
    find_numbers(&table);
    if (!(err = skip_preamble(&table)))
        err = read_body(out, &table);
done:
    text_release(&table.row.cells);
    mem_free(decoded);
    return err;
}
