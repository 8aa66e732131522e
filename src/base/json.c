#include "base/json.h"

#include "base/utf8.h"

#include <string.h>

void json_bytes(struct text *json, const char *bytes, size_t length)
{
    text_puts(json, "\"");
    for (size_t i = 0; i < length;) {
        const unsigned char *at = (const unsigned char *)bytes + i;
        size_t taken = utf8_length(at, length - i);
        if (!taken)
            text_puts(json, "\\ufffd");
        else if (*at == '"' || *at == '\\')
            text_printf(json, "\\%c", *at);
        else if (*at == '\n' || *at == '\t')
            text_puts(json, *at == '\n' ? "\\n" : "\\t");
        else if (*at < 0x20 || *at == 0x7f)
            text_printf(json, "\\u%04x", *at);
        else
            text_append(json, at, taken);
        i += MAX(taken, 1);
    }
    text_puts(json, "\"");
}

void json_quote(struct text *json, const char *string)
{
    if (string)
        json_bytes(json, string, strlen(string));
    else
        text_puts(json, "null");
}
