/* Loads objects with ORC. Generated code calls out through struct simd_calls, so the only symbols that it can need are
 * those to which LLVM turns for instructions that the processor lacks. */
#include "base/alloc.h"
#include "simd/lanes/minifloat.h"
#include "simd/llvm/announce.h"
#include "simd/llvm/contain.h"
#include "simd/llvm/target.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

struct llvm_code {
    LLVMOrcResourceTrackerRef tracker;
    struct announcement *announcement;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LLVMOrcLLJITRef jit;
static gantry_error *reported; /* during the current load */

/* A half travels in the low bits of a floating-point register. */
union half_register {
    float carrier;
    uint32_t bits;
};

static float widen_half(float half)
{
    return (float)minifloat_decode(MINIFLOAT_F16, (union half_register){half}.bits);
}

static float narrow_double(double value)
{
    return (union half_register){.bits = minifloat_encode(MINIFLOAT_F16, value, MINIFLOAT_RN)}.carrier;
}

static float narrow_float(float value)
{
    return narrow_double(value);
}

static gantry_error *define_library(void)
{
#define NAMED(name, function) {name, (uintptr_t)(function)}
#define LIBM(function) NAMED(#function, function), NAMED(#function "f", function##f)
    const struct {
        const char *name;
        uintptr_t address;
    } library[] = {LIBM(fma),
                   LIBM(floor),
                   LIBM(ceil),
                   LIBM(trunc),
                   LIBM(rint),
                   NAMED("memcpy", memcpy),
                   NAMED("memset", memset),
                   NAMED("__extendhfsf2", widen_half),
                   NAMED("__truncsfhf2", narrow_float),
                   NAMED("__truncdfhf2", narrow_double)};
    LLVMOrcCSymbolMapPair symbols[ARRAY_LEN(library)];
    for (size_t i = 0; i < ARRAY_LEN(library); i++) {
        symbols[i].Name = LLVMOrcLLJITMangleAndIntern(jit, library[i].name);
        symbols[i].Sym = (LLVMJITEvaluatedSymbol){library[i].address, {LLVMJITSymbolGenericFlagsCallable, 0}};
    }
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(symbols, ARRAY_LEN(symbols));
    return llvm_error(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), unit), "define its library");
}

/* ORC says here why a look-up fails. Left alone, it would print that. */
static void on_error(void *unused, LLVMErrorRef failure)
{
    (void)unused;
    error_free(reported);
    reported = llvm_error(failure, "load a kernel");
    if (strstr(reported->message, strerror(ENOMEM))) {
        error_free(reported);
        reported = error_no_memory();
    }
}

static gantry_error *start(void)
{
    if (jit)
        return NULL;
    llvm_target();
    gantry_error *err = llvm_error(LLVMOrcCreateLLJIT(&jit, NULL), "start");
    if (err)
        return err;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), on_error, NULL);
    return define_library();
}

static void release(LLVMOrcResourceTrackerRef tracker)
{
    error_free(llvm_error(LLVMOrcResourceTrackerRemove(tracker), "unload a kernel"));
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit)));
}

gantry_error *llvm_load(struct llvm_code **out, simd_entry **entry, const void *object, size_t size, const char *symbol,
                        const char *name)
{
    enum { FIXED_ROOM = 4 << 20, ROOM_PER_BYTE = 8 };
    struct llvm_code *code = contain_has_room(FIXED_ROOM + ROOM_PER_BYTE * size) ? mem_alloc(1, sizeof *code) : NULL;
    if (!code)
        return error_no_memory();
    pthread_mutex_lock(&lock);
    gantry_error *err = start();
    if (!err) {
        LLVMOrcResourceTrackerRef tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
        LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object, size, symbol);
        LLVMOrcExecutorAddress address = 0;
        if ((err = llvm_error(LLVMOrcLLJITAddObjectFileWithRT(jit, tracker, buffer), "load a kernel")) ||
            (err = llvm_error(LLVMOrcLLJITLookup(jit, &address, symbol), "link a kernel"))) {
            release(tracker);
            error_free(reported ? err : NULL);
            err = reported ? reported : err;
            reported = NULL;
        } else {
            *code = (struct llvm_code){tracker, announce_code(object, size, symbol, address, name)};
            *out = code;
            *entry = (simd_entry *)(uintptr_t)address;
        }
    }
    pthread_mutex_unlock(&lock);
    if (err)
        mem_free(code);
    return err;
}

void llvm_unload(struct llvm_code *code)
{
    pthread_mutex_lock(&lock);
    announce_unload(code->announcement);
    release(code->tracker);
    pthread_mutex_unlock(&lock);
    mem_free(code);
}
