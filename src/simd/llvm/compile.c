/* Drives LLVM from a module to an object. */
#include "base/debug.h"
#include "simd/llvm/contain.h"
#include "simd/llvm/lines.h"
#include "simd/llvm/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

/* The code is already vector code, and nvcc has optimised the PTX: these only clear away what the emitter left. */
#define TIDY "instsimplify,sccp,early-cse,simplifycfg<no-speculate-blocks>,early-cse,adce"
/* A loop over warps, which is small, has values to be moved out of it; and a loop over lanes has more to gain. */
#define WARP_LOOP TIDY ",reassociate,loop-mssa(licm),early-cse"
#define COMBINE "simplifycfg,instcombine<no-verify-fixpoint>"
#define LANE_LOOP TIDY "," COMBINE ",reassociate,loop-mssa(loop-rotate,licm),loop(indvars)," COMBINE ",early-cse,adce"

struct compilation {
    const struct llvm_input *input;
    struct text *object;
    gantry_error *complaint; /* LLVM's first */
};

static const char *passes_for(const struct ir_func *kernel)
{
    return kernel->one_lane ? LANE_LOOP : kernel->run && !kernel->takes_turns ? WARP_LOOP : TIDY;
}

static gantry_error *make_machine(LLVMTargetMachineRef *out)
{
    const struct llvm_target *host = llvm_target();
    LLVMTargetRef target;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(host->triple, &target, &message)) {
        gantry_error *err = error_new(GANTRY_ERROR_DEVICE, "LLVM cannot compile for %s: %s", host->triple, message);
        LLVMDisposeMessage(message);
        return err;
    }
    *out = LLVMCreateTargetMachine(target, host->triple, host->processor, host->features, LLVMCodeGenLevelLess,
                                   LLVMRelocPIC, LLVMCodeModelSmall);
    return NULL;
}

static gantry_error *verify(LLVMModuleRef module)
{
    char *message = NULL;
    gantry_error *err = NULL;
    if (debug_enabled(DEBUG_VALIDATE) && LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        err = error_new(GANTRY_ERROR_INTERNAL, "the emitter wrote invalid LLVM IR: %s", message);
    LLVMDisposeMessage(message);
    return err;
}

static gantry_error *optimise(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    gantry_error *err = llvm_error(LLVMRunPasses(module, passes, machine, options), "optimise a kernel");
    LLVMDisposePassBuilderOptions(options);
    if (debug_enabled(DEBUG_LLVM))
        LLVMDumpModule(module);
    return err;
}

static gantry_error *generate(struct text *out, LLVMModuleRef module, LLVMTargetMachineRef machine,
                              LLVMCodeGenFileType kind)
{
    char *message = NULL;
    LLVMMemoryBufferRef buffer;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &message, &buffer)) {
        gantry_error *err = error_new(GANTRY_ERROR_INTERNAL, "LLVM failed to generate code: %s", message);
        LLVMDisposeMessage(message);
        return err;
    }
    text_append(out, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return out->failed ? error_no_memory() : NULL;
}

static gantry_error *print_assembly(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    if (!debug_enabled(DEBUG_ASM))
        return NULL;
    struct text assembly = {0};
    LLVMModuleRef copy = LLVMCloneModule(module);
    gantry_error *err = generate(&assembly, copy, machine, LLVMAssemblyFile);
    if (!err)
        fputs(assembly.data, stderr);
    LLVMDisposeModule(copy);
    text_release(&assembly);
    return err;
}

static gantry_error *too_many_live(const struct plan *plan)
{
    enum { REGISTER = sizeof(uint32_t[LANES]) };
    gantry_error *err =
        error_at(GANTRY_ERROR_UNSUPPORTED, plan_place(plan),
                 "kernel %s has too many registers live at once: there is room for %d of 32 bits in a kernel, and for "
                 "%d in a function that it calls",
                 plan->funcs.items[0]->ptx->name, SIMD_MAX_KERNEL_FRAME / REGISTER, SIMD_MAX_CALLED_FRAME / REGISTER);
    return error_with_fix(err, "unroll less, or keep some of the values in an array");
}

/* Only LLVM knows a frame's exact size, and it tells in a warning. Without a handler, an error would make it exit. */
static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *compilation)
{
    struct compilation *c = compilation;
    if (c->complaint || LLVMGetDiagInfoSeverity(diagnostic) > LLVMDSWarning)
        return;
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    if (strstr(message, "stack frame size"))
        c->complaint = too_many_live(c->input->plan);
    else if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        c->complaint = error_new(GANTRY_ERROR_INTERNAL, "LLVM failed to generate code: %s", message);
    LLVMDisposeMessage(message);
}

static gantry_error *compile(void *compilation)
{
    struct compilation *c = compilation;
    const struct llvm_input *input = c->input;
    LLVMTargetMachineRef machine = NULL;
    gantry_error *err = make_machine(&machine);
    if (err)
        return err;
    struct emitter e = {.input = input, .context = LLVMContextCreate()};
    LLVMContextSetDiagnosticHandler(e.context, on_diagnostic, c);
    e.target = llvm_target();
    e.module = LLVMModuleCreateWithNameInContext("kernel", e.context);
    e.b = LLVMCreateBuilderInContext(e.context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(e.module, layout);
    LLVMSetTarget(e.module, llvm_target()->triple);

    bool emitted = emit_module(&e);
    lines_close(&e);
    if (!emitted)
        err = error_no_memory();
    else if (!(err = verify(e.module)) && !(err = optimise(e.module, passes_for(input->funcs[0]), machine)) &&
             !(err = print_assembly(e.module, machine)))
        err = generate(c->object, e.module, machine, LLVMObjectFile);

    LLVMDisposeTargetData(layout);
    LLVMDisposeBuilder(e.b);
    LLVMDisposeModule(e.module);
    LLVMContextDispose(e.context);
    LLVMDisposeTargetMachine(machine);
    return err;
}

gantry_error *llvm_compile(struct text *object, const struct llvm_input *input)
{
    for (uint32_t i = 0; i < input->func_count; i++) {
        if (input->funcs[i]->live_bytes > emit_frame_limit(input->funcs[i]->kernel))
            return too_many_live(input->plan);
    }
    struct compilation c = {input, object, NULL};
    gantry_error *err = contain_compile(input, compile, &c);
    if (!c.complaint)
        return err;
    error_free(err);
    return c.complaint;
}
