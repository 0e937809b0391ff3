/* The variadic functions of the C API. Each only hands a va_list to the Rust function named last. */

#include <stdarg.h>
#include <stddef.h>

#define SPREAD(...) __VA_ARGS__

#define VARIADIC(result, name, parameters, last, target, arguments) \
    result name(SPREAD parameters, ...) {                           \
        extern result target(SPREAD parameters, va_list);           \
        va_list rest;                                               \
        va_start(rest, last);                                       \
        result outcome = target(SPREAD arguments, rest);            \
        va_end(rest);                                               \
        return outcome;                                             \
    }

/* The fixed parameters are only passed on, so a word stands for any pointer or integer, and likewise for the result. */
typedef size_t word;

#define AFTER_1(name, target) VARIADIC(word, name, (word a), a, target, (a))
#define AFTER_2(name, target) VARIADIC(word, name, (word a, word b), b, target, (a, b))
#define AFTER_3(name, target) VARIADIC(word, name, (word a, word b, word c), c, target, (a, b, c))
#define AFTER_4(name, target) VARIADIC(word, name, (word a, word b, word c, word d), d, target, (a, b, c, d))
#define AFTER_6(name, target) \
    VARIADIC(word, name, (word a, word b, word c, word d, word e, word f), f, target, (a, b, c, d, e, f))

AFTER_2(PyArg_Parse, taipan_parse_object)
AFTER_2(_PyArg_Parse_SizeT, taipan_parse_object)
AFTER_2(PyArg_ParseTuple, PyArg_VaParse)
AFTER_2(_PyArg_ParseTuple_SizeT, PyArg_VaParse)
AFTER_3(_PyArg_ParseStack, taipan_parse_stack)
AFTER_4(PyArg_ParseTupleAndKeywords, PyArg_VaParseTupleAndKeywords)
AFTER_4(_PyArg_ParseTupleAndKeywords_SizeT, PyArg_VaParseTupleAndKeywords)
AFTER_3(_PyArg_ParseTupleAndKeywordsFast, taipan_parse_tuple_as_declared)
AFTER_4(_PyArg_ParseStackAndKeywords, taipan_parse_stack_as_declared)
AFTER_4(PyArg_UnpackTuple, taipan_unpack_tuple)
AFTER_1(Py_BuildValue, Py_VaBuildValue)
AFTER_1(_Py_BuildValue_SizeT, Py_VaBuildValue)
AFTER_1(PyTuple_Pack, taipan_pack_tuple)

AFTER_2(PyObject_CallFunction, taipan_call_with_format)
AFTER_2(_PyObject_CallFunction_SizeT, taipan_call_with_format)
AFTER_2(PyEval_CallFunction, taipan_call_with_format)
AFTER_3(PyObject_CallMethod, taipan_call_method_with_format)
AFTER_3(_PyObject_CallMethod_SizeT, taipan_call_method_with_format)
AFTER_3(PyEval_CallMethod, taipan_call_method_with_format)
AFTER_3(_PyObject_CallMethodId, taipan_call_identified_method)
AFTER_1(PyObject_CallFunctionObjArgs, taipan_call_with_objects)
AFTER_2(PyObject_CallMethodObjArgs, taipan_call_method_with_objects)

AFTER_1(PyBytes_FromFormat, PyBytes_FromFormatV)
AFTER_1(PyUnicode_FromFormat, PyUnicode_FromFormatV)
AFTER_2(PyUnicodeWriter_Format, taipan_write_formatted)
AFTER_3(PyOS_snprintf, PyOS_vsnprintf)

AFTER_2(PyErr_Format, PyErr_FormatV)
AFTER_2(_PyErr_FormatFromCause, taipan_raise_from_cause)
AFTER_1(PyErr_FormatUnraisable, taipan_write_unraisable)
AFTER_3(PyErr_WarnFormat, taipan_warn)
AFTER_3(PyErr_ResourceWarning, taipan_warn_of_leak)
AFTER_6(PyErr_WarnExplicitFormat, taipan_warn_explicitly)

AFTER_2(PySys_Audit, taipan_audit)
AFTER_1(PySys_WriteStdout, taipan_print_to_stdout)
AFTER_1(PySys_WriteStderr, taipan_print_to_stderr)
AFTER_1(PySys_FormatStdout, taipan_format_to_stdout)
AFTER_1(PySys_FormatStderr, taipan_format_to_stderr)
