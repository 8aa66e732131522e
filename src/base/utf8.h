/* UTF-8. */
#pragma once

#include "base/util.h"

/* The length of the UTF-8 sequence here; 0 if it is cut short, overlong, a surrogate or beyond Unicode. */
size_t utf8_length(const unsigned char *bytes, size_t available);
