/* Reads the description that worker/kernels.c writes. */
#include "base/alloc.h"
#include "service/server/service.h"

#include <jansson.h>

static const char *copy_name(struct arena *arena, const json_t *object)
{
    const json_t *name = json_object_get(object, "name");
    return json_is_string(name) ? arena_strndup(arena, json_string_value(name), json_string_length(name)) : NULL;
}

static bool read_parameter(struct interface_parameter *out, struct arena *arena, json_t *json)
{
    int dtype, size, lanes, is_pointer, is_const;
    struct interface_type *type = ARENA_NEW(arena, struct interface_type, 1);
    if (!type || json_unpack(json, "{si si si si si}", "dtype", &dtype, "size", &size, "lanes", &lanes, "pointer",
                             &is_pointer, "const", &is_const) != 0)
        return false;
    *type = (struct interface_type){.kind = lanes ? INTERFACE_STRUCT : INTERFACE_NUMBER,
                                    .size = (size_t)size,
                                    .dtype = (gantry_dtype)dtype,
                                    .lanes = (size_t)lanes};
    *out = (struct interface_parameter){.name = copy_name(arena, json),
                                        .type = type,
                                        .direction = is_pointer && !is_const ? INTERFACE_INOUT : INTERFACE_IN,
                                        .is_pointer = is_pointer};
    return out->name && dtype && size > 0 && lanes >= 0 &&
           type->size == MAX(type->lanes, 1) * gantry_dtype_size(type->dtype);
}

static bool read_kernel(struct interface *interface, const json_t *json)
{
    const json_t *list = json_object_get(json, "parameters");
    uint32_t count = (uint32_t)json_array_size(list);
    struct interface_parameter *parameters = ARENA_NEW(&interface->arena, struct interface_parameter, count + 1);
    struct interface_function kernel = {
        .name = copy_name(&interface->arena, json), .parameter_count = count, .parameters = parameters};
    bool is_sound = parameters && kernel.name && count <= INTERFACE_MAX_PARAMETERS;
    for (uint32_t i = 0; is_sound && i < count; i++)
        is_sound = read_parameter(&parameters[i], &interface->arena, json_array_get(list, i));
    return is_sound && LIST_PUSH(&interface->arena, interface->functions, kernel);
}

struct interface *kernels_from_json(const char *text)
{
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    struct interface *interface = json_array_size(json) ? mem_alloc(1, sizeof *interface) : NULL;
    for (size_t i = 0; interface && i < json_array_size(json); i++) {
        if (!read_kernel(interface, json_array_get(json, i))) {
            interface_free(interface);
            interface = NULL;
        }
    }
    json_decref(json);
    return interface;
}
