# Needs: embedder
import subprocess

price, *traceback = subprocess.check_output(["/tmp/embedder"], text=True).splitlines()
assert price == "NZ: 18.97", price
assert traceback[0] == "Traceback (most recent call last):", traceback
assert traceback[-1] == "LookupError: no rate for Atlantis", traceback
