//! The Chinese, Japanese and Korean codecs, as resumable steps.
