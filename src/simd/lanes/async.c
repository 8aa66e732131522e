/* mbarriers and asynchronous copies. A copy is made at once, which the ISA allows. */
#include "simd/lanes/async.h"

#include "simd/lanes/access.h"

#include <string.h>

static uint64_t step_barrier(uint64_t *barrier, enum mbarrier_step step, uint32_t count)
{
    uint64_t old = *barrier, field = low_bits(MBARRIER_COUNT_BITS), phase = old & 1;
    uint64_t pending = old >> MBARRIER_PENDING_SHIFT & field, expected = old >> MBARRIER_EXPECTED_SHIFT & field;
    uint64_t bytes = old >> MBARRIER_BYTES_SHIFT;
    if (step == MBARRIER_READ)
        return old;
    if (step == MBARRIER_INIT) {
        phase = bytes = 0;
        pending = expected = count;
    }
    expected -= step == MBARRIER_ARRIVE_DROP ? count : 0;
    pending -= step == MBARRIER_ARRIVE || step == MBARRIER_ARRIVE_DROP ? count : 0;
    bytes += step == MBARRIER_EXPECT ? count : step == MBARRIER_COMPLETE ? -(uint64_t)count : 0;
    if (!(pending & field) && !(bytes << MBARRIER_BYTES_SHIFT)) {
        phase ^= 1;
        pending = expected;
    }
    *barrier = phase | (pending & field) << MBARRIER_PENDING_SHIFT | (expected & field) << MBARRIER_EXPECTED_SHIFT |
               bytes << MBARRIER_BYTES_SHIFT;
    return old;
}

void mbarrier_complete(struct simd_warp *warp, unsigned lane, uint64_t address, uint32_t bytes)
{
    lanes_note(warp, lane, SIMD_NOTE_ARRIVE, address, 8);
    step_barrier(lanes_pointer(warp, lane, address, 8, 8), MBARRIER_COMPLETE, bytes);
}

/* Slots: generic address, count. imm is an enum mbarrier_step. Gives the state before the step. */
void lanes_mbarrier(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    enum mbarrier_step step = imm;
    enum simd_note note = step == MBARRIER_INIT   ? SIMD_NOTE_WRITE
                          : step == MBARRIER_READ ? SIMD_NOTE_TEST
                                                  : SIMD_NOTE_ARRIVE;
    foreach_lane(lane, mask) {
        lanes_note(warp, lane, note, slots[0].u64[lane], 8);
        slots[0].u64[lane] =
            step_barrier(lanes_pointer(warp, lane, slots[0].u64[lane], 8, 8), step, slots[1].u32[lane]);
    }
}

/* Slots: generic target, generic source, bytes to read. The rest of the imm bytes become zero. */
void lanes_copy_part(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    foreach_lane(lane, mask) {
        uint8_t bytes[SIMD_MAX_ACCESS] = {0};
        if (slots[2].u32[lane])
            lanes_read(warp, lane, bytes, slots[1].u64[lane], MIN(slots[2].u32[lane], imm), imm);
        lanes_write(warp, lane, slots[0].u64[lane], bytes, imm, imm);
    }
}

static void copy_bulk(struct simd_warp *warp, unsigned lane, union update update, uint64_t target, uint64_t source,
                      uint32_t size, uint64_t barrier)
{
    if (size % BULK_ALIGN)
        lanes_fault(warp, lane, LANES_FAULT_INSTRUCTION, 0);
    lanes_note(warp, lane, SIMD_NOTE_READ, source, size);
    lanes_note(warp, lane, update.op == UPDATE_EXCHANGE ? SIMD_NOTE_WRITE : SIMD_NOTE_UPDATE, target, size);
    uint8_t *to = lanes_pointer(warp, lane, target, size, BULK_ALIGN);
    const uint8_t *from = lanes_pointer(warp, lane, source, size, BULK_ALIGN);
    if (update.op == UPDATE_EXCHANGE)
        memmove(to, from, size);
    for (uint32_t at = 0; update.op != UPDATE_EXCHANGE && at < size; at += update.size) {
        uint64_t operand = 0;
        memcpy(&operand, from + at, update.size);
        update_memory(update, to + at, operand, 0, true);
    }
    if (barrier)
        mbarrier_complete(warp, lane, barrier, size);
}

/* Slots: generic target, generic source, size, generic mbarrier or 0, the cluster's blocks to copy to or 0. */
void lanes_copy_bulk(struct simd_warp *warp, union lanes_slot *slots, uint32_t mask, uint64_t imm)
{
    union update update = {.imm = imm};
    foreach_lane(lane, mask) {
        uint64_t target = slots[0].u64[lane], source = slots[1].u64[lane], barrier = slots[3].u64[lane];
        if (!slots[4].u32[lane])
            copy_bulk(warp, lane, update, target, source, slots[2].u32[lane], barrier);
        foreach_lane(rank, slots[4].u32[lane]) {
            uint64_t window = warp->block->cluster + (uint64_t)rank * SIMD_SHARED_WINDOW_SIZE;
            copy_bulk(warp, lane, update, window + target % SIMD_SHARED_WINDOW_SIZE, source, slots[2].u32[lane],
                      window + barrier % SIMD_SHARED_WINDOW_SIZE);
        }
    }
}
