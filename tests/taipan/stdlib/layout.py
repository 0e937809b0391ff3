# Tools find the library where sysconfig says, and packages go where an upgrade leaves them alone.
import os
import site
import sys
import sysconfig

library = sysconfig.get_path("stdlib")
assert library == os.path.dirname(os.__file__) == os.path.join(sys.prefix, "lib", "python3.14")
assert os.path.isfile(os.path.join(library, "LICENSE.txt"))
assert site.getsitepackages() == [sysconfig.get_path("purelib")]
for target in "purelib", "scripts":
    assert not os.path.realpath(sysconfig.get_path(target)).startswith(os.path.realpath(sys.prefix))
assert sysconfig.get_config_var("EXT_SUFFIX") == ".cpython-314-x86_64-linux-gnu.so"

# Build tools look for headers in two places, and find the same in each: CPython's, or those that say what to install.
assert os.path.samefile(f"{sysconfig.get_path('include')}/Python.h", f"{sysconfig.get_config_var('INCLUDEPY')}/Python.h")
