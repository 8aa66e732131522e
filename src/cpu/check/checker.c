/* Where findings go: to whoever takes them, or else to stderr, to $GANTRY_CHECK_REPORT and into the exit status. */
#include "cpu/check/checker.h"

#include "base/alloc.h"
#include "cpu/check/caller.h"
#include "cpu/check/regions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FAILURE_STATUS = 7 }; /* as the command has it */

struct checker {
    struct ring link;
    atomic_bool keeps, has_findings;
    struct findings findings;
    uint32_t printed; /* how many of them */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all checkers */
static struct ring checkers;
static unsigned printed_total;
static pid_t process;
static int exit_status = -1;

static void note_exit(int status, void *unused)
{
    (void)unused;
    exit_status = status;
}

struct checker *checker_new(void)
{
    struct checker *checker = mem_alloc(1, sizeof *checker);
    if (!checker)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!process)
        on_exit(note_exit, NULL);
    process = getpid();
    ring_append(&checkers, &checker->link);
    pthread_mutex_unlock(&lock);
    return checker;
}

void checker_keep_findings(struct checker *checker)
{
    checker->keeps = true;
}

bool checker_keeps_findings(const struct checker *checker)
{
    return checker->keeps;
}

/* In one write, since processes share the file. */
static void append_to_report(const struct finding *finding)
{
    const char *path = getenv("GANTRY_CHECK_REPORT");
    if (!path || !*path)
        return;
    struct text json = {0};
    finding_write_json(&json, finding);
    text_puts(&json, "\n");
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || json.failed || write(file, json.data, json.length) != (ssize_t)json.length)
        fprintf(stderr, "gantry: cannot add to the report %s: %m\n", path);
    if (file >= 0)
        close(file);
    text_release(&json);
}

static void print_new(struct checker *checker)
{
    for (; checker->printed < checker->findings.list.count; checker->printed++, printed_total++) {
        const struct finding *finding = &checker->findings.list.items[checker->printed];
        struct text text = {0};
        finding_write_text(&text, finding);
        fprintf(stderr, "%s%s\n",
                finding->first.place.file ? "" : "gantry: ", text.failed ? "out of memory for a finding" : text.data);
        text_release(&text);
        append_to_report(finding);
    }
}

void checker_add(struct checker *checker, const struct findings *findings)
{
    pthread_mutex_lock(&lock);
    /* Undefined values come last: they often follow from a race. */
    for (int undefined = 0; undefined < 2; undefined++) {
        for (uint32_t i = 0; i < findings->list.count; i++) {
            if ((findings->list.items[i].kind == FINDING_UNINITIALISED) == undefined)
                findings_add(&checker->findings, &findings->list.items[i]);
        }
    }
    checker->findings.dropped += findings->dropped;
    checker->has_findings = checker->findings.list.count || checker->findings.dropped;
    if (!checker->keeps)
        print_new(checker);
    pthread_mutex_unlock(&lock);
}

gantry_error *checker_take_findings(struct checker *checker)
{
    if (!checker->has_findings)
        return NULL;
    pthread_mutex_lock(&lock);
    gantry_error *error = checker->findings.list.count ? findings_as_error(&checker->findings) : error_no_memory();
    findings_release(&checker->findings);
    checker->printed = 0;
    checker->has_findings = false;
    pthread_mutex_unlock(&lock);
    return error;
}

static void add_leak(void *findings, const struct region *region)
{
    const struct maker *maker = region->maker;
    struct finding finding = {.kind = FINDING_LEAK, .space = "global", .count = 1};
    struct text text = {0};
    if (maker) {
        finding.kernel = maker->kernel;
        finding.first.place = (struct place){maker->file, maker->line, 0};
        memcpy(finding.first.block, maker->block, sizeof maker->block);
        memcpy(finding.first.thread, maker->thread, sizeof maker->thread);
        finding.fix = "free them, in this kernel or a later one";
        text_printf(&text, "thread (%u, %u, %u) of block (%u, %u, %u) allocates %" PRIu64 " bytes that are never freed",
                    maker->thread[0], maker->thread[1], maker->thread[2], maker->block[0], maker->block[1],
                    maker->block[2], region->range.size);
    } else {
        finding.fix = "free them (addr2line finds the line), or set GANTRY_CHECK_LEAKS=0";
        text_printf(&text, "%" PRIu64 " bytes are never freed; the program allocated them", region->range.size);
        caller_describe(&text, region->caller);
    }
    finding.message = text.failed ? "memory is never freed" : text.data;
    findings_add(findings, &finding);
    text_release(&text);
}

static bool wants_leaks(void)
{
    const char *setting = getenv("GANTRY_CHECK_LEAKS");
    return !setting || strcmp(setting, "0") != 0;
}

/* Whoever takes findings has buffers of its own, which a language's runtime need not free before it exits. */
void checker_find_leaks(struct checker *checker)
{
    struct findings leaks = {0};
    regions_disown(checker, checker->keeps, wants_leaks() ? add_leak : NULL, &leaks);
    checker_add(checker, &leaks);
    findings_release(&leaks);
}

/* Needs the lock. */
static void finish(struct checker *checker)
{
    regions_disown(checker, false, !checker->keeps && wants_leaks() ? add_leak : NULL, &checker->findings);
    print_new(checker);
    if (checker->findings.dropped)
        fputs("gantry: there are more findings than these\n", stderr);
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    pthread_mutex_lock(&lock);
    finish(checker);
    ring_remove(&checker->link);
    pthread_mutex_unlock(&lock);
    findings_release(&checker->findings);
    mem_free(checker);
}

/* A library's destructor runs after the program's own, which may still free memory. */
__attribute__((destructor)) static void finish_process(void)
{
    if (process != getpid())
        return;
    pthread_mutex_lock(&lock);
    ring_foreach(link, &checkers)
        finish(CONTAINER_OF(link, struct checker, link));
    pthread_mutex_unlock(&lock);
    if (printed_total && exit_status == 0) {
        fflush(NULL);
        _exit(FAILURE_STATUS);
    }
}
