/* An extension that uses the C API as compiled wheels do, reading objects and slots without a call. */

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct Object { int64_t count; struct Class *class; } Object;
typedef Object *O;
/* A class is addressed by word. */
typedef struct Class { Object head; void *words[50]; } Class;
#define WORD(n) words[(n) - 2]
enum { NAME = 3, SIZE, DEALLOC = 6, VECTORCALL_OFFSET, NUMBER = 12, CALL = 16, GETATTRO = 18, FLAGS = 21, DOC, TRAVERSE, CLEAR,
       WEAK_OFFSET = 26, NEXT = 28, METHODS, MEMBERS, GETSET, BASE, DICT_OFFSET = 36, INIT, ALLOC, NEW, FREE, BASES = 42 };
#define SLOT(class, n, type) ((type)(class)->WORD(n))
enum { SUBCLASSABLE = 1 << 10, VECTORCALL = 1 << 11, COLLECTED = 1 << 14, HEAP = 1 << 9 };
#define STATIC_HEAD {3u << 30, NULL}

typedef struct { const char *name; void *function; int flags; const char *doc; } Method;
typedef struct { const char *name; int kind; ptrdiff_t offset; int flags; const char *doc; } Member;
typedef struct { const char *name; void *get, *set; const char *doc; void *closure; } GetSet;
typedef struct { int id; void *value; } Slot;
typedef struct { const char *name; int size, item_size; unsigned flags; Slot *slots; } Spec;
typedef struct { void *start; O owner; ptrdiff_t len, item_size; int read_only, dimensions; char *format; ptrdiff_t *shape, *strides, *suboffsets; void *internal; } Buffer;
typedef int (*Visit)(O, void *);

extern Object _Py_NoneStruct, _Py_NotImplementedStruct;
extern Class PyType_Type, PyLong_Type, PyFloat_Type, PyList_Type, PyTuple_Type, PyDict_Type, PyCFunction_Type, PyCell_Type;
extern O PyExc_ValueError, PyExc_IndexError, PyExc_StopIteration;
void _Py_Dealloc(O), PyObject_GC_UnTrack(void *), PyObject_ClearWeakRefs(O), PyErr_SetString(O, const char *), PyErr_SetObject(O, O);
void PyBuffer_Release(Buffer *), PyEval_RestoreThread(void *), PyGILState_Release(int);
void *PyMem_Realloc(void *, size_t), *PyEval_SaveThread(void), *PyModule_GetState(O), *PyType_GetModuleState(Class *), *PyThreadState_Get(void);
O PyLong_FromLong(long), PyFloat_FromDouble(double), Py_BuildValue(const char *, ...), PyType_GenericNew(Class *, O, O);
O PyType_FromMetaclass(Class *, O, Spec *, O), PyModuleDef_Init(void *), PyObject_CallNoArgs(O), PyErr_Occurred(void), PyObject_SelfIter(O);
O PyCode_NewEmpty(const char *, const char *, int), PyFrame_New(void *, O, O, O), PyDict_New(void), PyBytes_FromStringAndSize(void *, ptrdiff_t);
O PyObject_GenericGetDict(O, void *), PyList_New(ptrdiff_t), PyTuple_New(ptrdiff_t), PyObject_Call(O, O, O);
long PyLong_AsLong(O);
int PyModule_AddType(O, Class *), PyModule_Add(O, const char *, O), PyType_IsSubtype(Class *, Class *), PyGILState_Ensure(void), PyTraceBack_Here(O);
int PyArg_ParseTuple(O, const char *, ...), PyObject_GetBuffer(O, Buffer *, int), PyBuffer_FillInfo(Buffer *, O, void *, ptrdiff_t, int, int);
int PyBuffer_ToContiguous(void *, Buffer *, ptrdiff_t, char), PyUnstable_Object_IsUniqueReferencedTemporary(O);

/* Counts in the whole first word, as extensions built for old versions do. */
static O retain(O object) { if ((int32_t)object->count >= 0) object->count++; return object; }
static void release(O object) { if (object && (int32_t)object->count >= 0 && --object->count == 0) _Py_Dealloc(object); }
static void clear(O *field) { O old = *field; *field = NULL; release(old); }
#define NONE (&_Py_NoneStruct)
static O or_none(O object) { return object ? object : NONE; }
static O fail(O class, const char *message) { PyErr_SetString(class, message); return NULL; }

/* Box: a static, collected class with members, a dict, weak references and a vectorcall. */

typedef struct { Object head; O item, dict, weak_references; void *vectorcall; int number; double real; } Box;
static Class BoxClass;
static long boxes_alive;

static O box_vectorcall(Box *self, O *arguments, size_t count, O names) { return Py_BuildValue("nO", count << 1 >> 1, or_none(names)); }
O PyVectorcall_Call(O, O, O);

static O box_new(Class *class, O arguments, O keywords) {
    Box *self = (Box *)SLOT(class, ALLOC, O (*)(Class *, ptrdiff_t))(class, 0);
    if (self) boxes_alive++, self->vectorcall = box_vectorcall;
    return (O)self;
}

static int box_init(Box *self, O arguments, O keywords) {
    return PyArg_ParseTuple(arguments, "|i", &self->number) ? 0 : -1;
}

static int box_traverse(Box *self, Visit visit, void *argument) {
    return (self->item && visit(self->item, argument)) || (self->dict && visit(self->dict, argument));
}

static int box_clear(Box *self) { clear(&self->item); clear(&self->dict); return 0; }

static void box_dealloc(Box *self) {
    PyObject_GC_UnTrack(self);
    if (self->weak_references) PyObject_ClearWeakRefs((O)self);
    box_clear(self);
    boxes_alive--;
    SLOT(self->head.class, FREE, void (*)(void *))(self);
}

static O box_add(O a, O b) {
    if (!PyType_IsSubtype(a->class, &BoxClass) || b->class != &PyLong_Type) return &_Py_NotImplementedStruct;
    return PyLong_FromLong(((Box *)a)->number + PyLong_AsLong(b));
}

/* Says which operands nothing else holds. */
static O box_subtract(O a, O b) {
    return Py_BuildValue("ii", PyUnstable_Object_IsUniqueReferencedTemporary(a), PyUnstable_Object_IsUniqueReferencedTemporary(b));
}

static O box_scaled(Box *self, void *factor) { return PyLong_FromLong(self->number * (long)factor); }
static O pair(O self, O argument) { return Py_BuildValue("OO", or_none(self), or_none(argument)); }
static O triple(O self, O arguments, O keywords) { return Py_BuildValue("OOO", self, arguments, or_none(keywords)); }
static O last(O self, O *arguments, ptrdiff_t count) { return retain(count ? arguments[count - 1] : NONE); }

static void *box_numbers[36] = {box_add, box_subtract};
static Member box_members[] = {{"item", 16, offsetof(Box, item)}, {"number", 1, offsetof(Box, number)}, {"real", 4, offsetof(Box, real), 1}, {0}};
static GetSet box_getset[] = {{"tripled", box_scaled, NULL, "Thrice the number.", (void *)3}, {"__dict__", PyObject_GenericGetDict}, {0}};
static Method box_methods[] = {
    {"none", pair, 0x4, "none($self, /)\n--\n\nTakes nothing."}, {"one", pair, 0x8}, {"any", triple, 0x3}, {"last", last, 0x80},
    {"of_class", pair, 0x18}, {"of_nothing", pair, 0x28}, {0},
};
static Class BoxClass = {
    STATIC_HEAD, .WORD(NAME) = "sample.Box", .WORD(SIZE) = (void *)sizeof(Box), .WORD(DOC) = "Box(number=0, /)\n--\n\nHolds an item.",
    .WORD(FLAGS) = (void *)(SUBCLASSABLE | COLLECTED | VECTORCALL), .WORD(NEW) = box_new, .WORD(INIT) = box_init, .WORD(DEALLOC) = box_dealloc,
    .WORD(TRAVERSE) = box_traverse, .WORD(CLEAR) = box_clear, .WORD(NUMBER) = box_numbers, .WORD(CALL) = PyVectorcall_Call,
    .WORD(METHODS) = box_methods, .WORD(MEMBERS) = box_members, .WORD(GETSET) = box_getset, .WORD(DICT_OFFSET) = (void *)offsetof(Box, dict),
    .WORD(WEAK_OFFSET) = (void *)offsetof(Box, weak_references), .WORD(VECTORCALL_OFFSET) = (void *)offsetof(Box, vectorcall),
};

/* Meta: a static metaclass that adds a field to its classes. */

static Member meta_members[] = {{"tag", 2, 936}, {0}};
static Class MetaClass = {STATIC_HEAD, .WORD(NAME) = "sample.Meta", .WORD(SIZE) = (void *)944, .WORD(FLAGS) = (void *)SUBCLASSABLE, .WORD(MEMBERS) = meta_members};

/* Real: names a class with no fields as its base, and takes its layout from another, as NumPy's float64 does. */

static Class AbstractClass = {STATIC_HEAD, .WORD(NAME) = "sample.Abstract"};
static Class RealClass = {STATIC_HEAD, .WORD(NAME) = "sample.Real", .WORD(SIZE) = (void *)24, .WORD(BASE) = &AbstractClass};

/* Row: a heap class that is a sequence of four bytes, a buffer, and an iterator that returns a value. */

typedef struct { Object head; unsigned char bytes[4]; int exports, position; } Row;

static ptrdiff_t row_length(Row *self) { return 4; }
static O row_item(Row *self, ptrdiff_t at) { return at < 0 || at >= 4 ? fail(PyExc_IndexError, "outside") : PyLong_FromLong(self->bytes[at]); }
static int row_export(Row *self, Buffer *view, int request) { self->exports++; return PyBuffer_FillInfo(view, (O)self, self->bytes, 4, 0, request); }
static void row_end_export(Row *self, Buffer *view) { self->exports--; }
static O row_next(Row *self) { return self->position < 4 ? row_item(self, self->position++) : fail(PyExc_StopIteration, "done"); }
static O row_radd(O a, O b) { return Py_BuildValue("s", "row"); }
static O row_state(O self, Class *definer, O *arguments, size_t count, O names) { return PyLong_FromLong(*(long *)PyType_GetModuleState(definer)); }

static Member row_members[] = {{"exports", 1, offsetof(Row, exports), 1}, {0}};
static Method row_methods[] = {{"state", row_state, 0x282}, {0}};
static Slot row_slots[] = {
    {45, row_length}, {44, row_item}, {1, row_export}, {2, row_end_export}, {62, PyObject_SelfIter}, {63, row_next}, {7, row_radd},
    {72, row_members}, {64, row_methods}, {0},
};
static Spec row_spec = {"sample.Row", sizeof(Row), 0, SUBCLASSABLE, row_slots};

/* A heap class that adds a number to any base whose instances have a fixed size. */

static O extend(O module, O base) {
    Member members[] = {{"extra", 2, 0, 8}, {0}};
    Slot slots[] = {{72, members}, {0}};
    Spec spec = {"sample.Extended", -8, 0, SUBCLASSABLE, slots};
    return PyType_FromMetaclass(NULL, module, &spec, base);
}

/* Adds up the numbers in nested lists, tuples and cells by reading their memory. */
static double total_of(O object) {
    void **words = (void **)object;
    ptrdiff_t size = (ptrdiff_t)words[2];
    double sum = 0;
    if (object->class == &PyFloat_Type) return *(double *)&words[2];
    if (object->class == &PyCell_Type) return total_of(words[2]);
    if (object->class == &PyLong_Type) {
        for (ptrdiff_t at = size >> 3; at--;) sum = sum * (1 << 30) + ((uint32_t *)&words[3])[at];
        return sum * (1 - (size & 3));
    }
    O *items = object->class == &PyList_Type ? words[3] : (O *)&words[4];
    for (ptrdiff_t at = 0; at < size; at++) sum += total_of(items[at]);
    return sum;
}

static O total(O module, O object) { return PyFloat_FromDouble(total_of(object)); }
static O alive(O module, O unused) { return PyLong_FromLong(boxes_alive); }

static O through_slots(O module, O *arguments, ptrdiff_t count) {
    Class *class = (Class *)arguments[0];
    return ((O (*)(O, O))SLOT(class, NUMBER, void **)[0])(arguments[1], arguments[2]);
}

/* Calls a built-in function through its definition, if that takes a vector. */
static O through_definition(O module, O *arguments, ptrdiff_t count) {
    void **function = (void **)arguments[0];
    Method *definition = function[2];
    if (definition->flags & 0x8) return ((O (*)(O, O))definition->function)(function[3], arguments[1]);
    return ((O (*)(O, O *, ptrdiff_t, O))definition->function)(function[3], arguments + 1, count - 1, NULL);
}

static O packed(O module, O exporter) {
    Buffer view;
    if (PyObject_GetBuffer(exporter, &view, 0x1c)) return NULL;
    char *bytes = malloc(view.len + 1);
    PyBuffer_ToContiguous(bytes, &view, view.len, 'C');
    O result = Py_BuildValue("Nsnn", PyBytes_FromStringAndSize(bytes, view.len), view.format, view.shape[0], view.strides[0]);
    free(bytes);
    PyBuffer_Release(&view);
    return result;
}

static O raise_at_line(O module, O line) {
    O code = PyCode_NewEmpty("sample.pyx", "generated", PyLong_AsLong(line)), globals = PyDict_New();
    O frame = PyFrame_New(PyThreadState_Get(), code, globals, NULL);
    ((int *)frame)[10] = PyLong_AsLong(line);
    fail(PyExc_ValueError, "from C");
    PyTraceBack_Here(frame);
    release(frame), release(code), release(globals);
    return NULL;
}

/* Gives a list's storage another size, as mypyc does. */
static O resize_storage(O module, O list) {
    void **words = (void **)list;
    words[3] = PyMem_Realloc(words[3], (size_t)words[2] * sizeof(O));
    words[4] = words[2];
    return NONE;
}

static O unfilled(O module, O unused) { return Py_BuildValue("NN", PyList_New(2), PyTuple_New(1)); }
static O second_member(O module, O class) { return Py_BuildValue("s", SLOT((Class *)class, MEMBERS, Member *)[1].name); }

/* Lazy: a class that nothing makes ready, and that says whether it was given one particular dict. */

static O password;
static O lazy_new(Class *class, O arguments, O keywords) { return PyLong_FromLong(keywords == password); }
static Class LazyClass = {{3u << 30, &PyType_Type}, .WORD(NAME) = "sample.Lazy", .WORD(NEW) = lazy_new};

/* Late: a class that is given weak references once it is ready. */
static Class LateClass = {STATIC_HEAD, .WORD(NAME) = "sample.Late", .WORD(SIZE) = (void *)24, .WORD(NEW) = PyType_GenericNew};

static O call_with_password(O module, O class) {
    O arguments = PyTuple_New(0), result = PyObject_Call(class, arguments, password);
    release(arguments);
    return result;
}

static O silent_failure(O module, O unused) { return NULL; }

static void *call_back(void *function) {
    int outer = PyGILState_Ensure(), inner = PyGILState_Ensure();
    O result = PyObject_CallNoArgs(function);
    PyGILState_Release(inner);
    PyGILState_Release(outer);
    return result;
}

static O on_new_thread(O module, O function) {
    pthread_t thread;
    void *state = PyEval_SaveThread(), *result;
    pthread_create(&thread, NULL, call_back, function);
    pthread_join(thread, &result);
    PyEval_RestoreThread(state);
    return result;
}

#ifdef MISSING
O PyNoSuchFunction(O, O);
#endif

static Method functions[] = {
    {"extend", extend, 0x8}, {"total", total, 0x8}, {"alive", alive, 0x4}, {"through_slots", through_slots, 0x80},
    {"through_definition", through_definition, 0x80}, {"packed", packed, 0x8}, {"raise_at_line", raise_at_line, 0x8},
    {"silent_failure", silent_failure, 0x4}, {"resize_storage", resize_storage, 0x8}, {"on_new_thread", on_new_thread, 0x8},
    {"unfilled", unfilled, 0x4}, {"second_member", second_member, 0x8}, {"call_with_password", call_with_password, 0x8},
#ifdef MISSING
    {"missing", PyNoSuchFunction, 0x4},
#endif
    {0},
};

static int execute(O module) {
    *(long *)PyModule_GetState(module) = 42;
    password = PyDict_New();
    if (PyModule_Add(module, "Lazy", (O)&LazyClass)) return -1;
    MetaClass.WORD(BASE) = &PyType_Type;
    if (PyModule_AddType(module, &BoxClass) || PyModule_AddType(module, &MetaClass)) return -1;
    if (PyModule_AddType(module, &AbstractClass) || PyModule_AddType(module, &LateClass)) return -1;
    LateClass.WORD(WEAK_OFFSET) = (void *)sizeof(Object);
    RealClass.WORD(BASES) = Py_BuildValue("OO", &AbstractClass, &PyFloat_Type);
    RealClass.WORD(NEW) = PyFloat_Type.WORD(NEW);
    if (PyModule_AddType(module, &RealClass)) return -1;
    return PyModule_Add(module, "Row", PyType_FromMetaclass(&MetaClass, module, &row_spec, NULL));
}

static Slot steps[] = {{2, execute}, {0}};
static struct { Object head; void *bookkeeping[3]; const char *name, *doc; ptrdiff_t state_size; Method *functions; Slot *steps; void *collector[3]; }
definition = {STATIC_HEAD, {0}, "sample", "A sample.", sizeof(long), functions, steps};

O PyInit_sample(void) { return PyModuleDef_Init(&definition); }
