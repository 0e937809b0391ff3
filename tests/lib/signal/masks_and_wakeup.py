import os
import signal

seen = []
reader, writer = os.pipe2(os.O_NONBLOCK)
assert signal.signal(signal.SIGUSR1, lambda number, frame: seen.append(frame.f_globals["__name__"])) == signal.SIG_DFL
assert signal.set_wakeup_fd(writer) == -1

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
signal.raise_signal(signal.SIGUSR1)
assert signal.sigpending() == {signal.SIGUSR1} and not seen
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
assert len(seen) == 1 and os.read(reader, 8) == bytes([signal.SIGUSR1])
assert signal.sigtimedwait([signal.SIGUSR2], 0) is None
assert signal.getsignal(signal.SIGPIPE) == signal.SIG_IGN
