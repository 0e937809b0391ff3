//! Taking exception groups apart, and putting together what `except*` clauses leave.

use super::{BaseException, BaseExceptionGroup, make_group};
use crate::prelude::*;

type Test<'a> = dyn Fn(&Value) -> PyResult<bool> + 'a;

impl BaseExceptionGroup {
    pub fn members(&self) -> Ref<Tuple> {
        self.exceptions.get().unwrap_or_else(|| Tuple::empty().to_ref())
    }

    /// A group like this one that holds `members` instead, unless there are none.
    fn with_members(&self, t: &Thread, members: Vec<Value>) -> PyResult<Option<Value>> {
        if members.is_empty() {
            return Ok(None);
        }
        let derived = call_method!(t, &self.as_value(), "derive", List::from_vec(members))?;
        let Some(Self { base, .. }) = derived.downcast() else {
            raise!(t, TypeError, "derive must return an instance of BaseExceptionGroup");
        };
        if self.base.traceback.is_set() {
            base.traceback.set(self.base.traceback.get());
        }
        base.context.set(self.base.context.get());
        base.set_cause(self.base.cause.get());
        if let Some(notes) = ops::find_attribute(t, &self.as_value(), intern!("__notes__"))?.filter(ops::is_sequence) {
            ops::set_attribute(t, &derived, intern!("__notes__"), &List::from_vec(ops::collect(t, &notes)?).into())?;
        }
        Ok(Some(derived))
    }
}

/// The part of `exception` that passes `test`, and the rest if `keep_rest`, each with the nesting that it had.
pub fn split(t: &Thread, exception: &Value, test: &Test, keep_rest: bool) -> PyResult<(Option<Value>, Option<Value>)> {
    if test(exception)? {
        return Ok((Some(exception.clone()), None));
    }
    let Some(group) = exception.downcast::<BaseExceptionGroup>() else {
        return Ok((None, keep_rest.then(|| exception.clone())));
    };
    t.check_stack(" in exceptiongroup_split_recursive")?;
    let (mut passed, mut rest) = (Vec::new(), Vec::new());
    for member in group.members().as_slice() {
        let parts = split(t, member, test, keep_rest)?;
        passed.extend(parts.0);
        rest.extend(parts.1);
    }
    Ok((group.with_members(t, passed)?, group.with_members(t, rest)?))
}

/// The addresses of the exceptions in `pending`, at any depth, that are not groups.
fn leaves(mut pending: Vec<Value>) -> hashbrown::HashSet<u64> {
    let mut leaves = hashbrown::HashSet::new();
    while let Some(exception) = pending.pop() {
        match exception.downcast::<BaseExceptionGroup>() {
            Some(group) => pending.extend_from_slice(group.members().as_slice()),
            None => _ = leaves.insert(exception.word()),
        }
    }
    leaves
}

/// Parts of a group that were raised again still have its traceback, cause and context.
fn history(exception: &Value) -> Option<[Option<u64>; 3]> {
    let BaseException { traceback, cause, context, .. } = exception.downcast()?;
    Some([&**traceback, cause, context].map(|field| field.get().map(|value| value.word())))
}

/// What a `try` with `except*` clauses raises, or `None`, given what it caught and a list of what its clauses raised
/// or left unmatched.
pub fn prep_reraise_star(t: &Thread, original: &Value, raised: &Value) -> PyResult {
    let outcomes = ops::collect(t, raised)?;
    if !original.is_instance::<BaseExceptionGroup>() {
        // At most one clause can have run for a lone exception.
        return Ok(outcomes.into_iter().next().unwrap_or_default());
    }
    let outcomes = outcomes.into_iter().filter(|outcome| !outcome.is_none());
    let (again, mut new): (Vec<_>, Vec<_>) = outcomes.partition(|outcome| history(outcome) == history(original));
    let kept = leaves(again.clone());
    new.extend(split(t, original, &|exception| Ok(kept.contains(&exception.word())), false)?.0);
    if new.len() > 1 { make_group(t, List::from_vec(new).into()) } else { Ok(new.pop().unwrap_or_default()) }
}
