/* Kernels that grow in one direction. */
#pragma once

#include "base/text.h"
#include "simd/compile.h"
#include "support/inputs.h"

#include <string.h>

/* Each piece is written `count` times, with '#' for the number: 0, 1, 2... or, after a leading '<', counting down. */
struct large {
    unsigned count;
    const char *pieces[3];
};

/* Pieces have the thread in %x, a varying word in %y, and functions with 40 instructions to call. */
#define STEP "mad.lo.u32 %y, %y, %y, %x;"
#define TEST "setp.eq.u32 %p, %y, #;"

static inline void write_piece(struct text *text, const char *piece, unsigned count)
{
    bool down = *piece == '<';
    for (unsigned i = 0; i < count; i++) {
        for (const char *at = piece + down; *at; at++) {
            if (*at == '#')
                text_printf(text, "%u", down ? count - 1 - i : i);
            else
                text_append(text, at, 1);
        }
        text_puts(text, "\n");
    }
}

/* The kernel is the module's first function. */
static inline const char *large_ptx(struct arena *arena, const struct large *large)
{
    struct text text = {0};
    text_puts(&text, ".version 8.0\n.target sm_90\n.address_size 64\n"
                     ".visible .entry k(.param .u64 a); .func plain(); .func wide();\n"
                     ".visible .entry k(.param .u64 a) { .reg .b32 %x, %y, %r<100000>; .reg .b64 %a; .reg .pred %p;\n"
                     "ld.param.u64 %a, [a]; mov.u32 %x, %tid.x; mul.lo.u32 %y, %x, %x;\n");
    for (size_t i = 0; i < ARRAY_LEN(large->pieces) && large->pieces[i]; i++)
        write_piece(&text, large->pieces[i], large->count);
    text_puts(&text, "END: st.global.u32 [%a], %y; }\n.func plain() { .reg .b32 r;\n");
    write_piece(&text, "add.u32 r, r, #;", 40);
    text_puts(&text, "}\n.func wide() { .reg .b32 a<40>, b<40>, c<40>, d<40>;\n");
    write_piece(&text, "mad.lo.u32 a#, b#, c#, d#;", 40);
    text_puts(&text, "}\n");
    const char *ptx = arena_strndup(arena, text.data, text.length);
    text_release(&text);
    return ptx;
}

/* Takes it through all the compiler's stages, past the cache. */
static inline gantry_error *compile_large(const struct large *large)
{
    struct arena arena = {0};
    struct text object = {0};
    struct simd_kernel *kernel = NULL;
    const struct ptx_module *module;
    const char *ptx = large_ptx(&arena, large);
    gantry_error *err = ptx_parse(&module, &arena, "large.ptx", ptx, strlen(ptx));
    if (!err && !(err = simd_kernel_new(&kernel, module, (struct cache_key){0}, module->funcs[0], NULL)))
        err = compile_kernel(&object, simd_kernel_plan(kernel), (struct simd_form){.block = {64, 1, 1}}, "k");
    simd_kernel_free(kernel);
    text_release(&object);
    arena_release(&arena);
    return err;
}
