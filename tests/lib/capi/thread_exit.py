"""A thread of C's own can end itself through the API, which unwinds its stack."""
import ctypes

libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
assert libc.pthread_create(ctypes.byref(thread), None, ctypes.pythonapi.PyThread_exit_thread, None) == 0
assert libc.pthread_join(thread, None) == 0
