#include "simd/llvm/target.h"

#include "simd/llvm/contain.h"

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct llvm_target target;

/* The first processors with AVX2 gather more slowly than plain loads would, and so do those whose microcode guards
 * against gather data sampling. */
static bool gathers_quickly(const char *features)
{
    static const char *const slow[] = {"haswell", "bdver4", "znver1", "znver2"};
    char status[32] = "";
    FILE *file = fopen("/sys/devices/system/cpu/vulnerabilities/gather_data_sampling", "re");
    bool quick = !(file && fgets(status, sizeof status, file) && strstr(status, "Mitigation: Microcode"));
    if (file)
        fclose(file);
    for (size_t i = 0; i < ARRAY_LEN(slow); i++)
        quick &= strcmp(target.processor, slow[i]) != 0;
    return quick && strstr(features, "+avx2");
}

static void start(void)
{
    static char chosen[64], features[4096];
    const char *name = getenv("GANTRY_CPU_TARGET");
    /* This LLVM is the driver's own, so its options are too. Sinking moves arithmetic past barriers and checks, away
     * from its loads, which then all spill. The scheduler would run a wide value's registers one after the other,
     * where the emitter's order lets them overlap. */
    const char *const options[] = {"gantry", "-disable-machine-sink", "-enable-misched=false"};
    LLVMParseCommandLineOptions(ARRAY_LEN(options), options, NULL);
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    target.triple = LLVMGetDefaultTargetTriple();
    target.features = features;
    if (name && *name) {
        snprintf(chosen, sizeof chosen, "%s", name);
        target.processor = chosen;
        target.chosen = true;
        target.avx2 = !strcmp(name, "x86-64-v3");
        target.modern = target.estimates = target.avx2 || !strcmp(name, "x86-64-v4");
    } else {
        target.processor = LLVMGetHostCPUName();
        char *found = LLVMGetHostCPUFeatures();
        target.gathers = gathers_quickly(found);
        target.modern = strstr(found, "+avx2") && strstr(found, "+fma,");
        /* A Zen core's divider is as quick as refining an estimate. */
        target.estimates = target.modern && !strstr(target.processor, "znver");
        target.avx2 = strstr(found, "+avx2") && !strstr(found, "+avx512f");
        /* LLVM takes gathers apart unless it is told that they are quick. */
        snprintf(features, sizeof features, "%s%s", found, target.gathers ? ",+fast-gather" : "");
        LLVMDisposeMessage(found);
    }
}

const struct llvm_target *llvm_target(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return &target;
}

gantry_error *llvm_describe_target(struct cache_key *key)
{
    enum { ROOM_TO_START = 2 << 20 };
    if (!contain_has_room(ROOM_TO_START))
        return error_no_memory();
    cache_key_add_string(key, llvm_target()->processor);
    cache_key_add_string(key, llvm_target()->features);
    return NULL;
}

gantry_error *llvm_error(LLVMErrorRef failure, const char *doing)
{
    if (!failure)
        return NULL;
    char *message = LLVMGetErrorMessage(failure);
    gantry_error *err = error_new(GANTRY_ERROR_INTERNAL, "LLVM failed to %s: %s", doing, message);
    LLVMDisposeErrorMessage(message);
    return err;
}
