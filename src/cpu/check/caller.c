#include "cpu/check/caller.h"

#include "cpu/core/loaded.h"

#include <inttypes.h>
#include <string.h>
#include <unwind.h>

struct walk {
    struct loaded_file driver;
    uintptr_t caller;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
    struct walk *walk = data;
    struct loaded_file file;
    uintptr_t address = _Unwind_GetIP(frame);
    if (!loaded_file_at(&file, address) || file.base == walk->driver.base || strstr(file.path, "libcudart"))
        return _URC_NO_REASON;
    walk->caller = address;
    return _URC_NORMAL_STOP;
}

/* Not backtrace(), whose first call is a dlopen(): see loaded_file_at(). */
uintptr_t caller_find(void)
{
    struct walk walk = {0};
    if (loaded_file_at(&walk.driver, (uintptr_t)visit_frame))
        _Unwind_Backtrace(visit_frame, &walk);
    return walk.caller;
}

void caller_describe(struct text *text, uintptr_t caller)
{
    struct loaded_file file;
    /* The byte before a return address belongs to the call. */
    if (loaded_file_at(&file, caller))
        text_printf(text, " at %#" PRIxPTR " in %s", caller - 1 - file.base, file.path);
}
