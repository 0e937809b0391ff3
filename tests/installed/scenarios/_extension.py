"""A source package whose module `twice` is written in C."""

from _user import write

BACKENDS = {"setuptools==84.2.1": "setuptools.build_meta", "scikit-build-core": "scikit_build_core.build"}
SETUPTOOLS, CMAKE = BACKENDS


def write_package(folder, backend):
    write(f"{folder}/pyproject.toml", f"""
[build-system]
requires = ["{backend}"]
build-backend = "{BACKENDS[backend]}"

[project]
name = "twice"
version = "1"

[tool.setuptools]
ext-modules = [{{ name = "twice", sources = ["twice.c"] }}]
""")
    write(f"{folder}/CMakeLists.txt", """
cmake_minimum_required(VERSION 3.18)
project(twice LANGUAGES C)
find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
python_add_library(twice MODULE twice.c WITH_SOABI)
install(TARGETS twice DESTINATION .)
""")
    write(f"{folder}/twice.c", """
#include <Python.h>
static PyObject *twice(PyObject *module, PyObject *value) { return PyNumber_Add(value, value); }
static PyMethodDef functions[] = {{"twice", twice, METH_O}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "twice", 0, 0, functions};
PyMODINIT_FUNC PyInit_twice(void) { return PyModuleDef_Init(&definition); }
""")
