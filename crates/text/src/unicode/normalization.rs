//! The four normal forms.

use unicode_normalization::{IsNormalized, UnicodeNormalization};

use crate::{Text, TextBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Nfc,
    Nfkc,
    Nfd,
    Nfkd,
}

pub fn normalize(form: Form, text: Text<'_>) -> TextBuf {
    if quick_check(form, text) == IsNormalized::Yes { text.into() } else { normalize_known(form, text, |_| true) }
}

pub fn is_normalized(form: Form, text: Text<'_>) -> bool {
    match quick_check(form, text) {
        IsNormalized::Maybe => normalize_known(form, text, |_| true).as_text() == text,
        answer => answer == IsNormalized::Yes,
    }
}

fn quick_check(form: Form, text: Text<'_>) -> IsNormalized {
    if text.is_ascii() {
        return IsNormalized::Yes;
    }
    // Like a surrogate, the replacement character combines with nothing.
    let chars = text.chars().map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    match form {
        Form::Nfc => unicode_normalization::is_nfc_quick(chars),
        Form::Nfkc => unicode_normalization::is_nfkc_quick(chars),
        Form::Nfd => unicode_normalization::is_nfd_quick(chars),
        Form::Nfkd => unicode_normalization::is_nfkd_quick(chars),
    }
}

/// Normalises the runs of known characters. Surrogates and unknown characters stay as they are, between the runs.
pub(super) fn normalize_known(form: Form, text: Text<'_>, is_known: fn(u32) -> bool) -> TextBuf {
    let mut out = TextBuf::with_capacity(text.len());
    let mut run = String::new();
    for code in text.chars() {
        if code < 0x80 {
            // Nothing combines with a following ASCII character, so a run can end before it.
            append_normalized(form, &run, &mut out);
            run.clear();
            run.push(code as u8 as char);
        } else if let Some(c) = char::from_u32(code).filter(|_| is_known(code)) {
            run.push(c);
        } else {
            append_normalized(form, &run, &mut out);
            run.clear();
            out.push(code);
        }
    }
    append_normalized(form, &run, &mut out);
    out
}

fn append_normalized(form: Form, run: &str, out: &mut TextBuf) {
    match form {
        _ if run.len() <= 1 => out.push_latin1(run.as_bytes()),
        Form::Nfc => out.extend(run.nfc().map(u32::from)),
        Form::Nfkc => out.extend(run.nfkc().map(u32::from)),
        Form::Nfd => out.extend(run.nfd().map(u32::from)),
        Form::Nfkd => out.extend(run.nfkd().map(u32::from)),
    }
}
