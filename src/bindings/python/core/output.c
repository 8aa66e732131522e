/* Kernels' printf, written to sys.stdout when a call returns to Python. */
#include "core.h"

struct printed output = PRINTED_INIT;

bool output_write(void)
{
    size_t length;
    char *text = printed_take(&output, &length);
    if (!text)
        return true;
    PyObject *string = PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
    free(text);
    PyObject *file = Py_XNewRef(PySys_GetObject("stdout"));
    bool written = string && (!file || file == Py_None || PyFile_WriteObject(string, file, Py_PRINT_RAW) == 0);
    Py_XDECREF(file);
    Py_XDECREF(string);
    return written;
}
