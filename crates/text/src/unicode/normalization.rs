//! The four normal forms.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use unicode_normalization::IsNormalized;
use unicode_normalization::char::{compose, decompose_canonical, decompose_compatible};

use super::combining;
use crate::{Text, TextBuf, Unit, with_units};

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

/// Whether a character is a starter that this form neither changes nor joins to the one before it.
#[inline]
fn is_inert(form: Form, code: u32) -> bool {
    const KNOWN: u8 = 0x80;
    /// For each character of the basic plane that was asked about, a bit for each form.
    static ANSWERS: [AtomicU8; 0x1_0000] = [const { AtomicU8::new(0) }; _];
    #[cold]
    fn learn(code: u32, answers: &AtomicU8) -> u8 {
        let passes = |form: &Form| combining(code) == 0 && check_codes(*form, [code].into_iter()) == IsNormalized::Yes;
        let forms = [Form::Nfc, Form::Nfkc, Form::Nfd, Form::Nfkd].into_iter().filter(passes);
        let bits = forms.fold(KNOWN, |bits, form| bits | 1 << form as u8);
        answers.store(bits, Relaxed);
        bits
    }
    ANSWERS.get(code as usize).is_some_and(|answers| {
        let bits = answers.load(Relaxed);
        (if bits == 0 { learn(code, answers) } else { bits }) & 1 << form as u8 != 0
    })
}

fn quick_check(form: Form, text: Text<'_>) -> IsNormalized {
    if text.is_ascii() {
        return IsNormalized::Yes;
    }
    match with_units!(text, |units| units.iter().position(|unit| !is_inert(form, unit.code()))) {
        None => IsNormalized::Yes,
        Some(first) => {
            let rest = text.slice(first..).chars();
            check_codes(form, rest.map(|code| if is_inert(form, code) { b' '.into() } else { code }))
        }
    }
}

fn check_codes(form: Form, codes: impl Iterator<Item = u32>) -> IsNormalized {
    // Like a surrogate, the replacement character combines with nothing.
    let chars = codes.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    match form {
        Form::Nfc => unicode_normalization::is_nfc_quick(chars),
        Form::Nfkc => unicode_normalization::is_nfkc_quick(chars),
        Form::Nfd => unicode_normalization::is_nfd_quick(chars),
        Form::Nfkd => unicode_normalization::is_nfkd_quick(chars),
    }
}

/// Only known characters are decomposed, but any may combine.
pub(super) fn normalize_known(form: Form, text: Text<'_>, is_known: fn(u32) -> bool) -> TextBuf {
    let mut codes = Vec::with_capacity(text.len() + text.len() / 4 + 16);
    let (mut last_class, mut is_ordered) = (0, true);
    with_units!(text, |units| for code in units.iter().map(|unit| unit.code()) {
        if is_inert(Form::Nfkd, code) {
            codes.push(code);
            last_class = 0;
            continue;
        }
        let mut push = |code: u32| {
            let class = combining(code);
            is_ordered &= class == 0 || class >= last_class;
            last_class = class;
            codes.push(code);
        };
        match (char::from_u32(code).filter(|_| is_known(code)), form) {
            (None, _) => push(code),
            (Some(c), Form::Nfc | Form::Nfd) => decompose_canonical(c, |part| push(part.into())),
            (Some(c), Form::Nfkc | Form::Nfkd) => decompose_compatible(c, |part| push(part.into())),
        }
    });
    if !is_ordered {
        codes.split_mut(|&code| combining(code) == 0).for_each(|marks| marks.sort_by_key(|&code| combining(code)));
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
        if let Some(starter) = starter
            .filter(|&starter| !is_inert(Form::Nfc, code) && (starter == len - 1 || combining(codes[len - 1]) < class))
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
