//! The Chinese, Japanese and Korean codecs, as resumable steps like those of `taipan_text::codec`.
#![forbid(unsafe_code)]

mod hz;
mod iso2022;
mod stateless;
mod table;

use stateless::Extension;
use table::*;
use taipan_text::codec::{Decoded, Fault};
use taipan_text::{Text, TextBuf};

pub const ILLEGAL: &str = "illegal multibyte sequence";
pub const INCOMPLETE: &str = "incomplete multibyte sequence";

/// What a codec remembers between characters, in the form that `getstate` shows.
pub type State = [u8; 8];

/// Why a character was not converted.
enum Stop {
    /// The answer depends on input that has not come.
    Short,
    /// With how many units are at fault.
    Illegal(usize),
}

/// How many units of input were used.
type Step = Result<usize, Stop>;

enum Scheme {
    Stateless(&'static Source, Extension),
    Hz,
    Iso2022(&'static iso2022::Variant),
}

pub struct Codec {
    pub name: &'static str,
    /// The module that offers it, after `_codecs_`.
    pub family: &'static str,
    scheme: Scheme,
}

const fn codec(family: &'static str, name: &'static str, scheme: Scheme) -> Codec {
    Codec { name, family, scheme }
}

const fn plain(source: &'static Source) -> Scheme {
    Scheme::Stateless(source, Extension::None)
}

static CODECS: [Codec; 24] = [
    codec("cn", "gb2312", plain(&GB2312)),
    codec("cn", "gbk", plain(&GBK)),
    codec("cn", "gb18030", Scheme::Stateless(&GB18030, Extension::FourBytes)),
    codec("cn", "hz", Scheme::Hz),
    codec("tw", "big5", plain(&BIG5)),
    codec("tw", "cp950", plain(&CP950)),
    codec("hk", "big5hkscs", plain(&BIG5_HKSCS)),
    codec("kr", "euc_kr", Scheme::Stateless(&EUC_KR, Extension::SpelledSyllables)),
    codec("kr", "cp949", plain(&CP949)),
    codec("kr", "johab", plain(&JOHAB)),
    codec("jp", "shift_jis", plain(&SHIFT_JIS)),
    codec("jp", "cp932", plain(&CP932)),
    codec("jp", "shift_jis_2004", plain(&SHIFT_JIS_2004)),
    codec("jp", "shift_jisx0213", plain(&SHIFT_JIS_2000)),
    codec("jp", "euc_jp", plain(&EUC_JP)),
    codec("jp", "euc_jis_2004", plain(&EUC_JIS_2004)),
    codec("jp", "euc_jisx0213", plain(&EUC_JIS_2000)),
    codec("iso2022", "iso2022_kr", Scheme::Iso2022(&iso2022::KR)),
    codec("iso2022", "iso2022_jp", Scheme::Iso2022(&iso2022::JP)),
    codec("iso2022", "iso2022_jp_1", Scheme::Iso2022(&iso2022::JP_1)),
    codec("iso2022", "iso2022_jp_2", Scheme::Iso2022(&iso2022::JP_2)),
    codec("iso2022", "iso2022_jp_2004", Scheme::Iso2022(&iso2022::JP_2004)),
    codec("iso2022", "iso2022_jp_3", Scheme::Iso2022(&iso2022::JP_3)),
    codec("iso2022", "iso2022_jp_ext", Scheme::Iso2022(&iso2022::JP_EXT)),
];

/// Takes steps from `at` to `end`, and returns the position reached.
#[inline(always)]
fn run(mut at: usize, end: usize, is_final: bool, mut step: impl FnMut(usize) -> Step) -> Decoded {
    while at < end {
        match step(at) {
            Ok(used) => at += used,
            Err(Stop::Short) if is_final => return Err(Fault { range: at..end, reason: INCOMPLETE }),
            Err(Stop::Short) => break,
            Err(Stop::Illegal(length)) => return Err(Fault { range: at..at + length, reason: ILLEGAL }),
        }
    }
    Ok(at)
}

/// The key of the character at `at` together with the next, if the table has one.
#[inline(always)]
fn combined_key(table: &Table, text: Text<'_>, at: usize, is_final: bool) -> Result<Option<u32>, Stop> {
    match table.waits(text.at(at)).then(|| text.get(at + 1)) {
        Some(Some(next)) => Ok(table.pair_key([text.at(at), next])),
        Some(None) if !is_final => Err(Stop::Short),
        _ => Ok(None),
    }
}

/// Appends what a key stands for, or says how many bytes are at fault.
#[inline(always)]
fn push_entry(entry: Entry, out: &mut TextBuf) -> Result<(), Stop> {
    match entry {
        Entry::Character(code) => out.push(code),
        Entry::Pair(codes) => codes.into_iter().for_each(|code| out.push(code)),
        Entry::Lead(length) | Entry::Illegal(length) => return Err(Stop::Illegal(length)),
    }
    Ok(())
}

impl Codec {
    pub fn named(name: &str) -> Option<&'static Self> {
        CODECS.iter().find(|codec| codec.name == name)
    }

    pub fn encoder_state(&self) -> State {
        if matches!(self.scheme, Scheme::Iso2022(_)) { iso2022::ENCODER_STATE } else { State::default() }
    }

    pub fn decoder_state(&self) -> State {
        if matches!(self.scheme, Scheme::Iso2022(_)) { iso2022::DECODER_STATE } else { State::default() }
    }

    /// Encodes from `at`, and returns the position reached: short of the end if the last character may yet combine.
    pub fn encode(&self, state: &mut State, text: Text<'_>, at: usize, is_final: bool, out: &mut Vec<u8>) -> Decoded {
        let end = text.len();
        out.reserve((end - at).min(1 << 20) * 2);
        match self.scheme {
            Scheme::Stateless(source, extension) => {
                let table = source.table();
                run(at, end, is_final, |at| stateless::encode(table, extension, text, at, is_final, out))
            }
            Scheme::Hz => run(at, end, is_final, |at| hz::encode(state, text.at(at), out)),
            Scheme::Iso2022(variant) => variant.encode(state, text, at, is_final, out),
        }
    }

    /// Returns to ASCII, as the end of a text must.
    pub fn reset_encoder(&self, state: &mut State, out: &mut Vec<u8>) {
        match self.scheme {
            Scheme::Stateless(..) => {}
            Scheme::Hz => hz::switch(state, false, out),
            Scheme::Iso2022(_) => iso2022::reset_encoder(state, out),
        }
    }

    pub fn decode(&self, state: &mut State, input: &[u8], at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
        let end = input.len();
        _ = out.try_reserve(end - at);
        match self.scheme {
            Scheme::Stateless(source, extension) => {
                let table = source.table();
                run(at, end, is_final, |at| stateless::decode(table, extension, &input[at..], out))
            }
            Scheme::Hz => run(at, end, is_final, |at| hz::decode(state, &input[at..], out)),
            Scheme::Iso2022(variant) => run(at, end, is_final, |at| variant.decode(state, &input[at..], out)),
        }
    }

    pub fn reset_decoder(&self, state: &mut State) {
        match self.scheme {
            Scheme::Stateless(..) => {}
            Scheme::Hz => *state = State::default(),
            Scheme::Iso2022(_) => iso2022::reset_decoder(state),
        }
    }
}
