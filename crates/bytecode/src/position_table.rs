//! `co_linetable`: the source range of each instruction.
//!
//! An entry's first byte is `1 FFFF LLL`: its form, and its length in code units less one. Lines are stored as
//! differences from the previous entry's. Numbers are little-endian groups of six bits, with bit 6 set when more
//! follow.

use std::ops::Range;

/// Forms below this one keep the line and hold a short range of columns; this one and the next two advance it by 0 to
/// 2.
const ONE_LINE: u8 = 10;
const NO_COLUMNS: u8 = 13;
const LONG: u8 = 14;
const NOWHERE: u8 = 15;

/// A source range. Columns count UTF-8 bytes from 0. A negative field is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: i32,
    pub end_line: i32,
    pub column: i32,
    pub end_column: i32,
}

impl Position {
    pub const NONE: Position = Position { line: -1, end_line: -1, column: -1, end_column: -1 };
}

/// Yields ranges of code units with their positions. A malformed table gives odd positions or ends early.
#[derive(Clone)]
pub struct Reader<'a> {
    bytes: std::slice::Iter<'a, u8>,
    line: i32,
    offset: u32,
}

pub fn read(table: &[u8], first_line: i32) -> Reader<'_> {
    Reader { bytes: table.iter(), line: first_line, offset: 0 }
}

/// The position of the code unit at `offset`.
pub fn position_at(table: &[u8], first_line: i32, offset: u32) -> Position {
    read(table, first_line).find(|(units, _)| offset < units.end).map_or(Position::NONE, |(_, position)| position)
}

impl Reader<'_> {
    fn byte(&mut self) -> Option<i32> {
        self.bytes.next().map(|&byte| byte.into())
    }

    fn unsigned(&mut self) -> Option<i32> {
        let (mut value, mut shift) = (0, 0u32);
        loop {
            let byte = self.byte()?;
            value |= (byte & 0x3F).wrapping_shl(shift);
            if byte & 0x40 == 0 {
                return Some(value);
            }
            shift = shift.wrapping_add(6);
        }
    }

    fn advance_line(&mut self) -> Option<i32> {
        let folded = self.unsigned()? as u32;
        let size = (folded >> 1) as i32;
        self.line = self.line.wrapping_add(if folded & 1 == 0 { size } else { -size });
        Some(self.line)
    }

    fn position(&mut self, form: u8) -> Option<Position> {
        Some(match form {
            NOWHERE => Position::NONE,
            LONG => {
                let line = self.advance_line()?;
                let end_line = line.wrapping_add(self.unsigned()?);
                let (column, end_column) = (self.unsigned()?.wrapping_sub(1), self.unsigned()?.wrapping_sub(1));
                Position { line, end_line, column, end_column }
            }
            NO_COLUMNS => {
                let line = self.advance_line()?;
                Position { line, end_line: line, ..Position::NONE }
            }
            ONE_LINE.. => {
                self.line = self.line.wrapping_add((form - ONE_LINE).into());
                Position { line: self.line, end_line: self.line, column: self.byte()?, end_column: self.byte()? }
            }
            _ => {
                let rest = self.byte()?;
                let column = i32::from(form) << 3 | rest >> 4;
                Position { line: self.line, end_line: self.line, column, end_column: column + (rest & 15) }
            }
        })
    }
}

impl Iterator for Reader<'_> {
    type Item = (Range<u32>, Position);

    fn next(&mut self) -> Option<Self::Item> {
        let head = *self.bytes.next()?;
        let start = self.offset;
        self.offset = start.saturating_add(u32::from(head & 7) + 1);
        Some((start..self.offset, self.position(head >> 3 & 15)?))
    }
}

/// Builds a table, choosing the shortest form for each entry.
pub struct Writer {
    table: Vec<u8>,
    line: i32,
}

impl Writer {
    pub fn new(first_line: i32, capacity: usize) -> Writer {
        Writer { table: Vec::with_capacity(capacity), line: first_line }
    }

    /// Gives the next `units` code units a position.
    pub fn push(&mut self, position: Position, mut units: u32) {
        while units > 0 {
            let length = units.min(8);
            self.entry(position, length as u8);
            units -= length;
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.table
    }

    fn entry(&mut self, Position { line, end_line, column, end_column }: Position, length: u8) {
        let head = |form: u8| 0x80 | form << 3 | (length - 1);
        if line < 0 {
            return self.table.push(head(NOWHERE));
        }
        let step = line.wrapping_sub(std::mem::replace(&mut self.line, line));
        let has_columns = column >= 0 && end_column >= 0;
        let one_line = has_columns && end_line == line;
        if !has_columns && (end_line == line || end_line < 0) {
            self.table.push(head(NO_COLUMNS));
            self.signed(step);
        } else if one_line && step == 0 && column < 80 && (0..16).contains(&(end_column - column)) {
            self.table.extend([head(column as u8 >> 3), (column as u8 & 7) << 4 | (end_column - column) as u8]);
        } else if one_line && (0..3).contains(&step) && column < 128 && end_column < 128 {
            self.table.extend([head(ONE_LINE + step as u8), column as u8, end_column as u8]);
        } else {
            self.table.push(head(LONG));
            self.signed(step);
            for value in [end_line.wrapping_sub(line), column.wrapping_add(1), end_column.wrapping_add(1)] {
                self.unsigned(value as u32);
            }
        }
    }

    fn unsigned(&mut self, mut value: u32) {
        while value >= 0x40 {
            self.table.push(0x40 | value as u8 & 0x3F);
            value >>= 6;
        }
        self.table.push(value as u8);
    }

    fn signed(&mut self, value: i32) {
        self.unsigned(value.unsigned_abs() << 1 | u32::from(value < 0));
    }
}
