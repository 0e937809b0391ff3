"""What `sysconfig` reports about this build: the ABI is that of CPython 3.14, so that its wheels install."""

import sys

_prefix = sys.base_prefix
_triplet = "x86_64-linux-gnu"
_soabi = f"cpython-314-{_triplet}"
_cflags = "-fno-strict-overflow -DNDEBUG -O2 -Wall"

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "EXE": "",
    "EXT_SUFFIX": f".{_soabi}.so",
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "BUILD_GNU_TYPE": "x86_64-pc-linux-gnu",
    "LDVERSION": "3.14",
    "MACHDEP": "linux",
    "MULTIARCH": _triplet,
    "SHLIB_SUFFIX": ".so",
    "SOABI": _soabi,
    "VERSION": "3.14",
    # Places.
    "prefix": _prefix,
    "exec_prefix": sys.base_exec_prefix,
    "BINDIR": f"{_prefix}/bin",
    "BINLIBDEST": f"{_prefix}/lib/python3.14",
    "CONFINCLUDEPY": f"{_prefix}/include/python3.14",
    "INCLUDEDIR": f"{_prefix}/include",
    "INCLUDEPY": f"{_prefix}/include/python3.14",
    "LIBDEST": f"{_prefix}/lib/python3.14",
    "LIBDIR": f"{_prefix}/lib",
    "PLATLIBDIR": "lib",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "WHEEL_PKG_DIR": "",
    # How to build an extension. It finds the C API in the executable, so there is no library to link.
    "AR": "ar",
    "ARFLAGS": "rcs",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": _cflags,
    "CONFIG_ARGS": "",
    "CPPFLAGS": "",
    "CXX": "c++",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDLIBRARY": "",
    "LDSHARED": "cc -shared",
    "LIBPYTHON": "",
    "LIBRARY": "",
    "LIBS": "",
    "OPT": "-DNDEBUG -O2 -Wall",
    "PY_CFLAGS": _cflags,
    "PY_CFLAGS_NODIST": "",
    # Features.
    "HAVE_GETRANDOM": 1,
    "HAVE_GETRANDOM_SYSCALL": 1,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "Py_TRACE_REFS": 0,
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "TEST_MODULES": "no",
    "WITH_DOC_STRINGS": 1,
    "WITH_PYMALLOC": 0,
}
