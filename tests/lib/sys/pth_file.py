import os
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as folder:
    executable, library = os.path.join(folder, "python"), os.path.dirname(os.__file__)
    os.symlink(sys.executable, executable)
    with open(executable + "._pth", "w", newline="\r\n") as file:
        file.write(f"# A comment.\n\n{library}\nnear\n")
    script = "import sys; print(sys.path, sys.flags.isolated, sys.flags.no_site)"
    output = subprocess.check_output([executable, "-c", script], text=True)
    assert output == f"{[library, os.path.join(folder, 'near')]} 1 1\n", output
