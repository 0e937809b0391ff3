use crate::sort_by;

/// A seeded linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Keys in rising, falling, level and random stretches, each paired with its position.
    fn items(&mut self) -> Vec<(usize, usize)> {
        let (len, spread) = (self.below(700), 1 + self.below(1000));
        let mut keys = Vec::new();
        while keys.len() < len {
            let mut stretch: Vec<usize> = (0..=self.below(150)).map(|_| self.below(spread)).collect();
            match self.below(4) {
                0 => stretch.sort(),
                1 => stretch.sort_by(|a, b| b.cmp(a)),
                2 => stretch.fill(self.below(spread)),
                _ => {}
            }
            keys.extend(stretch);
        }
        keys.into_iter().zip(0..).collect()
    }
}

#[test]
fn sorts_stably() {
    let mut random = Random(1);
    for _ in 0..300 {
        let mut items = random.items();
        let mut expected = items.clone();
        expected.sort();
        assert_eq!(sort_by(&mut items, |a, b| Ok::<_, ()>(a.0 < b.0)), Ok(()));
        assert_eq!(items, expected);
    }
}

#[test]
fn keeps_every_item_when_the_comparison_lies_or_fails() {
    let mut random = Random(2);
    for _ in 0..300 {
        let original = random.items();
        let mut items = original.clone();
        let (mut allowed, honesty) = (random.below(6000), 1 + random.below(20));
        let _ = sort_by(&mut items, |a, b| {
            allowed = allowed.checked_sub(1).ok_or(())?;
            Ok::<_, ()>((a.0 < b.0) != (random.below(honesty) == 0))
        });
        items.sort_by_key(|item| item.1);
        assert_eq!(items, original);
    }
}

#[test]
fn ordered_input_costs_one_pass() {
    for mut items in [(0..1000).collect::<Vec<_>>(), (0..1000).rev().collect()] {
        let mut comparisons = 0;
        let outcome = sort_by(&mut items, |a, b| {
            comparisons += 1;
            Ok::<_, ()>(a < b)
        });
        assert_eq!((outcome, comparisons), (Ok(()), 999));
        assert!(items.is_sorted());
    }
}
