/* The module's functions, and the one through which pointers are called. */
#include "base/debug.h"
#include "simd/llvm/lines.h"

#include <string.h>

static void add_text_attribute(struct emitter *e, value_t function, const char *key, const char *value)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(e->context, key, strlen(key), value, strlen(value)));
}

static void add_attribute(struct emitter *e, value_t function, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), value));
}

/* Takes the first `count` of: the warp, the mask, the frame, a function pointer. */
static value_t declare(struct emitter *e, const char *name, unsigned count, LLVMLinkage linkage)
{
    type_t params[] = {e->pointer, e->i32, e->i32, e->i64};
    value_t function =
        LLVMAddFunction(e->module, name, LLVMFunctionType(LLVMVoidTypeInContext(e->context), params, count, false));
    LLVMSetLinkage(function, linkage);
    add_attribute(e, function, "nounwind", 0);
    add_attribute(e, function, "alignstack", alignof(union lanes_slot)); /* else spills straddle cache lines */
    add_text_attribute(e, function, "min-legal-vector-width", "512");
    add_text_attribute(e, function, "prefer-vector-width", "512");
    add_text_attribute(e, function, "probe-stack", "inline-asm");
    char limit[16];
    snprintf(limit, sizeof limit, "%u", emit_frame_limit(linkage == LLVMExternalLinkage));
    add_text_attribute(e, function, "warn-stack-size", limit);
    return function;
}

/* A function pointer is the module's id and a function's number, so a wild one can reach no other code. */
static void emit_dispatcher(struct emitter *e)
{
    const struct llvm_input *input = e->input;
    e->function = e->dispatcher;
    value_t args[4];
    LLVMGetParams(e->function, args);
    e->warp = args[0];
    e->mask = args[1];
    emit_at(e, emit_label(e));
    value_t id = LLVMBuildShl(e->b, LLVMBuildZExt(e->b, EMIT_BLOCK_FIELD(e, e->i32, module_id), e->i64, ""),
                              emit_i64(e, 32), "");
    label_t wild = emit_label(e);
    value_t choice = LLVMBuildSwitch(e->b, LLVMBuildXor(e->b, args[3], id, ""), wild, input->func_count);
    for (uint32_t i = 1; i < input->func_count; i++) {
        uint32_t number = input->funcs[i]->number;
        if (!plan_find(input->plan, input->plan->module->funcs[number])->pointed_at)
            continue;
        label_t label = emit_label(e);
        LLVMAddCase(choice, emit_i64(e, simd_function_code(number)), label);
        emit_at(e, label);
        LLVMBuildCall2(e->b, LLVMGlobalGetValueType(e->functions[number]), e->functions[number], args, 3, "");
        LLVMBuildRetVoid(e->b);
    }
    emit_at(e, wild);
    emit_fault_if(e, LLVMConstAllOnes(e->i1), emit_i32(e, LANES_FAULT_CALL), args[3]);
    LLVMBuildUnreachable(e->b);
}

bool emit_module(struct emitter *e)
{
    const struct llvm_input *input = e->input;
    e->i1 = emit_int(e, 1);
    e->i32 = emit_int(e, 32);
    e->i64 = emit_int(e, 64);
    e->pointer = LLVMPointerTypeInContext(e->context, 0);
    e->tracks_lanes = input->waits || input->func_count > 1;
    if (!(e->functions = ARENA_NEW(input->arena, value_t, input->plan->module->func_count)))
        return false;
    if (debug_enabled(DEBUG_GDB) && !lines_open(e))
        return false;
    e->functions[input->funcs[0]->number] = declare(e, input->symbol, 2, LLVMExternalLinkage);
    /* The prefix keeps a function's name from meaning something to LLVM. */
    for (uint32_t i = 1; i < input->func_count; i++) {
        const char *name = arena_printf(input->arena, "ptx.%s", input->funcs[i]->name);
        if (!name)
            return false;
        e->functions[input->funcs[i]->number] = declare(e, name, 3, LLVMInternalLinkage);
    }
    e->dispatcher = declare(e, "dispatch", 4, LLVMInternalLinkage);
    for (uint32_t i = 0; i < input->func_count; i++) {
        if (!emit_function(e, input->funcs[i]) || !emit_promote_slots(e))
            return false;
    }
    if (LLVMGetFirstUse(e->dispatcher))
        emit_dispatcher(e);
    else
        LLVMDeleteFunction(e->dispatcher);
    return true;
}
