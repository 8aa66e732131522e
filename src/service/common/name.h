/* What a service may be called. Such a name needs no escaping in a URL, a file's name, JSON, a config or source. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define SERVICE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
enum { SERVICE_NAME_LIMIT = 40 };

static inline bool is_service_name(const char *name)
{
    size_t length = strspn(name, SERVICE_NAME_CHARACTERS);
    return length && length <= SERVICE_NAME_LIMIT && !name[length];
}
