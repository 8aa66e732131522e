/* Reading and making the interpreter's plain values. */
#include "binding.h"

#include <math.h>
#include <stdio.h>

/* The interpreter has no 16-bit floats, so those come back as single. */
static const struct {
    const char *name;
    mxClassID id;
} classes[] = {
    [GANTRY_UNTYPED] = {"untyped", mxUINT8_CLASS}, [GANTRY_BOOL] = {"logical", mxLOGICAL_CLASS},
    [GANTRY_I8] = {"int8", mxINT8_CLASS},          [GANTRY_U8] = {"uint8", mxUINT8_CLASS},
    [GANTRY_I16] = {"int16", mxINT16_CLASS},       [GANTRY_U16] = {"uint16", mxUINT16_CLASS},
    [GANTRY_I32] = {"int32", mxINT32_CLASS},       [GANTRY_U32] = {"uint32", mxUINT32_CLASS},
    [GANTRY_I64] = {"int64", mxINT64_CLASS},       [GANTRY_U64] = {"uint64", mxUINT64_CLASS},
    [GANTRY_F16] = {"half", mxSINGLE_CLASS},       [GANTRY_BF16] = {"bfloat16", mxSINGLE_CLASS},
    [GANTRY_F32] = {"single", mxSINGLE_CLASS},     [GANTRY_F64] = {"double", mxDOUBLE_CLASS},
};

gantry_dtype dtype_of_class(mxClassID id)
{
    if (id == mxCHAR_CLASS)
        return sizeof(mxChar) == 1 ? GANTRY_U8 : GANTRY_U16;
    int dtype = GANTRY_F64;
    while (dtype > GANTRY_UNTYPED && classes[dtype].id != id)
        dtype--;
    return (gantry_dtype)dtype;
}

mxClassID class_of_dtype(gantry_dtype dtype)
{
    return classes[dtype].id;
}

const char *class_name(gantry_dtype dtype)
{
    return classes[dtype].name;
}

char *text_vprintf(const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        mexErrMsgIdAndTxt("gantry:memory", "a text is too long");
    char *text = mxMalloc((size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, values);
    return text;
}

char *text_printf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = text_vprintf(format, values);
    va_end(values);
    return text;
}

char *text_of(const mxArray *value)
{
    if (!value || !mxIsChar(value) || mxGetM(value) > 1)
        fail("argument", "a row of text is needed, not %s", value ? mxGetClassName(value) : "nothing");
    /* Not mxArrayToString(), whose memory Octave never reclaims. A character of MATLAB's takes up to four bytes. */
    size_t length = mxGetNumberOfElements(value), size = 4 * length + 1;
    char *text = mxCalloc(size, 1);
    if (length && (mxGetString(value, text, (mwSize)size) || strlen(text) < length))
        fail("argument", "the text that starts with '%s' holds a NUL character", text);
    return text;
}

const char *const *texts_of(const mxArray *cell)
{
    if (!mxIsCell(cell))
        fail("argument", "a cell array of text is needed, not %s", mxGetClassName(cell));
    size_t count = mxGetNumberOfElements(cell);
    const char **texts = (const char **)mxCalloc(count + 1, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        texts[i] = text_of(mxGetCell(cell, (mwIndex)i));
    return texts;
}

size_t count_of(const mxArray *value, const char *what)
{
    bool is_number = mxIsNumeric(value) && !mxIsComplex(value) && mxGetNumberOfElements(value) == 1;
    double number = is_number ? mxGetScalar(value) : -1;
    if (!(number >= 0 && number <= 0x1p53) || number != floor(number))
        fail("argument", "%s must be one whole number, from 0 to 2^53", what);
    return (size_t)number;
}

const mxArray *field_of(const mxArray *record, const char *name)
{
    const mxArray *value = mxIsStruct(record) && !mxIsEmpty(record) ? mxGetField(record, 0, name) : NULL;
    if (!value)
        fail("argument", "the struct has no field %s", name);
    return value;
}

mxArray *record_new(void)
{
    return mxCreateStructMatrix(1, 1, 0, NULL);
}

void record_add(mxArray *record, const char *name, mxArray *value)
{
    mxAddField(record, name);
    mxSetField(record, 0, name, value);
}
