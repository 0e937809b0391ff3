"""Switch the JIT on and off, and see what it has done."""

import sys
from collections.abc import Callable
from typing import Any

__all__ = ["disable", "enable", "is_compiled", "is_enabled", "report", "statistics"]

_jit: Any = vars(sys)["_jit"]

enable: Callable[[], None] = _jit.enable
disable: Callable[[], None] = _jit.disable
is_enabled: Callable[[], bool] = _jit.is_enabled
is_compiled: Callable[[object], bool] = _jit.is_compiled
statistics: Callable[[], dict[str, int]] = _jit.statistics
report: Callable[[], str] = _jit.report
