"""What `sysconfig` reports about this build: the ABI is that of CPython 3.14, so that its wheels install."""

import os
import sys


def _find_headers() -> str:
    """Extensions are built with CPython's own headers. Without them, they get some that say what to install."""
    programs = (os.path.join(folder, "python3.14") for folder in os.get_exec_path() if os.path.isabs(folder))
    prefixes = [os.path.dirname(os.path.dirname(os.path.realpath(it))) for it in programs if os.path.exists(it)]
    for prefix in [sys.base_prefix, *prefixes, "/usr/local", "/usr"]:
        folder = os.path.dirname(os.path.realpath(f"{prefix}/include/python3.14/Python.h"))
        if os.path.isfile(f"{folder}/object.h"):
            return folder
    return os.path.join(os.path.dirname(__file__), "taipan", "include")


def _link_headers(source: str) -> None:
    """CMake and many makefiles look in `sysconfig.get_path("include")`, which is always below the prefix.

    Installers add packages' headers there, so it gets a link to each of CPython's, and is not a link itself.
    """
    folder = f"{sys.base_prefix}/include/python3.14"
    is_unpacked = os.path.islink(os.path.dirname(folder))
    if not is_unpacked or os.path.realpath(f"{folder}/Python.h") == os.path.realpath(f"{source}/Python.h"):
        return
    os.makedirs(folder, exist_ok=True)
    names = [name for name in os.listdir(source) if name.endswith(".h") or name in ("cpython", "internal")]
    # Other processes may be looking, and take Python.h as the sign that all are there.
    for name in sorted(names, key=lambda name: name == "Python.h"):
        link = f"{folder}/{os.urandom(8).hex()}"
        os.symlink(f"{source}/{name}", link)
        os.replace(link, f"{folder}/{name}")


_headers = _find_headers()
try:
    _link_headers(_headers)
except OSError:
    pass  # The prefix is read-only. Most tools go by INCLUDEPY, and do not need the links.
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
    "PY_SSL_DEFAULT_CIPHERS": 1,
    "SHLIB_SUFFIX": ".so",
    "SOABI": _soabi,
    "VERSION": "3.14",
    # Places.
    "prefix": _prefix,
    "exec_prefix": sys.base_exec_prefix,
    "BINDIR": f"{_prefix}/bin",
    "BINLIBDEST": f"{_prefix}/lib/python3.14",
    "CONFINCLUDEPY": _headers,
    "INCLUDEDIR": f"{_prefix}/include",
    "INCLUDEPY": _headers,
    "LIBDEST": f"{_prefix}/lib/python3.14",
    "LIBDIR": f"{_prefix}/lib",
    "LIBPC": f"{_prefix}/lib/pkgconfig",
    "LIBPL": f"{_prefix}/lib/python3.14/config-3.14-{_triplet}",
    "DESTLIB": f"{_prefix}/lib/python3.14",
    "DESTSHARED": f"{_prefix}/lib/python3.14/lib-dynload",
    "MANDIR": f"{_prefix}/share/man",
    "SCRIPTDIR": f"{_prefix}/lib",
    "datarootdir": f"{_prefix}/share",
    "srcdir": ".",
    "PLATLIBDIR": "lib",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "WHEEL_PKG_DIR": "",
    # How to build an extension. It finds the C API in the executable, so there is no library to link.
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BASECFLAGS": "-fno-strict-overflow",
    "BLDLIBRARY": "",
    "BLDSHARED": "cc -shared",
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
    "LIBM": "-lm",
    "LINKCC": "cc",
    "LINKFORSHARED": "",
    "LOCALMODLIBS": "",
    "MODLIBS": "",
    "PYTHONFRAMEWORK": "",
    "PY_CORE_LDFLAGS": "",
    "PY_CPPFLAGS": "",
    "PY_LDFLAGS": "",
    "PY_LDFLAGS_NODIST": "",
    "SHLIBS": "",
    "SYSLIBS": "-lm",
    "OPT": "-DNDEBUG -O2 -Wall",
    "PY_CFLAGS": _cflags,
    "PY_CFLAGS_NODIST": "",
    # Features.
    "ABI_THREAD": "",
    "ANDROID_API_LEVEL": 0,
    "DOUBLE_IS_LITTLE_ENDIAN_IEEE754": 1,
    "ENABLE_IPV6": 1,
    "HAVE_BROKEN_SEM_GETVALUE": 0,
    "HAVE_GETRANDOM": 1,
    "HAVE_GETRANDOM_SYSCALL": 1,
    "HAVE_SEM_OPEN": 1,
    "POSIX_SEMAPHORES_NOT_ENABLED": 0,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "Py_HASH_ALGORITHM": 0,
    "Py_REMOTE_DEBUG": 0,
    "Py_STATS": 0,
    "Py_TRACE_REFS": 0,
    "TEST_MODULES": "no",
    "WITH_DOC_STRINGS": 1,
    "WITH_DTRACE": 0,
    "WITH_MIMALLOC": 0,
    "WITH_PYMALLOC": 0,
    "WITH_VALGRIND": 0,
}

_sizes = {
    1: "_BOOL",
    2: "SHORT",
    4: "FLOAT INT PID_T PTHREAD_KEY_T WCHAR_T",
    8: "DOUBLE LONG LONG_LONG OFF_T PTHREAD_T SIZE_T TIME_T UINTPTR_T VOID_P",
    16: "FPOS_T LONG_DOUBLE",
}
build_time_vars |= {f"SIZEOF_{name}": size for size, names in _sizes.items() for name in names.split()}
build_time_vars |= {"ALIGNOF_LONG": 8, "ALIGNOF_MAX_ALIGN_T": 16, "ALIGNOF_SIZE_T": 8}
