//! Finding a key's position. Comparing keys can run Python; a lookup starts again if that changed the table.

use super::Dict;
use super::table::Entry;
use crate::prelude::*;

/// Hashes a dict key.
#[inline(always)]
pub fn hash_key(t: &Thread, key: &Value) -> PyResult<i64> {
    ops::hash(t, key).map_err(|_| unhashable(t, key, "dict key"))
}

/// Rewords the plain `TypeError` of a failed hash to say what the value was meant to be.
#[cold]
pub(crate) fn unhashable(t: &Thread, key: &Value, role: &str) -> Raised {
    let failure = t.take_exception();
    if !failure.is_exactly::<exception::TypeError>() {
        return t.restore_exception(failure);
    }
    match ops::str(t, &failure) {
        Ok(reason) => error!(t, TypeError, "cannot use '{}' as a {role} ({reason})", key.class().full_name()),
        Err(raised) => raised,
    }
}

impl Dict {
    /// The position of `key`. It stands until Python code runs.
    #[inline(always)]
    pub fn find(&self, t: &Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        self.table.glance(key, hash).map_or_else(|| self.find_equal(t, key, hash), Ok)
    }

    /// As `find`, unless hashing or comparing could run Python: then it declines, having changed and dropped nothing.
    #[inline(always)]
    pub fn find_plainly(&self, key: &Value) -> Option<Option<usize>> {
        let hash = tuple::plain_hash(key)?;
        self.table.glance(key, hash).or_else(|| self.find_plainly_equal(key, hash))
    }

    #[inline(never)]
    fn find_plainly_equal(&self, key: &Value, hash: i64) -> Option<Option<usize>> {
        let mut probe = self.table.probe(hash);
        // SAFETY: no Python runs, so the table stays as it is.
        while let Some(position) = unsafe { self.table.next_candidate(&mut probe) } {
            // SAFETY: as above.
            let entry = &unsafe { self.table.entries() }[position];
            if entry.hash == hash && tuple::plainly_equal(entry.key.as_ref()?, key)? {
                return Some(Some(position));
            }
        }
        Some(None)
    }

    #[inline(never)]
    fn find_equal(&self, t: &Thread, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        'again: loop {
            let (identity, mut probe) = (self.table.identity(), self.table.probe(hash));
            // A probe can come back to a slot, and `__eq__` should not be asked the same again.
            let mut refuted = None;
            // SAFETY: the identity is checked after each comparison.
            while let Some(position) = unsafe { self.table.next_candidate(&mut probe) } {
                // SAFETY: the borrow is not used once Python may have run.
                let entry = &unsafe { self.table.entries() }[position];
                let Some(stored) = entry.key.as_ref().filter(|stored| entry.hash == hash || stored.is(key)) else {
                    continue;
                };
                let equal = match tuple::plainly_equal(stored, key) {
                    Some(equal) => equal,
                    None if refuted.replace(position) == Some(position) => false,
                    None => {
                        let stored = stored.clone();
                        let (equal, word) = (ops::same_or_equal(t, &stored, key)?, stored.word());
                        drop(stored);
                        if self.table.identity() != identity || self.key_at(position).is_none_or(|it| it.word() != word)
                        {
                            continue 'again;
                        }
                        equal
                    }
                };
                if equal {
                    return Ok(Some(position));
                }
            }
            return Ok(None);
        }
    }

    /// The position of the string key that has the text of `key`.
    #[inline(always)]
    pub(super) fn find_str(&self, key: &Str) -> Option<usize> {
        let hash = key.hash();
        self.table.glance(&key.as_value(), hash).unwrap_or_else(|| self.find_text(key, hash))
    }

    #[inline(never)]
    fn find_text(&self, key: &Str, hash: i64) -> Option<usize> {
        let is_match =
            |entry: &Entry| entry.hash == hash && entry.key.as_ref().and_then(Value::downcast::<Str>) == Some(key);
        let mut probe = self.table.probe(hash);
        loop {
            // SAFETY: no Python runs, so the table stays as it is, and a candidate is before the end.
            unsafe {
                let position = self.table.next_candidate(&mut probe)?;
                if is_match(self.table.entries().get_unchecked(position)) {
                    return Some(position);
                }
            }
        }
    }
}
