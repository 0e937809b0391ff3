/* Lets CMake go on to the compiler, and so to the message in Python.h. */
#define PY_VERSION "3.14.0"
#include "Python.h"
