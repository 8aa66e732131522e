#include "base/demangle.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* __cxa_demangle as GCC's runtime has it inside: it allocates nothing and hands its text over piece by piece, so it can
 * be stopped. Substitutions let a short symbol stand for a name that is exponentially long. Returns 0 on success. */
int runtime_demangle(const char *symbol, void (*take)(const char *piece, size_t length, void *user),
                     void *user) __asm__("__gcclibcxx_demangle_callback");

/* The demangler takes stack in proportion to a symbol's length, and itself refuses longer ones. */
enum { LONGEST_SYMBOL = 1024, LONGEST_NAME = 32 << 10 };

struct collector {
    struct text text;
    jmp_buf too_long;
};

static void collect(const char *piece, size_t length, void *user)
{
    struct collector *collector = user;
    text_append(&collector->text, piece, length);
    if (collector->text.length > LONGEST_NAME || collector->text.failed)
        longjmp(collector->too_long, 1);
}

static bool try_demangle(struct collector *collector, const char *symbol)
{
    if (setjmp(collector->too_long))
        return false;
    return runtime_demangle(symbol, collect, collector) == 0;
}

/* In relocatable code a static symbol is "__nv_static_N_" + N characters that name its file + "_" + its name. */
static const char *skip_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return symbol;
    char *rest;
    unsigned long length = strtoul(symbol + sizeof prefix - 1, &rest, 10);
    size_t left = strlen(rest);
    return left > 2 && length < left - 2 && rest[length + 1] == '_' ? rest + length + 2 : symbol;
}

/* A static function or variable may also sit in a namespace "_INTERNAL_..." that names its file. */
static void drop_internal_namespaces(char *name)
{
    char *out = name;
    for (const char *in = name; *in;) {
        if (!strncmp(in, "_INTERNAL_", 10) && (out == name || strchr(" (<,&", out[-1]))) {
            const char *end = in + strcspn(in, ":<>(), ");
            if (end[0] == ':' && end[1] == ':') {
                in = end + 2;
                continue;
            }
        }
        *out++ = *in++;
    }
    *out = '\0';
}

char *demangle(const char *symbol)
{
    symbol = skip_static_prefix(symbol);
    if (strncmp(symbol, "_Z", 2) != 0 || strlen(symbol) > LONGEST_SYMBOL)
        return mem_strdup(symbol);
    struct collector collector = {0};
    if (!try_demangle(&collector, symbol) && !collector.text.failed) {
        text_release(&collector.text);
        return mem_strdup(symbol);
    }
    char *plain = text_take(&collector.text);
    if (plain)
        drop_internal_namespaces(plain);
    return plain;
}

const char *demangle_in(struct arena *arena, const char *symbol)
{
    char *plain = demangle(symbol);
    return arena_adopt(arena, plain, plain ? strlen(plain) : 0);
}

/* The offset of the bracket that opens the group which ends just before `end`; `end` itself if there is none. */
static size_t group_start(const char *text, size_t end, char open, char close)
{
    if (!end || text[end - 1] != close)
        return end;
    size_t depth = 0;
    for (size_t i = end; i-- > 0;) {
        depth += text[i] == close;
        if (text[i] == open && --depth == 0)
            return i;
    }
    return end;
}

struct demangled_parts demangled_parts(const char *demangled)
{
    size_t end = strlen(demangled);
    if (end > 7 && !strcmp(demangled + end - 7, ") const"))
        end -= 6;
    struct demangled_parts parts = {.parameters = group_start(demangled, end, '(', ')')};
    parts.arguments = group_start(demangled, parts.parameters, '<', '>');
    size_t depth = 0;
    for (size_t i = 0; i < parts.arguments; i++) {
        char c = demangled[i];
        if (!depth && i == parts.name && !strncmp(demangled + i, "operator", 8))
            break;
        if (c == '(' || c == '<' || c == '{')
            depth++;
        else if (c == ')' || c == '>' || c == '}')
            depth -= depth > 0;
        else if (!depth && c == ' ')
            parts.scope = parts.name = i + 1;
        else if (!depth && c == ':')
            parts.name = i + 1;
    }
    return parts;
}
