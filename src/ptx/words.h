/* What the parser and the outline both know of the language. Private to this folder. */
#pragma once

#include "ptx/lexer.h"
#include "ptx/ptx.h"

enum { PTX_NEWEST_VERSION = 90, PTX_WARP_SIZE = 32 };

/* PTX_STATIC for a token that names no linkage. */
static inline enum ptx_linkage ptx_linkage_of(const struct ptx_token *token)
{
    return ptx_token_is(token, ".visible")  ? PTX_VISIBLE
           : ptx_token_is(token, ".extern") ? PTX_EXTERN
           : ptx_token_is(token, ".weak")   ? PTX_WEAK
           : ptx_token_is(token, ".common") ? PTX_COMMON
                                            : PTX_STATIC;
}
