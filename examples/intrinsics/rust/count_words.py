"""Calls Rust. First: rustc -O --edition 2024 --crate-type cdylib words.rs"""

from pathlib import Path

import taipan.intrinsics

words = taipan.intrinsics.load(Path(__file__).with_name("words.yaml"))

print("checksums:", words.checksum(b"abc"), words.checksum(2026))
assert (words.checksum(b"abc"), words.checksum(2026)) == (294, 10)

tally = words.tally.new()
try:
    most = max(words.tally.add(tally, word) for word in "The naïve and the NAÏVE and THE rest".split() * 10_000)
finally:
    words.tally.free(tally)
print("the commonest word comes", most, "times")
assert most == 30_000
