//! Whatever is written to a table reads back the same, and no bytes at all make a reader panic.

use taipan_bytecode::{Handler, Opcode, Position, exception_table, instructions, position_table};

/// Numbers of every magnitude below 2^28, from a fixed seed.
fn numbers() -> impl FnMut() -> u32 {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 36) as u32 >> ((state >> 28) % 29)
    }
}

#[test]
fn handlers_round_trip() {
    let mut next = numbers();
    let handlers: Vec<Handler> = (0..2000)
        .map(|index| {
            let start = next();
            Handler { start, end: start + next(), target: next(), depth: next(), lasti: index % 3 == 0 }
        })
        .collect();
    let mut table = Vec::new();
    handlers.iter().for_each(|&handler| exception_table::write(&mut table, handler));
    assert_eq!(exception_table::read(&table).collect::<Vec<_>>(), handlers);
}

#[test]
fn positions_round_trip() {
    let mut next = numbers();
    let (mut writer, mut expected, mut line) = (position_table::Writer::new(7, 0), Vec::new(), 7);
    for index in 0..5000 {
        line = if index % 9 == 0 { next() as i32 } else { line + next() as i32 % 3 };
        let column = next() as i32 % 200;
        let position = match index % 7 {
            0 => Position::NONE,
            1 => Position { line, end_line: line, ..Position::NONE },
            2 => Position { line, end_line: line + next() as i32, column, end_column: next() as i32 },
            _ => Position { line, end_line: line, column, end_column: column + next() as i32 % 40 },
        };
        let units = 1 + next() % 20;
        writer.push(position, units);
        expected.extend((0..units).map(|_| position));
    }
    let table = writer.finish();
    let read = position_table::read(&table, 7).flat_map(|(units, position)| units.map(move |_| position));
    assert_eq!(read.collect::<Vec<_>>(), expected);
}

#[test]
fn readers_survive_noise() {
    let mut next = numbers();
    for length in 0..400 {
        let noise: Vec<u8> = (0..length).map(|_| (next() | next() << 3) as u8).collect();
        assert!(position_table::read(&noise, i32::MAX).count() <= length);
        assert!(exception_table::read(&noise).count() <= length / 4);
        assert!(instructions(&noise).flatten().filter_map(|instruction| instruction.target()).count() <= length / 2);
    }
}

#[test]
fn prefixes_and_caches_are_part_of_their_instruction() {
    let code = [Opcode::ExtendedArg as u8, 1, Opcode::PopJumpIfTrue as u8, 2, 0, 0, Opcode::Nop as u8, 0];
    let decoded: Vec<_> =
        instructions(&code).flatten().map(|it| (it.opcode, it.start, it.offset, it.target())).collect();
    assert_eq!(decoded, [(Opcode::PopJumpIfTrue, 0, 1, Some(3 + 258)), (Opcode::Nop, 3, 3, None)]);
}
