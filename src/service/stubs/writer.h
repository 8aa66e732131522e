/* What the three generators share. */
#pragma once

#include "base/map.h"
#include "service/stubs/stubs.h"

/* The names in one scope of the generated code. Start from {arena, reserved}. */
struct scope {
    struct arena *arena;
    const char *reserved; /* with a space before and after each; "__*" stands for all that begin so */
    struct map taken;
};

/* The name and its suffix, with as many underscores after them as make it free. */
const char *scope_new_name(struct scope *scope, const char *name, const char *suffix);

/* What the interface's things are called in one language. */
struct naming {
    const char **structs, **constants, **functions, **async_functions;
};

struct naming name_interface(const struct stubs *stubs, const char *reserved_for_types,
                             const char *reserved_for_functions, const char *async_suffix);
const char **name_parameters(const struct stubs *stubs, const struct interface_function *function,
                             const char *reserved);
const char **name_fields(const struct stubs *stubs, const struct interface_type *type, const char *reserved);
uint32_t struct_index(const struct stubs *stubs, const struct interface_type *type);
/* The service's name as an identifier. */
const char *service_identifier(const struct stubs *stubs, const char *reserved);

/* The dimensions as every runtime reads them: "$2,$3 1 +,". */
const char *postfix_dimensions(const struct stubs *stubs, const struct interface_parameter *parameter);
/* The name that the Python and Java runtimes have for a type that is no struct: "FP32", "STRING". */
const char *runtime_type_name(const struct interface_type *type);

/* The header's comment on a function, and a line on each parameter: plain text, to be escaped. */
const char *function_prose(const struct stubs *stubs, const struct interface_function *function,
                           const char *const *names);

/* Takes `text` over. `comment` begins a line of comment in that language. */
gantry_error *add_file(struct stubs *stubs, const char *path, const char *comment, struct text *text);
/* Adds the runtime's files for a language below `folder`. `first_line` replaces that of each, unless it is NULL. */
gantry_error *add_runtime(struct stubs *stubs, const char *language, const char *folder, const char *comment,
                          const char *first_line);
