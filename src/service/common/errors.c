#include "service/common/errors.h"

#include "base/json.h"

gantry_error *error_placed(gantry_error *error, struct place place)
{
    if (!error || error->file)
        return error;
    gantry_error *moved = error_at(error->code, place, "%s", error->message);
    if (error->fix)
        moved = error_with_fix(moved, "%s", error->fix);
    error_free(error);
    return moved;
}

void error_to_json(struct text *out, const gantry_error *error)
{
    const char *const texts[][2] = {{"file", error->file}, {"message", error->message}, {"fix", error->fix}};
    text_printf(out, "{\"code\": %d, \"line\": %u, \"column\": %u", (int)error->code, error->line, error->column);
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        text_printf(out, ", \"%s\": ", texts[i][0]);
        json_quote(out, texts[i][1]);
    }
    text_puts(out, "}");
}

static const char *string_of(const json_t *json, const char *key)
{
    return json_string_value(json_object_get(json, key));
}

static uint32_t number_of(const json_t *json, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(json, key));
}

gantry_error *error_from_json(const json_t *json)
{
    const char *message = string_of(json, "message"), *fix = string_of(json, "fix");
    if (!message)
        return NULL;
    struct place place = {string_of(json, "file"), number_of(json, "line"), number_of(json, "column")};
    gantry_error *err = error_at((gantry_error_code)number_of(json, "code"), place, "%s", message);
    return fix ? error_with_fix(err, "%s", fix) : err;
}

gantry_error *error_from_json_text(const char *text, size_t length)
{
    json_t *json = text ? json_loadb(text, length, 0, NULL) : NULL;
    gantry_error *err = error_from_json(json);
    json_decref(json);
    return err;
}
