/* What the C API says of code, as tuples that _symbols.py reads. */
#include "core.h"

/* A type may point to itself, and a chain of pointers may be of any length. So a description names a type by its
 * address, and the types go into a table afterwards, one at a time. `named` lists the keys that were given out. */
typedef PyObject *describer(const void *item, PyObject *named);

static PyObject *describe_all(describer *describe, const void *items, size_t count, PyObject *named)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = describe(((const void *const *)items)[i], named);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item))
            Py_CLEAR(list);
    }
    return list;
}

/* It is 0 for no type. */
static PyObject *key_of(const gantry_type *type, PyObject *named)
{
    PyObject *key = PyLong_FromVoidPtr((void *)type);
    if (key && type && PyList_Append(named, key))
        Py_CLEAR(key);
    return key;
}

static PyObject *describe_field(const void *item, PyObject *named)
{
    const gantry_field *field = item;
    return Py_BuildValue("yNn", field->name, key_of(field->type, named), (Py_ssize_t)field->offset);
}

static PyObject *describe_type(const gantry_type *type, PyObject *named)
{
    size_t field_count = type->kind == GANTRY_TYPE_STRUCT ? type->count : 0;
    PyObject *target = key_of(type->target, named);
    PyObject *fields = target ? describe_all(describe_field, type->fields, field_count, named) : NULL;
    return Py_BuildValue("iiynniNnN", (int)type->kind, (int)type->dtype, type->name, (Py_ssize_t)type->size,
                         (Py_ssize_t)type->alignment, type->is_const, target, (Py_ssize_t)type->count, fields);
}

/* The table of the named types, and of all that they lead to. */
static PyObject *describe_types(PyObject *named)
{
    PyObject *table = PyDict_New();
    for (Py_ssize_t i = 0; table && i < PyList_GET_SIZE(named); i++) {
        PyObject *key = PyList_GET_ITEM(named, i);
        if (PyDict_GetItem(table, key))
            continue;
        PyObject *row = describe_type(PyLong_AsVoidPtr(key), named);
        if (!row || PyDict_SetItem(table, key, row))
            Py_CLEAR(table);
        Py_XDECREF(row);
    }
    return table;
}

static PyObject *describe_symbol(const void *item, PyObject *named)
{
    const gantry_symbol *symbol = item;
    PyObject *params = describe_all(describe_field, symbol->params, symbol->param_count, named);
    return Py_BuildValue("iyyyyNNy", (int)symbol->kind, symbol->name, symbol->mangled, symbol->declaration,
                         symbol->file, params, params ? key_of(symbol->type, named) : NULL, symbol->space);
}

static PyObject *describe_code(const void *item, PyObject *Py_UNUSED(named))
{
    const gantry_code *code = item;
    return Py_BuildValue("iyyIn", (int)code->kind, code->file, code->architecture, code->ptx_version,
                         (Py_ssize_t)code->size);
}

/* (codes, kernels, functions, variables, needs) */
static PyObject *describe_contents(const void *item, PyObject *named)
{
    const gantry_contents *contents = item;
    const struct {
        describer *describe;
        const void *items;
        size_t count;
    } lists[] = {
        {describe_code, contents->codes, contents->code_count},
        {describe_symbol, contents->kernels, contents->kernel_count},
        {describe_symbol, contents->functions, contents->function_count},
        {describe_symbol, contents->variables, contents->variable_count},
        {describe_symbol, contents->needs, contents->need_count},
    };
    PyObject *result = PyTuple_New(COUNT_OF(lists));
    for (size_t i = 0; result && i < COUNT_OF(lists); i++) {
        PyObject *list = describe_all(lists[i].describe, lists[i].items, lists[i].count, named);
        if (!list || PyTuple_SetItem(result, (Py_ssize_t)i, list))
            Py_CLEAR(result);
    }
    return result;
}

/* (types, description) */
static PyObject *with_types(describer *describe, const void *item)
{
    PyObject *named = PyList_New(0);
    PyObject *description = named ? describe(item, named) : NULL;
    PyObject *result = description ? Py_BuildValue("NN", describe_types(named), description) : NULL;
    Py_XDECREF(named);
    return result;
}

PyObject *contents_describe(const gantry_contents *contents)
{
    return with_types(describe_contents, contents);
}

PyObject *symbol_describe(const gantry_symbol *symbol)
{
    return with_types(describe_symbol, symbol);
}
