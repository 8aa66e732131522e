#include "simd/llvm/contain.h"

#include "base/thread.h"
#include "simd/llvm/target.h"

#include <llvm-c/ErrorHandling.h>
#include <sys/mman.h>

/* Bytes. Those for each part of a kernel are at least twice the most that LLVM 19 was seen to take. */
enum {
    FIXED_HEAP = 16 << 20,
    FOR_SCALAR = 4 << 10,
    FOR_VECTOR = 32 << 10,  /* of 32-bit lanes */
    FOR_ACCESS = 128 << 10, /* for each element */
    FOR_BLOCK = 32 << 10,
    FOR_WAITING = 2 << 10,
    FOR_LIVE_SPAN = 256,
    FIXED_STACK = 4 << 20,
    STACK_FOR_VALUE = 1 << 10,
    /* glibc takes a thread's heap in pieces of 64 MiB, and reserves twice that to align one. */
    SPARE_ADDRESSES = 128 << 20
};

/* How many vector operations one counts for, where the processor has no instruction for it. */
enum { EXPANSION = 24 };

struct appetite {
    uint64_t heap, stack;
};

struct call {
    gantry_error *(*work)(void *argument);
    void *argument;
    gantry_error *error;
    jmp_buf escape;
};

static atomic_uint_least64_t promised, compiling; /* bytes, and threads */
static _Thread_local struct call *current;

static bool expands(const struct ir_value *value)
{
    switch (value->op) {
    case IR_UMULHI:
    case IR_SMULHI:
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM:
    case IR_POPC:
    case IR_CLZ:
    case IR_BREV:
    case IR_STOF:
    case IR_UTOF:
    case IR_FTOS:
    case IR_FTOU:
        return true;
    default:
        return !llvm_target()->modern;
    }
}

static uint64_t heap_for(const struct ir_value *value)
{
    if (value->op == IR_LOAD || value->op == IR_STORE)
        return (uint64_t)FOR_ACCESS * value->access->count;
    if (value->op == IR_HELPER || value->op == IR_CALL)
        return (uint64_t)FOR_VECTOR * (1 + value->arg_count);
    if (value->shape.kind != IR_VARYING)
        return value->shape.per_row ? FOR_SCALAR * IR_MAX_ROWS : FOR_SCALAR;
    bool wide = value->bits == 64 || (value->arg_count && value->args[0]->bits == 64);
    return (uint64_t)FOR_VECTOR * (expands(value) ? EXPANSION : 1) << wide;
}

static struct appetite appetite_of(const struct llvm_input *input)
{
    struct appetite appetite = {FIXED_HEAP, FIXED_STACK};
    for (uint32_t i = 0; i < input->func_count; i++) {
        appetite.heap += FOR_LIVE_SPAN * input->funcs[i]->live_spans;
        ir_foreach_block(block, input->funcs[i]) {
            appetite.heap += FOR_BLOCK + (uint64_t)FOR_WAITING * block->waiting.count;
            ir_foreach(value, block) {
                appetite.heap += heap_for(value);
                appetite.stack += STACK_FOR_VALUE;
            }
        }
    }
    return appetite;
}

/* Limits on data count only what can be written. No page is touched. */
static bool can_map(uint64_t bytes, int protection)
{
    void *start = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED && munmap(start, bytes) == 0;
}

bool contain_has_room(uint64_t bytes)
{
    return can_map(bytes + promised, PROT_READ | PROT_WRITE);
}

static void on_fatal_error(const char *reason)
{
    if (!current) {
        fprintf(stderr, "gantry: LLVM cannot go on: %s\n", reason);
        return;
    }
    gantry_error *err = error_new(GANTRY_ERROR_INTERNAL, "LLVM failed to compile for the processor '%s': %s",
                                  llvm_target()->processor, reason);
    current->error = llvm_target()->chosen ? error_with_fix(err, "correct GANTRY_CPU_TARGET, or unset it") : err;
    longjmp(current->escape, 1);
}

static void install_handler(void)
{
    LLVMInstallFatalErrorHandler(on_fatal_error);
}

static void *run(void *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    current = call;
    if (!setjmp(current->escape))
        current->error = current->work(current->argument);
    return NULL;
}

static gantry_error *no_room(const struct plan *plan, uint64_t bytes)
{
    gantry_error *err = error_new(GANTRY_ERROR_MEMORY, "out of memory: compiling kernel %s may take %llu MiB",
                                  plan->funcs.items[0]->ptx->name, (unsigned long long)(bytes >> 20) + 1);
    return error_with_fix(err, "raise the limit on memory (ulimit -v or -d)");
}

gantry_error *contain_compile(const struct llvm_input *input, gantry_error *(*work)(void *argument), void *argument)
{
    struct appetite appetite = appetite_of(input);
    uint64_t bytes = appetite.heap + appetite.stack;
    struct call call = {.work = work, .argument = argument};
    pthread_t thread;
    uint64_t all = promised += bytes, spare = ++compiling * SPARE_ADDRESSES;
    if (!can_map(all, PROT_READ | PROT_WRITE) || !can_map(all + spare, PROT_NONE))
        call.error = no_room(input->plan, bytes + SPARE_ADDRESSES);
    else if (!thread_start(&thread, run, &call, appetite.stack))
        call.error = error_new(GANTRY_ERROR_MEMORY, "cannot start a thread to compile a kernel");
    else
        pthread_join(thread, NULL);
    promised -= bytes;
    compiling--;
    return call.error;
}
