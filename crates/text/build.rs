//! Packs the per-character data in `data/` into a two-stage table, so that a lookup is three loads and start-up is free.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;
use std::path::Path;
use std::{env, fs};

/// Bit order of the flags in `src/unicode/properties.rs`.
const FLAG_LETTERS: &str = "adgnsblutcipxym";
const BLOCK_BITS: usize = 7;
const CODE_SPACE: usize = 0x11_0000;

/// Numbers distinct values in order of first appearance.
#[derive(Default)]
struct Pool<T> {
    values: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn number(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

fn hex(text: &str) -> usize {
    usize::from_str_radix(text, 16).expect("a hexadecimal code point")
}

/// The rows of a data file, each as its code point and remaining columns.
fn rows(name: &str) -> Vec<(usize, Vec<String>)> {
    println!("cargo::rerun-if-changed=data/{name}");
    let text = fs::read_to_string(Path::new("data").join(name)).expect("a readable data file");
    let parse = |line: &str| {
        let (code, columns) = line.split_once(';').expect("at least two columns");
        (hex(code), columns.split(';').map(String::from).collect())
    };
    text.lines().skip(1).map(parse).collect()
}

fn flags(columns: &[String]) -> u16 {
    columns[4].chars().map(|letter| 1 << FLAG_LETTERS.find(letter).expect("a known flag")).sum()
}

/// A mapping to one character is stored as a distance, which many characters share. Longer ones are numbered from
/// `EXPANDS`.
fn case_mappings(code: usize, columns: &[String], expansions: &mut Pool<[usize; 3]>) -> Vec<i64> {
    let encode = |column: &String| match *column.split(' ').map(hex).collect::<Vec<_>>() {
        [single] => single as i64 - code as i64,
        ref several => {
            let padded = std::array::from_fn(|at| several.get(at).copied().unwrap_or(0));
            (CODE_SPACE + expansions.number(padded)) as i64
        }
    };
    columns.iter().map(encode).collect()
}

fn record(columns: &[String], digit: &str, cases: &[i64]) -> String {
    let [category, bidi, width, combining, _] = columns else { panic!("five columns of properties") };
    format!(
        "Record {{ flags: {}, category: *b\"{category}\", bidirectional: *b\"{bidi:3}\", width: *b\"{width:2}\", \
         combining: {combining}, digit: {digit}, cases: {cases:?} }}",
        flags(columns)
    )
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runs = rows("properties.txt");
    let cases: HashMap<_, _> = rows("cases.txt").into_iter().collect();
    let digits: HashMap<_, _> = rows("numbers.txt").into_iter().filter(|(_, row)| !row[0].is_empty()).collect();

    let (mut records, mut expansions) = (Pool::default(), Pool::default());
    let (mut record_numbers, mut latin1_flags) = (Vec::new(), Vec::new());
    for (at, (first, columns)) in runs.iter().enumerate() {
        let end = runs.get(at + 1).map_or(CODE_SPACE, |next| next.0);
        latin1_flags.extend((*first..end.min(256)).map(|_| flags(columns)));
        let plain = records.number(record(columns, "0", &[0; 4]));
        record_numbers.extend((*first..end).map(|code| match (cases.get(&code), digits.get(&code)) {
            (None, None) => plain,
            (mapped, digit) => {
                let mapped = mapped.map_or(vec![0; 4], |row| case_mappings(code, row, &mut expansions));
                records.number(record(columns, digit.map_or("0", |row| &row[0]), &mapped))
            }
        }));
    }
    let mut blocks = Pool::default();
    let block_numbers: Vec<_> = record_numbers.chunks(1 << BLOCK_BITS).map(|block| blocks.number(block)).collect();

    let (blocks, records, expansions) = (blocks.values, records.values, expansions.values);
    let mut out = format!("const BLOCK_BITS: usize = {BLOCK_BITS};\nconst EXPANDS: i32 = {CODE_SPACE};\n");
    writeln!(out, "static LATIN1_FLAGS: [u16; 256] = {latin1_flags:?};")?;
    writeln!(out, "static BLOCK_NUMBERS: [u16; {}] = {block_numbers:?};", block_numbers.len())?;
    writeln!(out, "static BLOCKS: [[u16; 1 << BLOCK_BITS]; {}] = {blocks:?};", blocks.len())?;
    writeln!(out, "static RECORDS: [Record; {}] = [{}];", records.len(), records.join(",\n"))?;
    writeln!(out, "static EXPANSIONS: [[u32; 3]; {}] = {expansions:?};", expansions.len())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("properties.rs"), out)?)
}
