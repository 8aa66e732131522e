#include "cpu/modules/jit_options.h"

#include "cpu/core/thread.h"

#include <stdio.h>
#include <string.h>

static void read_log_size(struct jit_log *log, void **value)
{
    log->capacity = (unsigned)(uintptr_t)*value;
    log->length = value;
}

CUresult jit_options_read(struct jit_options *jit, unsigned count, const CUjit_option *options, void **values)
{
    *jit = (struct jit_options){.start = clock_nanoseconds()};
    if (count && (!options || !values))
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if ((unsigned)options[i] >= CU_JIT_NUM_OPTIONS)
            return REFUSE(CUDA_ERROR_INVALID_VALUE, "%d is no JIT option", options[i]);
        if (options[i] == CU_JIT_GLOBAL_SYMBOL_COUNT && values[i])
            return REFUSE(CUDA_ERROR_NOT_SUPPORTED, "the CPU device binds no symbols to the host's addresses");
        if (options[i] == CU_JIT_INFO_LOG_BUFFER)
            jit->info.text = values[i];
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            jit->errors.text = values[i];
        else if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES)
            read_log_size(&jit->info, &values[i]);
        else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            read_log_size(&jit->errors, &values[i]);
        else if (options[i] == CU_JIT_WALL_TIME)
            jit->wall_time = &values[i];
    }
    return CUDA_SUCCESS;
}

static void write_log(const struct jit_log *log, const char *text)
{
    if (!log->text || !log->capacity)
        return;
    snprintf(log->text, log->capacity, "%s", text);
    *log->length = (void *)MIN(strlen(text), log->capacity);
}

CUresult jit_options_finish(const struct jit_options *jit, CUresult status)
{
    const struct thread *thread = this_thread();
    write_log(&jit->info, "");
    write_log(&jit->errors, status && thread->explained ? thread->last_error->text : "");
    float milliseconds = (float)(clock_nanoseconds() - jit->start) / 1e6F;
    if (jit->wall_time)
        memcpy(jit->wall_time, &milliseconds, sizeof milliseconds);
    return status;
}
