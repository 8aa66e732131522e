/* Calls without the GIL, and Ctrl-C during them.
 *
 * Python acts on a signal only when the main thread is back in the interpreter. So a handler in front of Python's wakes
 * a watcher. If the main thread's call has not ended by itself after a second, the watcher cancels the device, which
 * ends it. A cancel costs all that the device holds, so work that was about to finish is left to do so. Where a
 * cancel would not even stop the kernel, it takes a second Ctrl-C. */
#include "core.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

enum { GRACE_MICROSECONDS = 1000 * 1000 };

atomic_bool exiting;

static pthread_t main_thread;
static PyObject *get_handler, *default_handler; /* _signal.getsignal, and what raises KeyboardInterrupt */
static struct sigaction displaced;
static sem_t interrupts;

/* The main thread's present call. Calls are numbered, so that the watcher can tell one from the next. */
static _Atomic(struct device *) watched_device;
static atomic_uint watched_call, interrupted_call;

static void on_interrupt(int number)
{
    int saved = errno;
    displaced.sa_handler(number);
    if (watched_device) {
        interrupted_call = watched_call;
        sem_post(&interrupts);
    }
    errno = saved;
}

static void *watch(void *Py_UNUSED(nothing))
{
    for (unsigned spared = 0;;) {
        if (sem_wait(&interrupts))
            continue;
        unsigned call = interrupted_call;
        if (call == watched_call && call != spared)
            usleep(GRACE_MICROSECONDS);
        struct device *device = watched_device;
        if (!device || call != watched_call)
            continue;
        const gantry_device_info *info = gantry_device_get_info(device->pointer);
        if (info->can_cancel || call == spared) {
            device->failed = true;
            gantry_device_cancel(device->pointer);
        } else {
            dprintf(STDERR_FILENO, "gantry: %s cannot stop a kernel; interrupt again to give up on it\n", info->name);
        }
        spared = call;
    }
    return NULL;
}

static bool start_watcher(void)
{
    static bool started;
    if (started)
        return true;
    sigset_t all, old;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    started = !sem_init(&interrupts, 0, 0) && !pthread_create(&thread, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started;
}

/* signal.signal() removes our handler, so finding it in place also says that Python's is still the default one. Any
 * other handler, whether Python's or another library's, is the program's own business. */
static void arm(void)
{
    static void (*pythons)(int);
    struct sigaction current;
    if (sigaction(SIGINT, NULL, &current) || current.sa_handler == on_interrupt || current.sa_handler == SIG_DFL ||
        current.sa_handler == SIG_IGN || (current.sa_flags & SA_SIGINFO) ||
        (pythons && current.sa_handler != pythons) || !get_handler || PyErr_Occurred())
        return;
    /* It is C all through, so no signal's handler runs here, and no KeyboardInterrupt is lost. */
    PyObject *handler = PyObject_CallFunction(get_handler, "i", SIGINT);
    if (handler == default_handler && start_watcher()) {
        displaced = current;
        pythons = current.sa_handler;
        current.sa_handler = on_interrupt;
        sigaction(SIGINT, &current, NULL);
    }
    Py_XDECREF(handler);
    PyErr_Clear();
}

struct pause pause_begin(struct device *device, enum pause_kind kind)
{
    bool on_main = pthread_equal(pthread_self(), main_thread);
    struct pause pause = {.device = device, .watched = on_main && kind != COMPILES};
    if (on_main && device && kind != QUEUES)
        arm();
    if (device)
        device->calls++;
    if (pause.watched) {
        unsigned next = atomic_load_explicit(&watched_call, memory_order_relaxed) + 1;
        atomic_store_explicit(&watched_call, next, memory_order_relaxed);
        atomic_store_explicit(&watched_device, device, memory_order_release);
    }
    pause.thread = PyEval_SaveThread();
    return pause;
}

void pause_resume(struct pause pause)
{
    if (pause.watched)
        atomic_store_explicit(&watched_device, NULL, memory_order_release);
    PyEval_RestoreThread(pause.thread);
    if (pause.device)
        pause.device->calls--;
}

bool pause_end(struct pause pause, gantry_error *error)
{
    pause_resume(pause);
    if (!error)
        return !atomic_load_explicit(&output.waiting, memory_order_relaxed) || output_write();
    gantry_error_code code = gantry_error_get_code(error);
    if (pause.device && (code == GANTRY_ERROR_FAULT || code == GANTRY_ERROR_CANCELLED))
        pause.device->failed = true;
    if (PyErr_CheckSignals() == 0 && output_write())
        return raise_error(error);
    gantry_error_free(error);
    return false;
}

static PyObject *watch_interrupts(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned long thread;
    if (!PyArg_ParseTuple(args, "kOO", &thread, &get_handler, &default_handler))
        return NULL;
    main_thread = (pthread_t)thread;
    Py_INCREF(get_handler);
    Py_INCREF(default_handler);
    Py_RETURN_NONE;
}

static PyObject *stop_freeing(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    exiting = true;
    Py_RETURN_NONE;
}

PyMethodDef pause_functions[] = {
    {"watch_interrupts", watch_interrupts, METH_VARARGS, NULL},
    {"stop_freeing", stop_freeing, METH_NOARGS, NULL},
    {0},
};
