/* Code that runs all the warps of a block with barriers. Each warp has a record, with its saved values and the barrier
 * at which it stands. A barrier notes itself there and jumps to the dispatcher, which resumes the next warp of a ring:
 * by the time that a warp runs again, all the others have arrived or ended. */
#include "simd/llvm/emit.h"

/* A record's vectors lie above its address, and its scalars below these. */
enum { RESUME = -4, LANES_LEFT = -8, WIDEST = sizeof(union lanes_slot) };
enum { SPARE_WORDS = 8 };
enum { AT_START, AT_END, FIRST_BARRIER };

void turns_prepare(struct emitter *e)
{
    e->turns = (struct turns){.below = -LANES_LEFT + SPARE_WORDS * sizeof(uint64_t), .dispatch = emit_label(e)};
    LLVMPositionBuilderAtEnd(e->b, e->turns.dispatch);
    LLVMAppendExistingBasicBlock(e->function, e->turns.dispatch);
    e->turns.index = LLVMBuildPhi(e->b, e->i32, "");
    e->turns.record = LLVMBuildPhi(e->b, e->pointer, "");
}

value_t turns_home(struct emitter *e, type_t type)
{
    struct turns *turns = &e->turns;
    LLVMPositionBuilderAtEnd(e->b, turns->dispatch);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return emit_offset(e, turns->record, -(int64_t)(turns->below += sizeof(uint64_t)));
    unsigned size = LANES * LLVMGetIntTypeWidth(LLVMGetElementType(type)) / 8, offset = align_up(turns->above, size);
    turns->above = offset + size;
    return emit_offset(e, turns->record, offset);
}

value_t turns_spare_word(struct emitter *e)
{
    struct turns *turns = &e->turns;
    if (turns->spares == SPARE_WORDS)
        return NULL;
    return emit_offset(e, turns->record, LANES_LEFT - (int64_t)sizeof(uint64_t) * ++turns->spares);
}

static void dispatch(struct emitter *e, value_t index, value_t record)
{
    label_t here = LLVMGetInsertBlock(e->b);
    LLVMAddIncoming(e->turns.index, &index, &here, 1);
    LLVMAddIncoming(e->turns.record, &record, &here, 1);
    LLVMBuildBr(e->b, e->turns.dispatch);
}

void turns_begin(struct emitter *e)
{
    struct turns *turns = &e->turns;
    unsigned below = align_up(turns->below, WIDEST), warps = e->func->run;
    turns->size = below + align_up(turns->above, WIDEST);
    turns->first = emit_offset(e, emit_reserve(e, warps * turns->size, WIDEST), below);
    turns->running = emit_reserve(e, sizeof(uint32_t), sizeof(uint32_t));
    emit_store(e, emit_i32(e, warps), turns->running, 4);
    for (int64_t i = 0; i < warps; i++)
        emit_store(e, emit_i32(e, AT_START), emit_offset(e, turns->first, i * turns->size + RESUME), 4);
    dispatch(e, emit_i32(e, 0), turns->first);

    label_t start = emit_label(e);
    turns->pass = emit_label(e);
    LLVMMoveBasicBlockAfter(turns->dispatch, LLVMGetLastBasicBlock(e->function));
    LLVMPositionBuilderAtEnd(e->b, turns->dispatch);
    LLVMSetVolatile(emit_store(e, turns->index, EMIT_WARP_PLACE(e, index), 4), true);
    turns->choice =
        LLVMBuildSwitch(e->b, emit_load(e, e->i32, emit_offset(e, turns->record, RESUME), 4), turns->pass, 0);
    LLVMAddCase(turns->choice, emit_i32(e, AT_START), start);
    emit_at(e, start);
    e->warp_index = turns->index;
}

void turns_wait(struct emitter *e, value_t living)
{
    struct turns *turns = &e->turns;
    label_t resumed = emit_label(e);
    value_t number = emit_i32(e, FIRST_BARRIER + turns->barriers++);
    emit_store(e, number, emit_offset(e, turns->record, RESUME), 4);
    if (e->func->saves_lanes)
        emit_store(e, LLVMBuildLoad2(e->b, e->i32, living, ""), emit_offset(e, turns->record, LANES_LEFT), 4);
    LLVMBuildBr(e->b, turns->pass);

    LLVMAddCase(turns->choice, number, resumed);
    emit_at(e, resumed);
    LLVMBuildStore(e->b,
                   e->func->saves_lanes ? emit_load(e, e->i32, emit_offset(e, turns->record, LANES_LEFT), 4)
                                        : emit_i32(e, UINT32_MAX),
                   living);
}

void turns_end(struct emitter *e)
{
    LLVMBuilderRef b = e->b;
    struct turns *turns = &e->turns;
    label_t rest = emit_label(e);
    value_t running = LLVMBuildSub(b, emit_load(e, e->i32, turns->running, 4), emit_i32(e, 1), "");
    emit_store(e, running, turns->running, 4);
    emit_store(e, emit_i32(e, AT_END), emit_offset(e, turns->record, RESUME), 4);
    emit_branch(e, LLVMBuildIsNull(b, running, ""), rest, turns->pass, NULL);

    emit_at(e, turns->pass);
    value_t wraps = LLVMBuildICmp(b, LLVMIntEQ, turns->index, emit_i32(e, e->func->run - 1U), "");
    value_t index = LLVMBuildSelect(b, wraps, emit_i32(e, 0), LLVMBuildAdd(b, turns->index, emit_i32(e, 1), ""), "");
    dispatch(e, index, LLVMBuildSelect(b, wraps, turns->first, emit_offset(e, turns->record, turns->size), ""));
    emit_at(e, rest);
}
