#include "cuda/session.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static gantry_error *make_folder(struct session *session)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || !compiler_word_is_plain(parent) || strlen(parent) > PATH_MAX / 2)
        parent = "/tmp";
    snprintf(session->folder, sizeof session->folder, "%s/gantry-XXXXXX", parent);
    if (mkdtemp(session->folder))
        return NULL;
    *session->folder = '\0';
    return error_with_fix(error_new(GANTRY_ERROR_IO, "cannot make a folder for %s in %s: %m", session->program, parent),
                          "set TMPDIR to a folder that you can write to");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    (void)remove(path);
    return 0;
}

gantry_error *session_open(struct session *session, struct arena *arena, const char *program,
                           const struct compile_job *job)
{
    *session = (struct session){.arena = arena, .program = program, .words.arena = arena};
    gantry_error *err = make_folder(session);
    if (err)
        return err;
    const char *slash = strrchr(job->name, '/');
    if (!(session->home = slash ? arena_strndup(arena, job->name, MAX((size_t)(slash - job->name), 1)) : ".") ||
        !(session->source = arena_printf(arena, "%s/gantry_source.cu", session->folder)) ||
        !(session->output = arena_printf(arena, "%s/gantry_source.ptx", session->folder)) ||
        !(session->depends = arena_printf(arena, "%s/gantry_source.d", session->folder)) ||
        !(session->log = arena_printf(arena, "%s/gantry_source.log", session->folder)) ||
        !LIST_PUSH(arena, session->aliases, (struct alias){session->source, job->name}))
        return error_no_memory();
    return NULL;
}

void session_close(struct session *session)
{
    if (*session->folder)
        nftw(session->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Ours, with the compiler's own temporary files sent to our folder. NULL when memory ran out. */
static const char **environment(struct session *session)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count]) /* clearenv() leaves it NULL */
        count++;
    const char **list = ARENA_NEW(session->arena, const char *, count + 2);
    if (!list || !(list[kept++] = arena_printf(session->arena, "TMPDIR=%s", session->folder)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0)
            list[kept++] = environ[i];
    return list;
}

static gantry_error *run(bool *compiled, struct session *session)
{
    const char **variables = environment(session), **words = session->words.list.items;
    if (!variables)
        return error_no_memory();
    int log = open(session->log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0)
        return error_new(GANTRY_ERROR_IO, "cannot write %s: %m", session->log);
    pid_t child;
    struct spawn compiler = {.argv = words, .environment = variables, .descriptors = (int[]){-1, log, log}, .count = 3};
    int failure = spawn_start(&child, &compiler);
    close(log);
    if ((errno = failure))
        return error_new(GANTRY_ERROR_DEVICE, "cannot run %s: %m", words[0]);
    /* Where the process ignores SIGCHLD there is no status to be had, and the output alone tells. */
    int status = spawn_wait(child);
    if (WIFSIGNALED(status))
        return error_new(GANTRY_ERROR_CANCELLED, "%s was stopped by signal %d", session->program, WTERMSIG(status));
    *compiled = status == 0 && access(session->output, F_OK) == 0;
    return NULL;
}

/* A copy of `text` in which our temporary paths are the user's again. */
static char *restore_paths(struct session *session, const char *text, bool quoted)
{
    struct text copy = {0};
    for (const char *found; (found = strstr(text, session->folder));) {
        text_append(&copy, text, (size_t)(found - text));
        struct alias alias = {session->folder, session->folder};
        for (uint32_t i = 0; i < session->aliases.count; i++)
            if (strncmp(found, session->aliases.items[i].seen, strlen(session->aliases.items[i].seen)) == 0)
                alias = session->aliases.items[i];
        for (const char *c = alias.meant; *c; c++)
            text_append(&copy, quoted && (*c == '"' || *c == '\\' || (signed char)*c < ' ') ? "_" : c, 1);
        text = found + strlen(alias.seen);
    }
    text_puts(&copy, text);
    char *result = copy.failed ? NULL : arena_strndup(session->arena, copy.data ? copy.data : "", copy.length);
    text_release(&copy);
    return result;
}

static gantry_error *read_output(char **out, struct session *session, const char *path, bool quoted)
{
    char *text;
    size_t size;
    gantry_error *err = file_read(&text, &size, path);
    if (err)
        return err;
    *out = restore_paths(session, text, quoted);
    mem_free(text);
    return *out ? NULL : error_no_memory();
}

static gantry_error *read_binary(struct compile_result *out, struct session *session)
{
    char *bytes;
    gantry_error *err = file_read(&bytes, &out->lto_size, session->output);
    if (err)
        return err;
    out->ptx = arena_strndup(session->arena, bytes, out->lto_size);
    mem_free(bytes);
    return out->ptx ? NULL : error_no_memory();
}

/* Takes the next word of a rule for make, undoing its escapes in place. NULL at the end. */
static char *next_path(char **rule)
{
    char *c = *rule;
    while (*c == ' ' || *c == '\t' || *c == '\n' || (c[0] == '\\' && c[1] == '\n'))
        c++;
    char *path = *c ? c : NULL, *end = c;
    for (; *c && *c != ' ' && *c != '\n'; c++) {
        c += (c[0] == '\\' && (c[1] == ' ' || c[1] == '#')) || (c[0] == '$' && c[1] == '$');
        *end++ = *c;
    }
    *rule = *c ? c + 1 : c;
    *end = '\0';
    return path;
}

/* Leaves out the rule's target, and our copy of the source. */
static gantry_error *read_depends(struct compile_result *out, struct session *session)
{
    char *text;
    size_t size;
    gantry_error *err = file_read(&text, &size, session->depends);
    if (err)
        return err;
    char *rule = strchrnul(text, ':');
    rule += *rule == ':';
    for (char *path; !err && (path = next_path(&rule));) {
        if (strcmp(path, session->source) == 0)
            continue;
        const char *meant = restore_paths(session, path, false);
        if (!meant || !LIST_PUSH(session->arena, out->files, meant))
            err = error_no_memory();
    }
    mem_free(text);
    return err;
}

gantry_error *session_run(struct compile_result *out, struct session *session)
{
    if (session->words.failed || !LIST_PUSH(session->arena, session->words.list, NULL))
        return error_no_memory();
    bool compiled = false;
    char *log = NULL;
    gantry_error *err;
    *out = (struct compile_result){0};
    if (!(err = run(&compiled, session)) && !(err = read_output(&log, session, session->log, false)) && compiled &&
        !(err = session->binary ? read_binary(out, session) : read_output(&out->ptx, session, session->output, true)))
        err = read_depends(out, session);
    out->log = log;
    return err;
}
