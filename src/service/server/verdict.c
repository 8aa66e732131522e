/* Words for how a call or a worker ended. */
#include "service/server/pool.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TIME_FOR_STACK 3.0

static void name_signal(struct failure *out, int number)
{
    const char *name = sigabbrev_np(number), *meaning = sigdescr_np(number);
    if (name && meaning)
        text_printf(&out->text, "SIG%s (%s)", name, meaning);
    else
        text_printf(&out->text, "signal %d", number);
}

bool verdict_from_reply(struct failure *out, struct job *job, const struct worker_reply *reply, size_t size)
{
    static const enum cause causes[REPLY_KIND_COUNT] = {[REPLY_REFUSED] = CAUSE_BAD_REQUEST,
                                                        [REPLY_CUDA] = CAUSE_CUDA,
                                                        [REPLY_CHECK] = CAUSE_CHECK,
                                                        [REPLY_FAILED] = CAUSE_FAILED};
    size_t head = offsetof(struct worker_reply, text);
    if (size < head || reply->ticket != job->message->ticket || reply->kind >= REPLY_KIND_COUNT)
        return false;
    job->result_length = reply->result_length;
    if (reply->kind != REPLY_DONE)
        FAIL(out, causes[reply->kind], "%.*s", (int)(size - head), reply->text);
    return true;
}

void verdict_from_status(struct failure *out, const siginfo_t *how)
{
    int number = how->si_status;
    if (how->si_code == CLD_EXITED) {
        FAIL(out, CAUSE_EXIT, "the worker exited with status %d", number);
        return;
    }
    bool is_crash = how->si_code == CLD_DUMPED || number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                    number == SIGFPE || number == SIGABRT;
    FAIL(out, is_crash ? CAUSE_SIGNAL : CAUSE_KILLED, is_crash ? "crashed with " : "the worker was killed by ");
    name_signal(out, number);
}

void verdict_add_stack(struct failure *verdict, const struct worker_report *report, pid_t pid)
{
    char words[FRAME_LIMIT + 1][24];
    const char *argv[FRAME_LIMIT + 3] = {"gantry-stack", words[0]};
    uint32_t count = report ? MIN(report->frame_count, FRAME_LIMIT) : 0;
    snprintf(words[0], sizeof *words, "%d", pid);
    for (uint32_t i = 0; i < count; i++) {
        snprintf(words[i + 1], sizeof *words, "%" PRIx64, report->frames[i]);
        argv[i + 2] = words[i + 1];
    }
    struct text stack = {0};
    siginfo_t how;
    error_free(child_capture(&stack, &how, argv, (const char *const *)environ, TIME_FOR_STACK));
    if (stack.length)
        text_printf(&verdict->text, "\n%.*s", (int)stack.length - 1, stack.data);
    for (uint32_t i = 0; !stack.length && i < count; i++)
        text_printf(&verdict->text, "\n  #%u 0x%s", i, words[i + 1]);
    text_release(&stack);
}

static void explain_overrun(struct failure *out, const struct worker_report *report,
                            const struct interface_function *function)
{
    bool is_known = function && (uint32_t)report->number < function->parameter_count;
    const char *act = report->flags & REPORT_WROTE ? "wrote" : report->flags & REPORT_READ ? "read" : "reached";
    FAIL(out, CAUSE_OVERRUN, "%s %s of %s", act, report->flags & REPORT_BEFORE ? "before the start" : "past the end",
         is_known ? function->parameters[report->number].name : "an array");
}

void verdict_from_report(struct failure *out, struct worker_report *report, pid_t pid,
                         const struct interface_function *function)
{
    report->text[sizeof report->text - 1] = '\0';
    switch (report->kind) {
    case REPORT_SIGNAL:
    case REPORT_STACK:
        FAIL(out, CAUSE_SIGNAL, "crashed with ");
        name_signal(out, report->number);
        if (report->flags & REPORT_HAS_ADDRESS)
            text_printf(&out->text, " at address 0x%" PRIx64, report->address);
        break;
    case REPORT_OVERRUN:
        explain_overrun(out, report, function);
        break;
    case REPORT_EXCEPTION:
        FAIL(out, CAUSE_EXCEPTION, "threw %s", report->text);
        break;
    case REPORT_EXIT:
        FAIL(out, CAUSE_EXIT, "called exit(%d)", report->number);
        break;
    case REPORT_CUDA:
        FAIL(out, CAUSE_CUDA, "a kernel failed with %s", report->text);
        break;
    default:
        FAIL(out, CAUSE_FAILED, "the library wrote to the worker's own descriptors");
        return;
    }
    if (report->frame_count)
        verdict_add_stack(out, report, pid);
}
