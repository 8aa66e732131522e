/* What the supervisor and a worker say to each other. Both are of one build. The supervisor trusts nothing that a
 * worker writes, since the library can overwrite all of its memory.
 *
 * A call's arguments lie in a slot, a file in memory that both map:
 *
 *     | head, values | guard | canary, array, canary | guard | canary, array, canary | guard |
 *
 * An array ends as near to its guard as its alignment allows. The worker can reach only the head and the arrays' pages,
 * so what earlier calls left elsewhere in the slot stays out of sight. */
#pragma once

#include "service/interface/interface.h"

#include <signal.h>
#include <stdatomic.h>

enum worker_descriptor {
    WORKER_CALLS = 3, /* a worker_call in, a worker_reply out */
    WORKER_REPORTS,   /* worker_reports out */
    WORKER_NOTE,      /* a file: the library's description in; the kernels' description, or the refusal, out */
    WORKER_LIFELINE,  /* a pipe that ends when the supervisor does */
    WORKER_LIBRARY,   /* the library as it was when the service started */
    WORKER_DESCRIPTOR_END,
};

/* Asks for a REPORT_STACK. */
#define STACK_SIGNAL (SIGRTMAX - 3)

enum {
    SLOT_GUARD = 64 << 10, /* a multiple of every page size */
    SLOT_ALIGNMENT = 64,
    SLOT_PLACES = 1024, /* how many slots a worker keeps mapped */
    SLOT_WAITING = 0x57414954,
    RESULT_STRING_LIMIT = 1 << 20,
    SPAN_LIMIT = INTERFACE_MAX_PARAMETERS + 1,
    MESSAGE_LIMIT = 16 << 10,
    FRAME_LIMIT = 48,
};

struct slot_head {
    _Atomic uint32_t state; /* SLOT_WAITING until the function is entered */
};

enum span_flag {
    SPAN_GUARDED = 1, /* has pages of its own; any other span lies in the head */
    SPAN_ZEROED = 2,  /* the worker clears it */
    SPAN_NULL = 4,    /* a string that is NULL */
};

struct span {
    uint64_t offset, size, flags;
};

/* It comes with the slot's descriptor when the worker does not have that slot at `place`. */
struct worker_call {
    uint64_t ticket; /* which the reply must return: any other message is of the library's making */
    uint32_t function, place;
    uint64_t slot_size, head_size;
    uint32_t grid[3], block[3]; /* of a kernel */
    uint64_t shared_bytes;
    uint64_t span_count; /* the parameters, and then the result; only so many are sent */
    struct span spans[SPAN_LIMIT];
};

/* After any of these the worker can take another call. */
enum reply_kind { REPLY_DONE, REPLY_REFUSED, REPLY_CUDA, REPLY_CHECK, REPLY_FAILED, REPLY_KIND_COUNT };

struct worker_reply {
    uint64_t ticket, kind;
    int64_t result_length;    /* of a returned string; -1 for NULL */
    char text[MESSAGE_LIMIT]; /* only its length is sent */
};

/* After any but the first, the worker waits to be killed, so that its mappings can still be read. */
enum report_kind {
    REPORT_READY,
    REPORT_REFUSAL,   /* it cannot start */
    REPORT_SIGNAL,    /* `number` is the signal */
    REPORT_OVERRUN,   /* `number` is the span */
    REPORT_EXCEPTION, /* `text` has its type and its message */
    REPORT_EXIT,      /* `number` is the status */
    REPORT_CUDA,      /* `text` has the error's name */
    REPORT_STACK,
};

enum report_flag { REPORT_HAS_ADDRESS = 1, REPORT_BEFORE = 2, REPORT_WROTE = 4, REPORT_READ = 8 };

struct worker_report {
    uint32_t kind, flags;
    int32_t number;
    uint32_t frame_count;
    uint64_t address;
    uint64_t frames[FRAME_LIMIT]; /* innermost first; each lies within the instruction that was running */
    char text[MESSAGE_LIMIT];
};
