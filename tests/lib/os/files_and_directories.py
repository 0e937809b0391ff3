import os
import stat

os.makedirs("top/sub")
with open("top/file", "wb") as file:
    file.write(b"12345")
os.symlink("sub", "top/link")
os.symlink("nowhere", "top/broken")
os.close(os.open(b"top/\xff", os.O_CREAT | os.O_WRONLY))
assert sorted(os.listdir("top")) == ["broken", "file", "link", "sub", "\udcff"]
assert b"\xff" in os.listdir(b"top")

with os.scandir("top") as entries:
    kinds = {entry.path: (entry.is_dir(), entry.is_file(), entry.is_symlink()) for entry in entries}
assert kinds["top/link"] == (True, False, True) and kinds["top/broken"] == (False, False, True)
assert kinds["top/file"] == (False, True, False)

folder = os.open("top", os.O_RDONLY)
assert os.listdir(folder) == os.listdir(folder) != []
os.chmod("file", 0o4640, dir_fd=folder)
os.utime("file", ns=(1_500_000_000, -1), dir_fd=folder)
status = os.stat("top/file")
assert (status.st_size, status.st_atime, status.st_mtime_ns, status[stat.ST_MTIME]) == (5, 1.5, -1, -1)
assert stat.filemode(status.st_mode) == "-rwSr-----"
assert os.stat_result(tuple(status)).st_atime == 1

try:
    os.rename("absent", "other")
except FileNotFoundError as error:
    assert (error.filename, error.filename2) == ("absent", "other")
else:
    raise AssertionError

# More entries than one read of the directory brings.
names = {f"{number:0100}" for number in range(600)}
for name in names:
    os.link("top/file", f"top/sub/{name}")
assert set(os.listdir("top/sub")) == {entry.name for entry in os.scandir("top/sub")} == names
