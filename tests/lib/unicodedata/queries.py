import unicodedata
from unicodedata import ucd_3_2_0 as old

from _support import message


assert unicodedata.name("각") == "HANGUL SYLLABLE GAG" and unicodedata.name("\0", None) is None
assert unicodedata.lookup("euro sign") == "€" and unicodedata.lookup("LINE FEED") == "\n"
assert unicodedata.lookup("KEYCAP DIGIT ONE") == "1\ufe0f\u20e3"
for loose in "EUROSIGN", "EURO  SIGN", "EURO_SIGN", "", "-":
    message(KeyError, lambda loose=loose: unicodedata.lookup(loose))

assert (unicodedata.decimal("٣"), unicodedata.digit("²"), unicodedata.numeric("¾")) == (3, 2, 0.75)
assert (unicodedata.category("😀"), unicodedata.east_asian_width("😀"), old.category("😀")) == ("So", "W", "Cn")
assert unicodedata.decomposition("½") == "<fraction> 0031 2044 0032"

assert unicodedata.normalize("NFC", "e\u0301\ud800\u0301") == "é\ud800\u0301"
assert unicodedata.normalize("NFKD", "ﬁé") == "fie\u0301"
assert not unicodedata.is_normalized("NFC", "e\u0301") and unicodedata.is_normalized("NFC", "x\u0301")
assert old.normalize("NFKC", "\u1d2cﬁ") == "\u1d2cfi"
