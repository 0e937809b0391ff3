#error "Taipan builds extensions with CPython 3.14's headers. Install them (python3.14-dev, or python3.14-devel), or put a python3.14 that has them on PATH."

/* Only a missing file stops the compiler, before hundreds of other errors bury that one. */
#include <python3.14-dev>
