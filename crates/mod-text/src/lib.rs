//! `_codecs`, `unicodedata`, `binascii` and `_csv`.
