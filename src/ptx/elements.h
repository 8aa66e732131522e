/* An operand that may be a vector, as its elements. A scalar is its own only element. */
#pragma once

#include "ptx/ptx.h"

static inline unsigned ptx_element_count(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_VECTOR ? operand->count : 1;
}

static inline const struct ptx_operand *ptx_element(const struct ptx_operand *operand, unsigned index)
{
    return operand->kind == PTX_OPERAND_VECTOR ? &operand->items[index] : operand;
}
