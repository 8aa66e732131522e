/* The Python client: a package with a dataclass for each struct, and a class Client. */
#include "base/dtype.h"
#include "service/common/tensor.h"
#include "service/stubs/writer.h"

#include <inttypes.h>

#define KEYWORDS                                                                                                     \
    " __* False None True and as assert async await break class continue def del elif else except finally for from " \
    "global if import in is lambda nonlocal not or pass raise return try while with yield "
/* What the generated code itself names. */
#define OURS "_calls _types _dataclasses _futures _typing _structs _prototypes "

struct python_writer {
    struct stubs *stubs;
    struct naming naming;
    struct text out;
};

static const char *runtime_type(const struct python_writer *writer, const struct interface_type *type)
{
    if (type->kind == INTERFACE_STRUCT)
        return arena_printf(writer->stubs->arena, "_structs[%u]", struct_index(writer->stubs, type));
    return arena_printf(writer->stubs->arena, "_types.%s", runtime_type_name(type));
}

static const char *value_hint(const struct python_writer *writer, const struct interface_type *type)
{
    if (type->kind == INTERFACE_STRUCT)
        return writer->naming.structs[struct_index(writer->stubs, type)];
    if (type->kind == INTERFACE_STRING)
        return "str | None";
    if (type->dtype == GANTRY_BOOL)
        return "bool";
    return type->kind == INTERFACE_LONG_DOUBLE || (dtype_is_float(type->dtype) && type->dtype != GANTRY_BF16) ? "float"
                                                                                                              : "int";
}

static const char *hint(const struct python_writer *writer, const struct interface_parameter *parameter)
{
    return !parameter ? "None" : parameter->is_pointer ? "_typing.Any" : value_hint(writer, parameter->type);
}

static void write_struct(struct python_writer *writer, uint32_t index)
{
    struct text *out = &writer->out;
    const struct interface_type *type = writer->stubs->interface->structs.items[index];
    const char *name = writer->naming.structs[index], **fields = name_fields(writer->stubs, type, KEYWORDS OURS);
    text_printf(out, "\n\n@_dataclasses.dataclass\nclass %s:\n", name);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *member = value_hint(writer, type->fields[i].type);
        text_printf(out, type->fields[i].count ? "    %s: list[%s]" : "    %s: %s", fields[i], member);
        /* A lambda does not see the class's own names. */
        if (type->fields[i].count)
            text_printf(out, " = _dataclasses.field(default_factory=lambda: [%s() for _ in range(%zu)])\n", member,
                        type->fields[i].count);
        else if (type->fields[i].type->kind == INTERFACE_STRUCT)
            text_printf(out, " = _dataclasses.field(default_factory=lambda: %s())\n", member);
        else
            text_puts(out, type->fields[i].type->dtype == GANTRY_BOOL ? " = False\n" : " = 0\n");
    }
    text_printf(out, "\n\n_structs[%u] = _types.Struct(\n    %s,\n    \"%s\",\n    %zu,\n    %zu,\n", index, name,
                tensor_datatype_name(type->dtype), type->size, type->lanes);
    for (uint32_t i = 0; i < type->field_count; i++)
        text_printf(out, "    (\"%s\", %s, %zu, %zu),\n", fields[i], runtime_type(writer, type->fields[i].type),
                    type->fields[i].offset, type->fields[i].count);
    text_puts(out, ")\n");
}

static void write_prototype(struct python_writer *writer, const struct interface_function *function)
{
    text_printf(&writer->out, "    \"%s\": [\n", function->name);
    for (uint32_t i = 0; i < tensor_count(function); i++) {
        const struct interface_parameter *parameter = tensor_at(function, i);
        text_printf(&writer->out, "        _calls.Parameter(\"%s\", %s, %u, %s, \"%s\"),\n", parameter->name,
                    runtime_type(writer, parameter->type), parameter->direction,
                    parameter->is_pointer ? "True" : "False", postfix_dimensions(writer->stubs, parameter));
    }
    text_puts(&writer->out, "    ],\n");
}

static void write_docstring(struct text *out, const char *prose)
{
    text_puts(out, "        \"\"\"");
    for (const char *at = prose; *at; at++) {
        text_puts(out, *at == '\\' || *at == '"' ? "\\" : "");
        text_append(out, at, 1);
        text_puts(out, *at == '\n' && at[1] != '\n' ? "        " : "");
    }
    text_puts(out, "\"\"\"\n");
}

static void write_method(struct python_writer *writer, uint32_t index, bool is_async)
{
    struct text *out = &writer->out;
    const struct interface_function *function = &writer->stubs->interface->functions.items[index];
    const char **names = name_parameters(writer->stubs, function, KEYWORDS OURS "self ");
    text_printf(out, "\n    def %s(self",
                (is_async ? writer->naming.async_functions : writer->naming.functions)[index]);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        text_printf(out, ", %s: %s", names[i], hint(writer, &function->parameters[i]));
    text_printf(out, is_async ? ") -> _futures.Future[%s]:\n" : ") -> %s:\n", hint(writer, function->result));
    if (is_async)
        text_printf(
            out,
            "        \"\"\"Copies the inputs and starts %s(). The outputs are written when the future is done.\"\"\"\n",
            writer->naming.functions[index]);
    else
        write_docstring(out, function_prose(writer->stubs, function, names));
    text_printf(out, "        %sself.%s(\"%s\", _prototypes[\"%s\"]", is_async || function->result ? "return " : "",
                is_async ? "_begin" : "_call", function->name, function->name);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        text_printf(out, ", %s", names[i]);
    text_puts(out, ")\n");
}

gantry_error *stubs_for_python(struct stubs *stubs)
{
    const struct interface *interface = stubs->interface;
    struct python_writer writer = {
        .stubs = stubs,
        .naming = name_interface(
            stubs, KEYWORDS OURS "_ _transport Client Error annotations bool dict float int list range str ",
            KEYWORDS "close _begin _call _default_endpoints _pools _service _transport ", "_async")};
    struct text *out = &writer.out;
    text_printf(
        out,
        "\"\"\"A client of the service %s. Outputs are written into the arrays or lists that are passed for "
        "them.\"\"\"\n\n"
        "from __future__ import annotations\n\n"
        "import concurrent.futures as _futures\nimport dataclasses as _dataclasses\nimport typing as _typing\n\n"
        "from . import _calls, _types\nfrom ._transport import Error as Error\n\n"
        "_structs: dict[int, _types.Struct] = {}\n",
        stubs->service);
    for (uint32_t i = 0; i < interface->constants.count; i++)
        text_printf(out, "%s = %" PRId64 "\n", writer.naming.constants[i], interface->constants.items[i].value);
    for (uint32_t i = 0; i < interface->structs.count; i++)
        write_struct(&writer, i);
    text_puts(out, "\n_prototypes: dict[str, list[_calls.Parameter]] = {\n");
    for (uint32_t i = 0; i < interface->functions.count; i++)
        write_prototype(&writer, &interface->functions.items[i]);
    text_printf(out, "}\n\n\nclass Client(_calls.Client):\n    _service = \"%s\"\n    _default_endpoints = \"%s\"\n",
                stubs->service, stubs->endpoints);
    for (uint32_t i = 0; i < interface->functions.count; i++) {
        write_method(&writer, i, false);
        write_method(&writer, i, true);
    }
    const char *folder = arena_printf(stubs->arena, "python/%s", service_identifier(stubs, KEYWORDS));
    gantry_error *err = add_file(stubs, arena_printf(stubs->arena, "%s/__init__.py", folder), "#", out);
    return err ? err : add_runtime(stubs, "python", folder, "#", NULL);
}
