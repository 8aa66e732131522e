/* An access to an unallocated part of the arena arrives as a signal, and becomes a fault. Every other signal goes to
 * whoever handled it before, since the driver is a guest in this process. */
#include "cpu/exec/team.h"
#include "simd/lanes/access.h"

#include <pthread.h>
#include <signal.h>

static const int caught[] = {SIGSEGV, SIGBUS};
enum { LAYERS = 4 };
static struct sigaction earlier[ARRAY_LEN(caught)][LAYERS];

static _Thread_local struct team *running;
static _Thread_local sigjmp_buf *copying;

void fault_watch(struct team *team)
{
    running = team;
}

bool fault_guarded_copy(struct exec_thread *thread, void *to, const void *from, uint64_t address, size_t size)
{
    sigjmp_buf escape;
    volatile bool done = false;
    if (!sigsetjmp(escape, false)) {
        copying = &escape;
        done = to ? access_read(thread->warp, thread->lane, SIMD_GENERIC, to, address, size)
                  : access_write(thread->warp, thread->lane, SIMD_GENERIC, address, from, size);
    }
    copying = NULL;
    return done;
}

static void pass_on(int number, siginfo_t *info, void *context, const struct sigaction *action)
{
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        /* A faulting instruction runs again and meets the old disposition; a signal that was sent is sent again. */
        if (action->sa_handler == SIG_DFL || info->si_code > 0)
            sigaction(number, action, NULL);
        if (action->sa_handler == SIG_DFL && info->si_code <= 0)
            raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static void on_signal(int number, siginfo_t *info, void *context, const struct sigaction *displaced)
{
    /* The address comes first: in a thread that is not ours, reading a thread-local variable may allocate. */
    uint64_t address = (uintptr_t)info->si_addr;
    if (info->si_code <= 0 || address - device_space.start >= device_space.size + SIMD_ARENA_GUARD || !running) {
        pass_on(number, info, context, displaced);
        return;
    }
    /* The handler never returns. What it interrupted is generated code or a helper, which hold no locks. */
    pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
    if (copying)
        siglongjmp(*copying, 1);
    team_fail_at(running, address);
}

/* One handler for each time that ours is put in front, so that each knows whom it displaced. Whoever came between two
 * of them may pass a signal on to the older one, and no signal goes round in a circle. */
#define HANDLER(layer)                                                        \
    static void on_signal_##layer(int number, siginfo_t *info, void *context) \
    {                                                                         \
        on_signal(number, info, context, &earlier[number != SIGSEGV][layer]); \
    }
HANDLER(0)
HANDLER(1)
HANDLER(2)
HANDLER(3)
static void (*const handlers[LAYERS])(int, siginfo_t *, void *) = {on_signal_0, on_signal_1, on_signal_2, on_signal_3};

static bool is_in_front(int number, struct sigaction *current)
{
    sigaction(number, NULL, current);
    for (unsigned layer = 0; layer < LAYERS; layer++) {
        if (current->sa_sigaction == handlers[layer])
            return true;
    }
    return false;
}

static void get_in_front(size_t which)
{
    static unsigned used[ARRAY_LEN(caught)];
    struct sigaction current;
    unsigned layer = 0;
    if (is_in_front(caught[which], &current))
        return;
    while (layer < used[which] && earlier[which][layer].sa_sigaction != current.sa_sigaction)
        layer++;
    if (layer == LAYERS)
        return;
    used[which] = MAX(used[which], layer + 1);
    earlier[which][layer] = current;
    struct sigaction ours = {
        .sa_sigaction = handlers[layer], .sa_mask = current.sa_mask, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaction(caught[which], &ours, NULL);
}

void fault_install_handlers(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction current;
    if (is_in_front(SIGSEGV, &current))
        return;
    pthread_mutex_lock(&lock);
    for (size_t which = 0; which < ARRAY_LEN(caught); which++)
        get_in_front(which);
    pthread_mutex_unlock(&lock);
}
