//! Finding and padding the sorted stretches that merging starts from.

/// Up to this length, binary insertion beats merging.
const INSERTION_LIMIT: usize = 64;

/// The run length that splits `len` into a power of two of runs, or slightly fewer.
pub fn shortest_run(len: usize) -> usize {
    let halvings = (len / INSERTION_LIMIT).checked_ilog2().map_or(0, |log| log + 1);
    len.div_ceil(1 << halvings)
}

/// Sort a prefix of the non-empty `items`, of at least `shortest` items if there are that many, and return its length.
pub fn next_run<T: Copy, E>(
    items: &mut [T],
    shortest: usize,
    less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    let natural = natural_run(items, less)?;
    let padded = shortest.min(items.len()).max(natural);
    for sorted in natural..padded {
        insert_last(&mut items[..=sorted], less)?;
    }
    Ok(padded)
}

/// The length of the ascending or descending prefix, which is left ascending.
fn natural_run<T: Copy, E>(items: &mut [T], less: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<usize, E> {
    let level = ascent_end(items, 1, less)?;
    if level == items.len() || (level > 1 && less(items[0], items[level - 1])?) {
        return Ok(level);
    }
    // The prefix is all equal and a smaller item follows it. Each stretch of equal items is reversed twice, once alone
    // and once with the whole descent, which keeps the sort stable.
    items[..level].reverse();
    let (mut equal_from, mut end) = (level, level + 1);
    while end < items.len() {
        if less(items[end], items[end - 1])? {
            items[equal_from..end].reverse();
            equal_from = end;
        } else if less(items[end - 1], items[end])? {
            break;
        }
        end += 1;
    }
    items[equal_from..end].reverse();
    items[..end].reverse();
    ascent_end(items, end, less)
}

/// The first index from `from` on whose item is less than the one before.
fn ascent_end<T: Copy, E>(
    items: &[T],
    from: usize,
    less: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    for at in from..items.len() {
        if less(items[at], items[at - 1])? {
            return Ok(at);
        }
    }
    Ok(items.len())
}

/// Move the last item to its place among the sorted ones before it.
fn insert_last<T: Copy, E>(items: &mut [T], less: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<(), E> {
    let last = items.len() - 1;
    let item = items[last];
    let (mut low, mut high) = (0, last);
    while low < high {
        let middle = low.midpoint(high);
        if less(item, items[middle])? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    items.copy_within(low..last, low + 1);
    items[low] = item;
    Ok(())
}
