# Needs: cargo
from _user import check_installation

check_installation("/tmp/cargo/bin/taipan", "/tmp/cargo/bin/taipan")
