#include "runtime/source/source.h"

#include "base/alloc.h"
#include "base/demangle.h"
#include "cuda/clang/clang.h"
#include "runtime/source/attempt.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* A cache entry is these strings, each with its NUL. The last two list the files that a compiler read, and stamp them.
 */
enum { ENTRY_PTX, ENTRY_NOTES, ENTRY_LOG, ENTRY_FILES, ENTRY_STAMP, ENTRY_PARTS };

static void key_add_list(struct cache_key *key, const char *const *list)
{
    for (; list && *list; list++)
        cache_key_add_string(key, *list);
    cache_key_add(key, "", 1);
}

static struct cache_key key_of(const struct source_request *request, const struct headers *headers,
                               const string_list *kept)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH",
                                            "CPLUS_INCLUDE_PATH"};
    const struct compile_job *job = &request->job;
    const uint32_t settings[] = {job->sm, (uint32_t)job->variant, job->relocatable, job->line_info};
    struct cache_key key = headers->contents;
    cache_key_add_string(&key, "source");
    cache_key_add_build(&key);
    toolkit_add_to_key(&key, request->toolkit);
    if (clang_is_needed(request->toolkit))
        clang_add_to_key(&key);
    cache_key_add_string(&key, job->name);
    cache_key_add(&key, settings, sizeof settings);
    key_add_list(&key, job->include_dirs);
    key_add_list(&key, job->defines);
    key_add_list(&key, job->options);
    bool may_have_lines = job->line_info || (job->options && *job->options);
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const char *value = getenv(variables[i]);
        cache_key_add_string(&key, value ? value : "");
        may_have_lines |= value && strstr(variables[i], "_FLAGS");
    }
    /* Line information names files by their absolute paths. */
    char folder[PATH_MAX];
    cache_key_add_string(&key, may_have_lines ? getcwd(folder, sizeof folder) : NULL);
    for (uint32_t i = 0; i < kept->count; i++)
        cache_key_add_string(&key, kept->items[i]);
    return key;
}

static const char *stamp_of(struct arena *arena, const char *files)
{
    struct cache_key stamp = {0};
    char *rest = arena_strndup(arena, files, strlen(files));
    for (const char *path; (path = strsep(&rest, "\n"));)
        cache_key_add_stamp(&stamp, path);
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, stamp.high, stamp.low);
}

static bool fetch(struct source *out, struct arena *arena, struct cache_key key)
{
    size_t size, count = 0;
    char *entry = cache_get(key, &size), *parts[ENTRY_PARTS];
    if (!entry)
        return false;
    entry = arena_adopt(arena, entry, size);
    for (char *part = entry; part < entry + size && count < ENTRY_PARTS; part += strlen(part) + 1)
        parts[count++] = part;
    if (count < ENTRY_PARTS || strcmp(parts[ENTRY_STAMP], stamp_of(arena, parts[ENTRY_FILES])) != 0)
        return false;
    *out = (struct source){parts[ENTRY_PTX], parts[ENTRY_NOTES], parts[ENTRY_LOG]};
    return true;
}

static void store(const struct source *source, const struct attempt *attempt, struct cache_key key)
{
    string_list files = {0};
    for (uint32_t i = 0; i < attempt->result.files.count; i++)
        LIST_PUSH(attempt->arena, files, attempt->result.files.items[i]);
    const char *list = strings_join(attempt->arena, &files, "\n");
    const char *const parts[ENTRY_PARTS] = {source->ptx, source->notes, source->log, list,
                                            stamp_of(attempt->arena, list)};
    struct text entry = {0};
    for (size_t i = 0; i < ENTRY_PARTS; i++)
        text_append(&entry, parts[i], strlen(parts[i]) + 1);
    if (!entry.failed)
        cache_put(key, entry.data, entry.length);
    text_release(&entry);
}

/* The name as an expression that can follow an ampersand; NULL if it is none, or not of this source.
 * It goes into code, so it may hold nothing that could end that expression. */
static const char *expression_for(struct arena *arena, const char *name, const struct headers *headers)
{
    struct token token = token_first(name), base;
    if (token_is(token, "::"))
        token = token_after(token);
    for (;; token = token_after(token)) {
        if (token.kind != TOKEN_WORD)
            return NULL;
        base = token;
        token = token_after(token);
        if (token_is(token, "<") && (token = token_closing(token)).kind == TOKEN_END)
            return NULL;
        if (token_is(token, ">"))
            token = token_after(token);
        if (!token_is(token, "::"))
            break;
    }
    size_t length = (size_t)(token.text - name);
    bool plain = (token.kind == TOKEN_END || token_is(token, "(")) && !strpbrk(name, ";{}#\"/\\\n\r\t");
    return plain && headers_mention(headers, base) ? arena_strndup(arena, name, length) : NULL;
}

static const char *keeper(struct arena *arena, const struct headers *headers, uint32_t index)
{
    return arena_printf(arena, "__gantry_keep_%08" PRIx32 "_%u", (uint32_t)headers->contents.low, index);
}

/* A variable that holds an address makes the compiler emit the symbol, and its initialiser gives the mangled name.
 * That is then blanked: a kernel whose address is taken counts as one that the device launches. */
static void note_kept(string_list *notes, struct attempt *attempt, const struct headers *headers,
                      const string_list *kept)
{
    struct arena *arena = attempt->arena;
    for (uint32_t i = 0; i < kept->count; i++) {
        const char *refusal = attempt->extras.items[i].refusal, *variable = keeper(arena, headers, i);
        char *found = strstr(attempt->result.ptx, arena_printf(arena, " %s = ", variable));
        if (refusal) {
            LIST_PUSH(arena, *notes, arena_printf(arena, "refused\t%s\t%s", kept->items[i], refusal));
        } else if (found) {
            char *initialiser = found + 1 + strlen(variable);
            struct token symbol = token_after(token_first(initialiser));
            if (token_is(token_after(symbol), "("))
                symbol = token_after(token_after(symbol));
            LIST_PUSH(arena, *notes,
                      arena_printf(arena, "means\t%s\t%.*s", kept->items[i], (int)symbol.length, symbol.text));
            memset(initialiser, ' ', strcspn(initialiser, ";"));
        }
    }
}

/* Without -rdc, an extern variable silently becomes a private one, and a child launch does not compile. */
static bool needs_relocation(const struct attempt *attempt)
{
    const char *log = attempt->result.log;
    if (attempt->result.ptx)
        return strstr(log, "treated as a static definition");
    if (attempt->compiler == COMPILER_NVCC)
        return strstr(log, "separate compilation") || strstr(log, "-rdc");
    return !log_blames_host_code(log);
}

static gantry_error *run_compiler(struct attempt *attempt, enum compiler compiler, bool relocatable)
{
    attempt->compiler = compiler;
    attempt->job.relocatable = relocatable;
    gantry_error *err = attempt_run(attempt);
    if (err || relocatable || !needs_relocation(attempt))
        return err;
    attempt->job.relocatable = true;
    return attempt_run(attempt);
}

static gantry_error *run_clang(struct attempt *attempt)
{
    attempt->compiler = COMPILER_CLANG;
    gantry_error *err = attempt_run(attempt);
    if (err || attempt->result.ptx)
        return err;
    const char *fix = clang_remedy(attempt->result.log);
    err = source_error(attempt->job.name, attempt->result.log, true);
    return fix ? error_with_fix(err, "%s", fix) : err;
}

static gantry_error *run_compilers(struct attempt *attempt)
{
    const struct toolkit *toolkit = attempt->toolkit;
    const char *name = attempt->job.name, *log = NULL;
    bool relocatable = attempt->job.relocatable;
    gantry_error *err;
    if (clang_is_needed(toolkit))
        return run_clang(attempt);
    if (toolkit->nvrtc) {
        if ((err = run_compiler(attempt, COMPILER_NVRTC, relocatable)) || attempt->result.ptx)
            return err;
        log = attempt->result.log;
    }
    /* nvcc includes more by itself, so whatever NVRTC refused may still be right. */
    if (toolkit->nvcc) {
        if ((err = run_compiler(attempt, COMPILER_NVCC, relocatable)) || attempt->result.ptx)
            return err;
        bool looked_at_source = strstr(attempt->result.log, "error");
        if (!log || looked_at_source || log_blames_host_code(log))
            log = attempt->result.log;
    }
    return source_error(name, log, toolkit->nvcc);
}

/* Gives the names that this source may have. */
static string_list add_keepers(struct attempt *attempt, const struct source_request *request,
                               const struct headers *headers)
{
    struct arena *arena = attempt->arena;
    string_list kept = {0};
    for (uint32_t i = 0; i < request->keep.count; i++) {
        const char *expression = expression_for(arena, request->keep.items[i], headers);
        if (!expression)
            continue;
        const char *code =
            arena_printf(arena, "__device__ auto *%s = &%s;", keeper(arena, headers, kept.count), expression);
        LIST_PUSH(arena, attempt->extras, (struct extra_line){code, NULL});
        LIST_PUSH(arena, kept, request->keep.items[i]);
    }
    return kept;
}

gantry_error *source_compile_for_lto(struct jitlink_input *out, struct arena *arena, struct arena *tools,
                                     const struct source_request *request, const struct headers *headers)
{
    struct attempt attempt = {.arena = arena, .tools = tools, .toolkit = request->toolkit, .job = request->job};
    attempt.job.lto = true;
    add_keepers(&attempt, request, headers);
    gantry_error *err = run_compilers(&attempt);
    *out = (struct jitlink_input){attempt.compiler == COMPILER_NVCC ? JITLINK_LTO_FATBIN : JITLINK_LTO_IR,
                                  request->job.name, attempt.result.ptx, attempt.result.lto_size};
    return err;
}

gantry_error *source_compile(struct source *out, struct arena *arena, struct arena *tools,
                             const struct source_request *request, const struct headers *headers)
{
    struct attempt attempt = {.arena = arena, .tools = tools, .toolkit = request->toolkit, .job = request->job};
    string_list kept = add_keepers(&attempt, request, headers), notes = {0};
    struct cache_key key = key_of(request, headers, &kept);
    if (request->use_cache && fetch(out, arena, key))
        return NULL;

    gantry_error *err = run_compilers(&attempt);
    if (err)
        return err;
    note_kept(&notes, &attempt, headers, &kept);
    if ((err = probe_source(&notes, &attempt, headers)))
        return err;
    *out = (struct source){attempt.result.ptx, strings_join(arena, &notes, "\n"), log_tidy(arena, attempt.result.log)};

    /* A header that changed while we compiled would leave new code under the old key. */
    struct headers now;
    headers_find(&now, arena, request->toolkit, &request->job);
    if (request->use_cache && (headers->complete || attempt.compiler != COMPILER_NVRTC) &&
        now.contents.low == headers->contents.low && now.contents.high == headers->contents.high)
        store(out, &attempt, key);
    return NULL;
}
