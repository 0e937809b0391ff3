use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;
use taipan_hashtable::{AddressTable, Keys, Table};

fn filled(count: usize) -> AddressTable<usize> {
    let mut table = AddressTable::new();
    (0..count).for_each(|index| assert_eq!(table.set(index * 16, index), None));
    table
}

#[test]
fn seeded_operations_agree_with_an_ordered_map() {
    let (mut table, mut model, mut seed) = (AddressTable::new(), BTreeMap::new(), 1_u64);
    for step in 0..20_000 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let key = (seed >> 55) as usize * 8;
        match seed >> 40 & 3 {
            0 => assert_eq!(table.set(key, step), model.insert(key, step)),
            1 => assert_eq!(table.steal(&key), model.remove(&key)),
            2 => assert_eq!(table.get_or_set(key, || step), model.entry(key).or_insert(step)),
            _ => assert_eq!(table.get(&key), model.get(&key)),
        }
        assert_eq!(table.len(), model.len());
    }
}

#[test]
fn growth_keeps_every_entry_and_clearing_returns_the_memory() {
    let mut table = filled(10_000);
    assert!((0..10_000).all(|index| table.get(&(index * 16)) == Some(&index)));
    assert!(table.footprint() > 10_000 * size_of::<(usize, usize)>());
    table.clear();
    assert_eq!((table.len(), table.footprint()), (0, filled(0).footprint()));
}

#[test]
fn each_entry_is_visited_once_until_a_break() {
    let (table, mut visits) = (filled(100), [0; 100]);
    let outcome = table.visit(|_, &index| {
        visits[index] += 1;
        ControlFlow::<()>::Continue(())
    });
    assert_eq!((outcome, visits), (ControlFlow::Continue(()), [1; 100]));

    let mut count = 0;
    let outcome = table.visit(|_, _| {
        count += 1;
        if count == 3 { ControlFlow::Break("enough") } else { ControlFlow::Continue(()) }
    });
    assert_eq!((outcome, count), (ControlFlow::Break("enough"), 3));
}

#[test]
fn destructors_run_for_all_but_stolen_values() {
    let (witness, mut table) = (Rc::new(()), AddressTable::new());
    (0..5).for_each(|key| drop(table.set(key, witness.clone())));
    let stolen = table.steal(&2);
    assert_eq!(Rc::strong_count(&witness), 6);
    drop(table);
    assert_eq!((Rc::strong_count(&witness), stolen.is_some()), (2, true));
}

#[test]
fn keys_may_have_their_own_hash_and_equality() {
    struct IgnoringCase;

    impl Keys<&str> for IgnoringCase {
        fn hash(key: &&str) -> u64 {
            key.len() as u64
        }

        fn equal(a: &&str, b: &&str) -> bool {
            a.eq_ignore_ascii_case(b)
        }
    }

    let mut table = Table::<_, _, IgnoringCase>::new();
    assert_eq!([table.set("one", 1), table.set("two", 2), table.set("ONE", 3)], [None, None, Some(1)]);
    assert_eq!((table.get(&"One"), table.len()), (Some(&3), 2));
}
