/* Where kernels' printf goes. NVIDIA's driver writes it to stdout as soon as the kernel ends, also between our calls,
 * and offers no other way. So from such a launch to the kernel's end, descriptor 1 is a file in memory. */
#include "runtime/device/device.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    unsigned launches; /* in progress; the first diverts, and the last restores */
    int file, saved;
    off_t delivered;
} diversion = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool start_diversion(void)
{
    (void)fflush(stdout);
    diversion.delivered = 0;
    diversion.saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (diversion.saved < 0)
        return false;
    diversion.file = memfd_create("gantry-printf", MFD_CLOEXEC);
    if (diversion.file >= 0 && dup2(diversion.file, STDOUT_FILENO) >= 0)
        return true;
    if (diversion.file >= 0)
        close(diversion.file);
    close(diversion.saved);
    return false;
}

bool printer_divert(void)
{
    pthread_mutex_lock(&diversion.lock);
    bool diverted = diversion.launches || start_diversion();
    diversion.launches += diverted;
    pthread_mutex_unlock(&diversion.lock);
    return diverted;
}

static void deliver(gantry_device *device)
{
    char chunk[4096];
    (void)fflush(stdout);
    /* Before the printer runs, since it may well write to stdout itself. */
    dup2(diversion.saved, STDOUT_FILENO);
    for (ssize_t got; (got = pread(diversion.file, chunk, sizeof chunk, diversion.delivered)) > 0;
         diversion.delivered += got)
        if (device->print)
            device->print(device->print_user, chunk, (size_t)got);
        else
            (void)fwrite(chunk, 1, (size_t)got, stdout);
    (void)fflush(stdout);
}

void printer_restore(gantry_device *device)
{
    pthread_mutex_lock(&diversion.lock);
    pthread_mutex_lock(&device->lock);
    if (--diversion.launches) {
        /* Another launch's kernel may end meanwhile. The driver writes through stdio, so this lock holds it back. */
        flockfile(stdout);
        deliver(device);
        dup2(diversion.file, STDOUT_FILENO);
        funlockfile(stdout);
    } else {
        deliver(device);
        close(diversion.file);
        close(diversion.saved);
    }
    pthread_mutex_unlock(&device->lock);
    pthread_mutex_unlock(&diversion.lock);
}

void printer_install(gantry_device *device)
{
    if (!device->driver->extension)
        device->diverts = device->print != NULL;
    else if (device->context)
        device->driver->extension->set_printer(device->context, device->print, device->print_user);
}

gantry_error *gantry_device_set_printer(gantry_device *device, gantry_print_fn *print, void *user)
{
    if (!device)
        return api_missing(__func__, "the device");
    if (device_was_forked())
        return fork_refusal();
    pthread_mutex_lock(&device->lock);
    device->print = print;
    device->print_user = user;
    printer_install(device);
    pthread_mutex_unlock(&device->lock);
    return NULL;
}
