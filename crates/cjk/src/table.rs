//! A character set's mappings in both directions, unpacked from `data/` when it is first used.
//!
//! A *key* stands for a character's bytes: one byte, or two as a big-endian number, or `THIRD_PLANE` plus the two that
//! follow 8F. Each line of a file changes the table so far. Numbers are hexadecimal.
//!
//! | Line | Meaning |
//! |---|---|
//! | `base NAME` | Start from another table |
//! | `run KEY TEXT` | Keys from this one stand for these characters |
//! | `range FIRST LAST CODE` | These keys stand for consecutive code points |
//! | `pair KEY CODE CODE` | This key stands for two characters |
//! | `note FIRST LAST lead N` | These bytes begin a key of N bytes |
//! | `note FIRST LAST illegal N` | These keys stand for nothing, and N of their bytes are at fault |
//! | `encode KEY CODE`, `refuse CODE` | An exception in encoding alone |
//! | `wait CODE` | An encoder holds this character back until it has seen the next |
//! | `numbered FIRST LAST INDEX` | These code points have consecutive four-byte codes in GB 18030 |

use std::sync::OnceLock;

pub const THIRD_PLANE: u32 = 0x1_0000;

// An entry is one of these flags with a number, or zero for nothing.
const MAPPED: u32 = 1 << 31;
const PAIR: u32 = 1 << 30;
const LEAD: u32 = 1 << 29;
const ILLEGAL: u32 = 1 << 28;
/// Joins any entry of a code point.
const WAITS: u32 = 1 << 27;
const NUMBER: u32 = WAITS - 1;

pub enum Entry {
    Character(u32),
    Pair([u32; 2]),
    /// With the length of the whole key.
    Lead(usize),
    /// With how many bytes are at fault.
    Illegal(usize),
}

pub struct Table {
    by_key: Box<[u32; 0x2_0000]>,
    by_code: Box<[u32; 0x3_0000]>,
    pairs: Vec<([u32; 2], u32)>,
    /// The first and last code points of each range, and the index of the first.
    pub numbered: Vec<[u32; 3]>,
}

pub struct Source {
    name: &'static str,
    text: &'static str,
    table: OnceLock<Table>,
}

macro_rules! sources {
    ($($static:ident $name:literal)*) => {
        $(pub static $static: Source =
            Source { name: $name, text: include_str!(concat!("../data/", $name, ".txt")), table: OnceLock::new() };)*
        static SOURCES: &[&Source] = &[$(&$static),*];
    };
}

sources! {
    GB2312 "gb2312" GBK "gbk" GB18030 "gb18030"
    BIG5 "big5" CP950 "cp950" BIG5_HKSCS "big5hkscs"
    EUC_KR "euc_kr" CP949 "cp949" JOHAB "johab"
    SHIFT_JIS "shift_jis" CP932 "cp932" SHIFT_JIS_2004 "shift_jis_2004" SHIFT_JIS_2000 "shift_jisx0213"
    EUC_JP "euc_jp" EUC_JIS_2004 "euc_jis_2004" EUC_JIS_2000 "euc_jisx0213"
    PLANES_2004 "iso2022_jp_2004" PLANES_2000 "iso2022_jp_3" GREEK "iso2022_greek"
}

impl Source {
    #[inline]
    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            fn zeros<const N: usize>() -> Box<[u32; N]> {
                vec![0; N].try_into().expect("the lengths agree")
            }
            let mut table = Table { by_key: zeros(), by_code: zeros(), pairs: Vec::new(), numbered: Vec::new() };
            table.apply(self.text);
            table
        })
    }
}

impl Table {
    #[inline(always)]
    pub fn entry(&self, key: u32) -> Entry {
        let entry = self.by_key[key as usize];
        match entry & !NUMBER {
            MAPPED => Entry::Character(entry & NUMBER),
            LEAD => Entry::Lead((entry & NUMBER) as usize),
            PAIR => Entry::Pair(self.pairs[(entry & NUMBER) as usize].0),
            _ => Entry::Illegal((entry & NUMBER).max(1) as usize),
        }
    }

    #[inline(always)]
    pub fn key(&self, code: u32) -> Option<u32> {
        self.by_code.get(code as usize).filter(|&entry| entry & MAPPED != 0).map(|entry| entry & NUMBER)
    }

    /// Whether the character may combine with the next.
    #[inline(always)]
    pub fn waits(&self, code: u32) -> bool {
        self.by_code.get(code as usize).is_some_and(|entry| entry & WAITS != 0)
    }

    pub fn pair_key(&self, codes: [u32; 2]) -> Option<u32> {
        self.pairs.iter().find(|pair| pair.0 == codes).map(|pair| pair.1)
    }

    /// The character that the key stood for is no longer encoded with it.
    fn replace(&mut self, key: u32, entry: u32) {
        if let Entry::Character(old) = self.entry(key)
            && self.key(old) == Some(key)
        {
            self.by_code[old as usize] = 0;
        }
        self.by_key[key as usize] = entry;
    }

    fn map(&mut self, keys: impl Iterator<Item = u32>, codes: impl Iterator<Item = u32>) {
        for (key, code) in keys.zip(codes) {
            self.replace(key, MAPPED | code);
            self.by_code[code as usize] = MAPPED | key;
        }
    }

    fn apply(&mut self, text: &str) {
        let hex = |word: &str| u32::from_str_radix(word, 16).expect("a hexadecimal number");
        for line in text.lines().skip(1) {
            let mut words = line.split(' ');
            match std::array::from_fn::<_, 5, _>(|_| words.next().unwrap_or_default()) {
                ["base", name, ..] => {
                    self.apply(SOURCES.iter().find(|it| it.name == name).expect("a known table").text)
                }
                ["run", key, text, ..] => self.map(hex(key).., text.chars().map(u32::from)),
                ["range", first, last, code, _] => self.map(hex(first)..=hex(last), hex(code)..),
                ["pair", key, first, second, _] => {
                    self.replace(hex(key), PAIR | self.pairs.len() as u32);
                    self.pairs.push(([hex(first), hex(second)], hex(key)));
                }
                ["note", first, last, kind, length] => {
                    let entry = hex(length) | if kind == "lead" { LEAD } else { ILLEGAL };
                    (hex(first)..=hex(last)).for_each(|key| self.replace(key, entry));
                }
                ["encode", key, code, "", _] => self.by_code[hex(code) as usize] = MAPPED | hex(key),
                ["refuse", code, "", ..] => self.by_code[hex(code) as usize] = 0,
                ["wait", code, ..] => self.by_code[hex(code) as usize] |= WAITS,
                ["numbered", first, last, index, _] => self.numbered.push([first, last, index].map(hex)),
                _ => unreachable!("the generator wrote {line}"),
            }
        }
    }
}
