import binascii
import queue
import struct
import weakref

for kind in binascii.Error, queue.Empty, struct.error:
    error = kind()
    assert weakref.ref(error)() is error
