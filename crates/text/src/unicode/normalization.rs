//! The four normal forms.

use unicode_normalization::IsNormalized;
use unicode_normalization::char::{compose, decompose_canonical, decompose_compatible};

use super::combining;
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

/// Only known characters are decomposed, but any may combine.
pub(super) fn normalize_known(form: Form, text: Text<'_>, is_known: fn(u32) -> bool) -> TextBuf {
    let mut codes = Vec::with_capacity(text.len());
    for code in text.chars() {
        match (char::from_u32(code).filter(|c| !c.is_ascii() && is_known(code)), form) {
            (None, _) => codes.push(code),
            (Some(c), Form::Nfc | Form::Nfd) => decompose_canonical(c, |part| codes.push(part.into())),
            (Some(c), Form::Nfkc | Form::Nfkd) => decompose_compatible(c, |part| codes.push(part.into())),
        }
    }
    for marks in codes.split_mut(|&code| combining(code) == 0).filter(|marks| marks.len() > 1) {
        marks.sort_by_key(|&code| combining(code));
    }
    if matches!(form, Form::Nfc | Form::Nfkc) {
        recompose(&mut codes);
    }
    Text::Ucs4(&codes).into()
}

/// Joins each character to the last starter, if they have a composite and no mark in between blocks it.
fn recompose(codes: &mut Vec<u32>) {
    let (mut starter, mut len) = (None, 0);
    for at in 0..codes.len() {
        let (code, class) = (codes[at], combining(codes[at]));
        if let Some(starter) =
            starter.filter(|&starter| code >= 0x80 && (starter == len - 1 || combining(codes[len - 1]) < class))
            && let Some(composite) =
                char::from_u32(codes[starter]).zip(char::from_u32(code)).and_then(|(base, mark)| compose(base, mark))
        {
            codes[starter] = composite.into();
            continue;
        }
        if class == 0 {
            starter = Some(len);
        }
        codes[len] = code;
        len += 1;
    }
    codes.truncate(len);
}
