#include "ptx/tidy.h"

#include "base/map.h"
#include "ptx/lexer.h"
#include "ptx/skim.h"

enum { NO_BREAK_SPACE = 0xa0, BYTE_ORDER_MARK = 0xfeff, END_OF_FILE_MARK = 0x1a, LONGEST_WORD = 32 };

/* Text as code units: bytes, or the 16-bit ones of UTF-16. */
struct units {
    const uint8_t *bytes;
    size_t count, next;
    enum { NARROW, LITTLE, BIG } order;
};

static struct units units_of(const void *data, size_t size)
{
    const uint8_t *b = data;
    if (size >= 3 && !memcmp(b, "\xef\xbb\xbf", 3))
        return (struct units){b, size, 3, NARROW};
    if (size >= 4 && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1] && b[2] && !b[3])))
        return (struct units){b, size / 2, b[0] == 0xff, LITTLE};
    if (size >= 4 && ((b[0] == 0xfe && b[1] == 0xff) || (!b[0] && b[1] && !b[2] && b[3])))
        return (struct units){b, size / 2, b[0] == 0xfe, BIG};
    return (struct units){b, size, 0, NARROW};
}

/* Zero past the end. */
static unsigned peek(const struct units *units, size_t ahead)
{
    size_t at = units->next + ahead;
    if (at >= units->count)
        return 0;
    if (units->order == NARROW)
        return units->bytes[at];
    const uint8_t *pair = units->bytes + 2 * at;
    return units->order == LITTLE ? pair[0] | pair[1] << 8 : pair[0] << 8 | pair[1];
}

/* How many units, from the next on, make a space that only an editor or a web page would write. */
static size_t exotic_space(const struct units *units)
{
    unsigned c = peek(units, 0);
    if (units->order != NARROW)
        return c == NO_BREAK_SPACE || c == BYTE_ORDER_MARK;
    if (c == 0xc2 && peek(units, 1) == NO_BREAK_SPACE)
        return 2;
    return c == 0xef && peek(units, 1) == 0xbb && peek(units, 2) == 0xbf ? 3 : 0;
}

static bool at_line_comment(const struct units *units)
{
    if (peek(units, 0) == '/')
        return peek(units, 1) == '/';
    size_t at = peek(units, 1) == ' ' ? 2 : 1; /* a preprocessor's `# 7` or `#line 7` */
    return peek(units, 0) == '#' && (peek(units, at) - '0' < 10 || peek(units, at) == 'l');
}

static void skip_blanks(struct units *units)
{
    for (unsigned c; (c = peek(units, 0));) {
        if (c == ' ' || (c >= '\t' && c <= '\r') || exotic_space(units)) {
            units->next += MAX(exotic_space(units), 1);
        } else if (at_line_comment(units)) {
            while (units->next < units->count && peek(units, 0) != '\n' && peek(units, 0) != '\r')
                units->next++;
        } else if (c == '/' && peek(units, 1) == '*') {
            for (units->next += 2; units->next < units->count && (peek(units, 0) != '*' || peek(units, 1) != '/');)
                units->next++;
            units->next += 2;
        } else {
            return;
        }
    }
}

static struct ptx_token next_word(struct units *units, char word[LONGEST_WORD])
{
    skip_blanks(units);
    size_t length = 0;
    for (; length < LONGEST_WORD && peek(units, length) > ' ' && peek(units, length) < 0x7f; length++)
        word[length] = (char)peek(units, length);
    struct ptx_lexer lexer = ptx_lexer_start(word, length);
    struct ptx_token token = ptx_lex(&lexer);
    units->next += (size_t)(lexer.next - word);
    return token;
}

bool ptx_recognise(const void *bytes, size_t size)
{
    struct units units = units_of(bytes, size);
    char word[LONGEST_WORD];
    return next_word(&units, word).kind == PTX_TOKEN_DOTTED;
}

struct ptx_heading ptx_read_heading(const void *bytes, size_t size)
{
    struct units units = units_of(bytes, size);
    struct ptx_heading heading = {0};
    char word[LONGEST_WORD];
    struct ptx_token token = next_word(&units, word);
    if (!ptx_token_is(&token, ".version"))
        return heading;
    token = next_word(&units, word);
    heading.version = ptx_skim_version(&token);
    token = next_word(&units, word);
    for (const char *before = ".target"; !heading.sm && ptx_token_is(&token, before); before = ",") {
        token = next_word(&units, word);
        heading.sm = ptx_skim_architecture(&token, &heading.variant);
        token = next_word(&units, word);
    }
    return heading;
}

enum context { IN_CODE, IN_STRING, IN_LINE_COMMENT, IN_BLOCK_COMMENT };

/* Moves past what opens or closes a comment or a string. Returns how many units that takes, or 1. */
static size_t follow_context(enum context *context, const struct units *units)
{
    unsigned c = peek(units, 0);
    bool opens_block = *context == IN_CODE && c == '/' && peek(units, 1) == '*';
    if (opens_block || (*context == IN_BLOCK_COMMENT && c == '*' && peek(units, 1) == '/')) {
        *context = opens_block ? IN_BLOCK_COMMENT : IN_CODE;
        return 2;
    }
    if (*context == IN_CODE && c == '"')
        *context = IN_STRING;
    else if (*context == IN_CODE && at_line_comment(units))
        *context = IN_LINE_COMMENT;
    else if ((*context == IN_STRING && c == '"') || (*context != IN_BLOCK_COMMENT && (c == '\n' || c == '\r')))
        *context = IN_CODE;
    return 1;
}

/* Writes at most one byte for each unit. */
static gantry_error *to_ascii(char *out, size_t *length, struct units units, const char *name)
{
    while (units.count > units.next) {
        unsigned last = peek(&units, units.count - units.next - 1);
        if (last && last != END_OF_FILE_MARK)
            break;
        units.count--;
    }
    enum context context = IN_CODE;
    uint32_t line = 1;
    size_t used = 0, line_start = 0;
    while (units.next < units.count) {
        unsigned c = peek(&units, 0);
        size_t taken = follow_context(&context, &units);
        if (taken == 2) {
            out[used++] = (char)c;
            c = peek(&units, 1);
        } else if (c == '\r' || c == '\n') {
            taken += c == '\r' && peek(&units, 1) == '\n';
            c = '\n';
            line++;
            line_start = used + 1;
        } else if (!c) {
            c = ' ';
        } else if (c > 0x7e && exotic_space(&units)) {
            taken = exotic_space(&units);
            c = ' ';
        } else if (c > 0x7e && context == IN_CODE) {
            return error_with_fix(error_at(GANTRY_ERROR_INVALID_PTX, (struct place){name, line, used - line_start + 1},
                                           "a character beyond ASCII (0x%02x) stands outside a comment", c),
                                  "write names in ASCII, and look for quotes or dashes that an editor has replaced");
        }
        out[used++] = c > 0x7e ? '?' : (char)c;
        units.next += taken;
    }
    *length = used;
    return NULL;
}

static void blank(char *from, const char *to)
{
    for (; from < to; from++) {
        if (*from != '\n')
            *from = ' ';
    }
}

/* Moves past the options of a .target, and returns whether `debug` is among them. It is dropped only with a comma, so
 * that a malformed list stays malformed. */
static bool skim_target(struct ptx_lexer *lexer, bool drop)
{
    bool found = false, kept_any = false, more = true;
    for (const char *comma = NULL; more; comma = lexer->next - 1) {
        struct ptx_token option = ptx_lex(lexer);
        bool is_debug = ptx_token_is(&option, "debug");
        more = ptx_skim_take(lexer, ",");
        if (is_debug && drop && (kept_any || more))
            blank((char *)(kept_any ? comma : option.text), kept_any ? option.text + option.length : lexer->next);
        found |= is_debug;
        kept_any |= !is_debug;
    }
    return found;
}

static void drop_unfounded_debug(const struct ptx_lexer *start)
{
    bool has_option = false, has_info = false, has_abbreviations = false;
    struct ptx_lexer lexer = *start;
    for (struct ptx_token token; (token = ptx_lex(&lexer)).kind != PTX_TOKEN_END;) {
        if (ptx_token_is(&token, ".target")) {
            has_option |= skim_target(&lexer, false);
        } else if (ptx_token_is(&token, ".section")) {
            has_info |= ptx_skim_take(&lexer, ".debug_info");
            has_abbreviations |= ptx_skim_take(&lexer, ".debug_abbrev");
        }
    }
    if (!has_option || (has_info && has_abbreviations))
        return;
    lexer = *start;
    for (struct ptx_token token; (token = ptx_lex(&lexer)).kind != PTX_TOKEN_END;)
        if (ptx_token_is(&token, ".target"))
            skim_target(&lexer, true);
}

/* Files are known by the text of their numbers. False when memory ran out. */
static bool find_files(struct map *files, struct arena *scratch, struct ptx_lexer lexer)
{
    for (struct ptx_token token; (token = ptx_lex(&lexer)).kind != PTX_TOKEN_END;) {
        if (!ptx_token_is(&token, ".file"))
            continue;
        token = ptx_lex(&lexer);
        void **slot = map_slot(files, scratch, token.text, token.length);
        if (!slot)
            return false;
        *slot = files;
    }
    return true;
}

static bool has_orphaned_location(const struct map *files, struct ptx_lexer lexer)
{
    for (struct ptx_token token; (token = ptx_lex(&lexer)).kind != PTX_TOKEN_END;) {
        if (!ptx_token_is(&token, ".loc"))
            continue;
        token = ptx_lex(&lexer);
        if (!map_get(files, token.text, token.length))
            return true;
    }
    return false;
}

/* One .loc may refer to another, so they go together or not at all. False when memory ran out. */
static bool drop_orphaned_locations(struct ptx_lexer lexer)
{
    struct arena scratch = {0};
    struct map files = {0};
    bool found = find_files(&files, &scratch, lexer), orphaned = found && has_orphaned_location(&files, lexer);
    arena_release(&scratch);
    for (struct ptx_token token; orphaned && (token = ptx_lex(&lexer)).kind != PTX_TOKEN_END;) {
        if (ptx_token_is(&token, ".loc")) {
            ptx_skim_location(&lexer);
            blank((char *)token.text, lexer.next);
        }
    }
    return found;
}

/* Locations go first: one may stand anywhere, and its neighbours mean something else without it. */
static gantry_error *mend_debug(char *text, size_t length)
{
    const struct ptx_lexer lexer = ptx_lexer_start(text, length);
    if ((strstr(text, ".loc ") || strstr(text, ".loc\t")) && !drop_orphaned_locations(lexer))
        return error_no_memory();
    if (strstr(text, "debug"))
        drop_unfounded_debug(&lexer);
    return NULL;
}

gantry_error *ptx_tidy(const char **out, size_t *length, struct arena *arena, const char *name, const void *bytes,
                       size_t size)
{
    struct units units = units_of(bytes, size);
    char *text = arena_alloc(arena, units.count + 1, 1);
    if (!text)
        return error_no_memory();
    size_t used = 0;
    gantry_error *err;
    if ((err = to_ascii(text, &used, units, name)) || (err = mend_debug(text, used)))
        return err;
    *out = text;
    *length = used;
    return NULL;
}
