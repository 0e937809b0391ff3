//! Finds the name that a misspelt one was meant to be.

const MOST_CANDIDATES: usize = 750;
const LONGEST_NAME: usize = 40;
/// Inserting, deleting or replacing a character; changing only its case costs one.
const EDIT_COST: usize = 2;

fn distance(a: &[u8], b: &[u8]) -> usize {
    let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[prefix..], &b[prefix..]);
    let suffix = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - suffix], &b[..b.len() - suffix]);
    if a.len().max(b.len()) > LONGEST_NAME && !a.is_empty() && !b.is_empty() {
        return usize::MAX;
    }
    let mut row: Vec<_> = (0..=a.len()).map(|count| count * EDIT_COST).collect();
    for &from in b {
        let mut diagonal = row[0];
        row[0] += EDIT_COST;
        for (at, to) in a.iter().enumerate() {
            let replacement = if from.eq_ignore_ascii_case(to) { usize::from(from != *to) } else { EDIT_COST };
            let best = (diagonal + replacement).min(row[at].min(row[at + 1]) + EDIT_COST);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[a.len()]
}

/// The first of the nearest candidates, if no more than about a third of the characters differ.
pub fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<_> = candidates.collect();
    if candidates.len() >= MOST_CANDIDATES {
        return None;
    }
    let scored =
        candidates.into_iter().filter(|&it| it != name).map(|it| (distance(name.as_bytes(), it.as_bytes()), it));
    let near = scored.filter(|(cost, it)| *cost <= (name.len() + it.len() + 3) * EDIT_COST / 6);
    near.min_by_key(|(cost, _)| *cost).map(|(_, it)| it)
}
