/* Control flow for a whole warp; the only file that makes lane masks.
 * Each block has a mask of the lanes that wait for it, and the warp runs the first block that has any. The shape
 * analysis knows which blocks those can be, so most of the masks, and most of the tests of them, come to nothing. */
#include "simd/llvm/lines.h"
#include "simd/passes/passes.h"

/* LLVM's time for a basic block grows faster than its length, and with the square of the calls in it. So a test for
 * cancelling ends it. */
enum { VALUES_IN_A_ROW = 1024, HELPERS_IN_A_ROW = 16 };

struct flow {
    struct emitter *e;
    ir_blocks candidates;
    value_t living;    /* the stack slot with the mask of the lanes that have not left */
    value_t *incoming; /* room for the parts of any block's phis */
    unsigned values, helpers;
};

static void note_use(struct emitter *e, const struct ir_value *value, const struct ir_block *user)
{
    if (value->block && value->block != user)
        e->forms[value->id].crosses = true;
}

static void find_crossings(struct emitter *e)
{
    ir_foreach_block(block, e->func) {
        ir_foreach(value, block) {
            e->forms[value->id].crosses |= value->op == IR_PHI;
            for (unsigned i = 0; i < value->arg_count; i++) {
                if (!cells_find(e, value, i))
                    note_use(e, value->args[i], value->op == IR_PHI ? block->preds.items[i] : block);
            }
        }
        if (block->end == IR_BRANCH)
            note_use(e, block->condition, block);
    }
}

static bool is_saved(const struct emitter *e, const struct ir_value *value)
{
    return value->saved && e->func->takes_turns;
}

static void forget(struct emitter *e, const struct ir_value *value)
{
    for (unsigned i = 0; !is_saved(e, value) && i < form_part_count(e, value); i++) {
        type_t type = form_part_type(e, value, i);
        LLVMBuildStore(e->b, value->bits == 1 ? LLVMConstNull(type) : LLVMGetUndef(type), e->forms[value->id].homes[i]);
    }
}

/* A warp may skip a block, so LLVM would take the values of a loop's last turn to be wanted in the next. They are
 * forgotten at the loop's head. */
static bool make_homes(struct emitter *e, label_t entry, const struct ir_value *value)
{
    struct form *form = &e->forms[value->id];
    const struct ir_loop *loop = value->block->loop;
    if (!(form->homes = ARENA_NEW(e->input->arena, value_t, form_part_count(e, value))))
        return false;
    LLVMPositionBuilderAtEnd(e->b, entry);
    for (unsigned i = 0; i < form_part_count(e, value); i++)
        form->homes[i] = is_saved(e, value) ? turns_home(e, form_part_type(e, value, i))
                                            : LLVMBuildAlloca(e->b, form_part_type(e, value, i), "");
    const struct ir_block *head = loop ? loop->header : e->func->run ? e->func->blocks.items[0] : NULL;
    if (head && head != value->block) {
        LLVMPositionBuilderAtEnd(e->b, e->blocks[head->index].body);
        forget(e, value);
    }
    return true;
}

static bool prepare(struct flow *flow, label_t entry)
{
    struct emitter *e = flow->e;
    size_t most_phis = 0;
    LLVMPositionBuilderAtEnd(e->b, entry);
    cells_assign(e);
    find_crossings(e);
    if (e->func->takes_turns)
        turns_prepare(e);
    ir_foreach_block(block, e->func) {
        if (ir_only_exits(block))
            continue;
        size_t phis = 0;
        LLVMPositionBuilderAtEnd(e->b, entry);
        e->blocks[block->index].waiting = LLVMBuildAlloca(e->b, e->i32, "");
        e->blocks[block->index].body = LLVMAppendBasicBlockInContext(e->context, e->function, "");
        ir_foreach(value, block) {
            phis += value->op == IR_PHI;
            if (e->forms[value->id].crosses && !make_homes(e, entry, value))
                return false;
        }
        most_phis = MAX(most_phis, phis);
    }
    LLVMPositionBuilderAtEnd(e->b, entry);
    flow->living = LLVMBuildAlloca(e->b, e->i32, "");
    flow->incoming = ARENA_NEW(e->input->arena, value_t, most_phis * MAX_PARTS);
    flow->candidates.capacity = e->func->blocks.count;
    flow->candidates.items = ARENA_NEW(e->input->arena, struct ir_block *, e->func->blocks.count);
    return flow->incoming && flow->candidates.items;
}

static void keep_only(struct emitter *e, value_t place, value_t lanes)
{
    LLVMBuildStore(e->b, LLVMBuildAnd(e->b, LLVMBuildLoad2(e->b, e->i32, place, ""), lanes, ""), place);
}

static void retire(struct flow *flow, value_t lanes)
{
    struct emitter *e = flow->e;
    value_t others = LLVMBuildNot(e->b, lanes, "");
    keep_only(e, flow->living, others);
    if (!e->tracks_lanes)
        return;
    keep_only(e, EMIT_WARP_PLACE(e, alive), others);
    keep_only(e, EMIT_WARP_PLACE(e, lanes), others);
}

static value_t blend(struct emitter *e, const struct ir_value *phi, value_t lanes, value_t theirs)
{
    value_t old = LLVMBuildLoad2(e->b, LLVMTypeOf(theirs), e->forms[phi->id].homes[0], "");
    if (phi->bits > 1)
        return LLVMBuildSelect(e->b, form_mask_to_vector(e, lanes), theirs, old, "");
    return LLVMBuildOr(e->b, LLVMBuildAnd(e->b, theirs, lanes, ""),
                       LLVMBuildAnd(e->b, old, LLVMBuildNot(e->b, lanes, ""), ""), "");
}

/* Has `lanes` wait at `target`, with their values for its phis. */
static void send(struct flow *flow, const struct ir_block *target, value_t lanes)
{
    struct emitter *e = flow->e;
    if (ir_only_exits(target)) {
        retire(flow, lanes);
        return;
    }
    bool joins = ir_may_wait_at(e->block, target);
    unsigned edge = ir_pred_index(target, e->block), count = 0;
    for (ir_ref phi = target->first; phi && phi->op == IR_PHI; phi = phi->next) {
        for (unsigned i = 0; i < form_part_count(e, phi); i++) {
            value_t part = form_part_as(e, phi->args[edge], phi, i);
            flow->incoming[count++] = joins ? blend(e, phi, lanes, part) : part;
        }
    }
    count = 0;
    for (ir_ref phi = target->first; phi && phi->op == IR_PHI; phi = phi->next) {
        for (unsigned i = 0; i < form_part_count(e, phi); i++)
            LLVMBuildStore(e->b, flow->incoming[count++], e->forms[phi->id].homes[i]);
    }
    value_t waiting = e->blocks[target->index].waiting;
    LLVMBuildStore(e->b, joins ? LLVMBuildOr(e->b, LLVMBuildLoad2(e->b, e->i32, waiting, ""), lanes, "") : lanes,
                   waiting);
}

/* Goes to the first block that may have lanes, once `block` has used `edges`. `occupied` is known to have some. */
static void go_on(struct flow *flow, const struct ir_block *block, unsigned edges, const struct ir_block *occupied)
{
    struct emitter *e = flow->e;
    ir_blocks *candidates = &flow->candidates;
    waiting_candidates(e->input->arena, candidates, block, edges);
    if (!candidates->count) {
        LLVMBuildBr(e->b, e->done);
        return;
    }
    /* It also expects masks that only other paths to it fill. */
    const struct ir_block *next = candidates->items[0];
    for (uint32_t i = 0, known = 1; i < next->waiting.count; i++) {
        const struct ir_block *later = next->waiting.items[i];
        if (known < candidates->count && candidates->items[known] == later) {
            known++;
            continue;
        }
        LLVMBuildStore(e->b, emit_i32(e, 0), e->blocks[later->index].waiting);
        for (ir_ref phi = later->first; phi && phi->op == IR_PHI; phi = phi->next)
            forget(e, phi);
    }
    struct emitted_block *emitted = &e->blocks[next->index];
    if (next != occupied && !emitted->test)
        emitted->test = emit_label(e);
    LLVMBuildBr(e->b, next == occupied ? emitted->body : emitted->test);
}

static void stop_if_asked(struct emitter *e)
{
    value_t stop =
        emit_load(e, emit_int(e, 8), emit_offset(e, emit_block_pointer(e), offsetof(struct simd_block, stop)), 1);
    LLVMSetVolatile(stop, true);
    emit_fault_if(e, LLVMBuildIsNotNull(e->b, stop, ""), emit_i32(e, LANES_FAULT_CANCELLED), emit_i64(e, 0));
}

static void branch_together(struct flow *flow, const struct ir_block *block)
{
    struct emitter *e = flow->e;
    label_t sides[] = {emit_label(e), emit_label(e)};
    label_t rare = block->next[0]->unlikely ? sides[0] : block->next[1]->unlikely ? sides[1] : NULL;
    emit_branch(e, form_base(e, block->condition, 0), sides[0], sides[1], rare);
    e->on_edge = true;
    for (unsigned side = 0; side < 2; side++) {
        emit_at(e, sides[side]);
        send(flow, block->next[side], e->mask);
        go_on(flow, block, FIRST_EDGE << side, block->next[side]);
    }
    e->on_edge = false;
}

static void send_if_any(struct flow *flow, const struct ir_block *target, value_t lanes)
{
    struct emitter *e = flow->e;
    label_t some = emit_label(e), rest = emit_label(e);
    emit_branch(e, LLVMBuildIsNotNull(e->b, lanes, ""), some, rest, NULL);
    emit_at(e, some);
    e->on_edge = true;
    send(flow, target, lanes);
    e->on_edge = false;
    LLVMBuildBr(e->b, rest);
    emit_at(e, rest);
}

static void branch_apart(struct flow *flow, const struct ir_block *block)
{
    struct emitter *e = flow->e;
    value_t taken = LLVMBuildAnd(e->b, form_mask(e, block->condition), e->mask, "");
    value_t lanes[] = {taken, LLVMBuildXor(e->b, e->mask, taken, "")};
    for (unsigned side = 0; side < 2; side++) {
        const struct ir_block *target = block->next[side];
        /* On most turns of a loop nobody leaves it, and then nothing needs blending. */
        if (!ir_loop_contains(block->loop, target) && ir_may_wait_at(block, target) && target->first &&
            target->first->op == IR_PHI)
            send_if_any(flow, target, lanes[side]);
        else
            send(flow, target, lanes[side]);
    }
    go_on(flow, block, BOTH_EDGES, NULL);
}

static void resume(struct flow *flow, const struct ir_block *block)
{
    struct emitter *e = flow->e;
    value_t lanes = LLVMBuildLoad2(e->b, e->i32, EMIT_WARP_PLACE(e, lanes), "");
    keep_only(e, flow->living, lanes);
    for (uint32_t i = 0; i < block->waiting.count; i++)
        keep_only(e, e->blocks[block->waiting.items[i]->index].waiting, lanes);
    send(flow, block->next[0], LLVMBuildAnd(e->b, e->mask, lanes, ""));
    go_on(flow, block, FIRST_EDGE, NULL);
}

static void end_block(struct flow *flow, const struct ir_block *block)
{
    struct emitter *e = flow->e;
    switch (block->end) {
    case IR_JUMP:
        if (block->next[0]->index <= block->index)
            stop_if_asked(e);
        send(flow, block->next[0], e->mask);
        if (e->func->takes_turns && ir_ends_in_barrier(block))
            turns_wait(e, flow->living);
        go_on(flow, block, FIRST_EDGE, block->next[0]);
        break;
    case IR_RESUME:
        resume(flow, block);
        break;
    case IR_BRANCH:
        (block->divergent ? branch_apart : branch_together)(flow, block);
        break;
    default:
        if (block->end == IR_EXIT)
            retire(flow, e->mask);
        go_on(flow, block, NO_EDGE, NULL);
    }
}

static void emit_block(struct flow *flow, const struct ir_block *block)
{
    struct emitter *e = flow->e;
    const struct emitted_block *emitted = &e->blocks[block->index];
    /* LLVM cannot see that lanes which parted and met again are the same as before, often all 32. */
    value_t lanes = block->waiting.count ? emitted->waiting : flow->living;
    if (emitted->test) {
        label_t empty = emit_label(e);
        bool resumed = block->preds.count == 1 && block->preds.items[0]->end == IR_RESUME;
        emit_at(e, emitted->test);
        value_t any = LLVMBuildIsNotNull(e->b, LLVMBuildLoad2(e->b, e->i32, lanes, ""), "");
        /* Without a hint LLVM takes a test for zero to fail often, and so a long chain of blocks to be cold. */
        emit_branch(e, any, emitted->body, empty, block->unlikely && !resumed ? emitted->body : empty);
        emit_at(e, empty);
        go_on(flow, block, NO_EDGE, NULL);
    }
    if (LLVMGetLastBasicBlock(e->function) != emitted->body)
        LLVMMoveBasicBlockAfter(emitted->body, LLVMGetLastBasicBlock(e->function));
    LLVMPositionBuilderAtEnd(e->b, emitted->body);
    e->block = block;
    e->mask = LLVMBuildLoad2(e->b, e->i32, lanes, "");
    ir_foreach(value, block) {
        if (e->func->takes_turns && value == block->last && ir_ends_in_barrier(block))
            break;
        lines_reach(e, value);
        if ((value->op == IR_HELPER && ++flow->helpers % HELPERS_IN_A_ROW == 0) ||
            ++flow->values % VALUES_IN_A_ROW == 0)
            stop_if_asked(e);
        (e->lane && value->saved ? emit_from_early : emit_value)(e, value);
    }
    end_block(flow, block);
}

static void check_call(struct emitter *e)
{
    value_t top = LLVMBuildPtrToInt(e->b, emit_intrinsic(e, "llvm.stacksave", NULL, 0), e->i64, "");
    value_t exhausted = LLVMBuildICmp(e->b, LLVMIntULT, top, EMIT_WARP_FIELD(e, e->i64, stack_floor), "");
    emit_fault_if(e, exhausted, emit_i32(e, LANES_FAULT_STACK), emit_i64(e, 0));
    stop_if_asked(e);
}

bool emit_function(struct emitter *e, const struct ir_func *func)
{
    struct flow flow = {.e = e};
    e->func = func;
    e->function = e->functions[func->number];
    e->warp = LLVMGetParam(e->function, 0);
    e->mask = func->kernel && func->target->whole_warps ? emit_i32(e, UINT32_MAX) : LLVMGetParam(e->function, 1);
    e->frame = func->kernel ? NULL : LLVMGetParam(e->function, 2);
    e->columns = func->target->columns;
    e->rows = LANES / e->columns;
    e->forms = ARENA_NEW(e->input->arena, struct form, func->value_count);
    e->blocks = ARENA_NEW(e->input->arena, struct emitted_block, func->blocks.count);
    if (!e->forms || !e->blocks || !prepare(&flow, LLVMAppendBasicBlockInContext(e->context, e->function, "")))
        return false;

    lines_begin_function(e);
    e->done = emit_label(e);
    if (!func->kernel)
        check_call(e);
    emit_begin_repeats(e);
    LLVMBuildStore(e->b, e->mask, flow.living);
    LLVMBuildBr(e->b, e->blocks[0].body);
    ir_foreach_block(block, func) {
        if (!ir_only_exits(block))
            emit_block(&flow, block);
    }
    emit_at(e, e->done);
    emit_end_repeats(e);
    LLVMBuildRetVoid(e->b);
    lines_end_function(e);
    return true;
}
