#include "stress/kernels.h"

#include <stdio.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"
#define SCALE ".func (.param .b32 r) scale(.param .b32 x)"
#define SCALE_BODY "{ .reg .b32 v; ld.param.b32 v, [x]; mul.lo.u32 v, v, %u; st.param.b32 [r], v; ret; }\n"
#define ENTRY(name) \
    ".visible .entry " name "(.param .u64 out) {\n.reg .b64 p; .reg .b32 v; .reg .pred q; ld.param.u64 p, [out];\n"

// clang-format off
#define MIRROR                                                                                    \
    ".visible .global .u32 bias = 7;\n"                                                           \
    ENTRY("mirror")                                                                               \
    ".shared .align 4 .b32 tile[128]; .reg .b32 t, n, i, at; .param .b32 x; .param .b32 r;\n"     \
    "mov.u32 t, %tid.x; mov.u32 n, %ntid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, n, t;\n"        \
    "st.param.b32 [x], i; call (r), scale, (x); ld.param.b32 v, [r];\n"                           \
    "mov.u32 at, tile; mad.lo.u32 at, t, 4, at; st.shared.u32 [at], v;\n"                         \
    "bar.sync 0;\n"                                                                               \
    "sub.u32 t, n, t; mov.u32 at, tile; mad.lo.u32 at, t, 4, at; ld.shared.u32 v, [at+-4];\n"     \
    "ld.global.u32 n, [bias]; add.u32 v, v, n; mad.wide.u32 p, i, 4, p; st.u32 [p], v; ret; }\n"

const char mirror_ptx[] = HEAD ".extern " SCALE ";\n" MIRROR;

const char others_ptx[] =
    HEAD
    ".extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 args);\n"
    ".global .align 1 .b8 hello[7] = {104, 101, 108, 108, 111, 10, 0};\n"
    ENTRY("count") "red.add.u32 [p], 1; ret; }\n"
    ENTRY("contend")
    "AGAIN: atom.acquire.gpu.cas.b32 v, [p+4], 0, 1; setp.ne.u32 q, v, 0; @q bra AGAIN;\n"
    "ld.u32 v, [p]; add.u32 v, v, 1; st.u32 [p], v; st.release.gpu.u32 [p+4], 0; ret; }\n"
    ENTRY("say")
    ".param .b64 format; .param .b64 args; .param .b32 r; cvta.global.u64 p, hello;\n"
    "st.param.b64 [format], p; st.param.b64 [args], 0; call (r), vprintf, (format, args); ret; }\n"
    ENTRY("spin") "AGAIN: ld.volatile.u32 v, [p]; bra AGAIN; }\n";
// clang-format on

struct ptx_text scale_ptx(uint32_t factor)
{
    struct ptx_text ptx;
    snprintf(ptx.text, sizeof ptx.text, HEAD ".visible " SCALE SCALE_BODY, factor);
    return ptx;
}

struct ptx_text whole_ptx(uint32_t factor)
{
    struct ptx_text ptx;
    snprintf(ptx.text, sizeof ptx.text, HEAD SCALE SCALE_BODY "%s", factor, MIRROR);
    return ptx;
}

bool is_mirrored(const uint32_t *out, uint32_t factor, unsigned blocks, unsigned threads)
{
    for (unsigned i = 0; i < blocks * threads; i++) {
        unsigned opposite = i / threads * threads + threads - 1 - i % threads;
        if (out[i] != opposite * factor + MIRROR_BIAS)
            return false;
    }
    return true;
}
