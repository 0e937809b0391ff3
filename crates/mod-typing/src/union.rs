//! `int | str`.

use crate::type_alias::TypeAliasType;
use crate::type_repr::{push_all, push_type};
use crate::{GenericAlias, substitution, typing};
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::singleton::NoneType;

/// Any one of several types, such as int | str.
#[class("typing.Union", weakref, flag = NOT_A_SEQUENCE)]
pub struct Union {
    header: Header,
    /// Two or more, none a union and no two equal.
    args: Ref<Tuple>,
    /// Those of `args` that had no hash when the union was made.
    unhashable: Vec<Value>,
    /// The rest, once they have been needed as a set.
    hashable: Field<Option<Ref<FrozenSet>>>,
    parameters: Field<Option<Ref<Tuple>>>,
}

/// Up to this many members, a union of plain classes is searched without a set.
const FEW: usize = 8;

#[derive(Default)]
struct Members {
    all: Vec<Value>,
    unhashable: Vec<Value>,
    /// Made only for members that are many, or that may define equality.
    seen: Option<Ref<Set>>,
}

fn has_equal(t: &Thread, items: &[Value], wanted: &Value) -> PyResult<bool> {
    items.iter().try_fold(false, |found, item| Ok(found || ops::same_or_equal(t, item, wanted)?))
}

impl Members {
    fn add(&mut self, t: &Thread, member: &Value) -> PyResult<()> {
        if let Some(union) = member.downcast::<Union>() {
            return union.args.as_slice().iter().try_for_each(|member| self.add(t, member));
        }
        let member = checked_type(t, member, "Union[arg, ...]: each arg must be a type.")?;
        if self.is_new(t, &member)? {
            self.all.push(member);
        }
        Ok(())
    }

    fn is_new(&mut self, t: &Thread, member: &Value) -> PyResult<bool> {
        if self.seen.is_none() && member.is_exactly::<Type>() && self.all.len() < FEW {
            return Ok(!self.all.iter().any(|known| known.is(member)));
        }
        if self.seen.is_none() {
            let seen = self.seen.insert(Set::new());
            self.all.iter().try_for_each(|known| seen.add(t, known.clone()))?;
        }
        if let (Some(seen), Ok(_)) = (&self.seen, t.preserving_exception(|| ops::hash(t, member))) {
            let before = seen.len();
            return seen.add(t, member.clone()).map(|()| seen.len() > before);
        }
        let is_new = !has_equal(t, &self.unhashable, member)?;
        self.unhashable.extend(is_new.then(|| member.clone()));
        Ok(is_new)
    }
}

/// `Union[members]`, which is the member itself if there is only one.
pub fn union_of<'a>(t: &Thread, members: impl IntoIterator<Item = &'a Value>) -> PyResult {
    let mut found = Members::default();
    members.into_iter().try_for_each(|member| found.add(t, member))?;
    let Members { mut all, unhashable, seen } = found;
    if all.len() < 2 {
        return all.pop().ok_or_else(|| error!(t, TypeError, "Cannot take a Union of no types."));
    }
    let hashable = seen.map(|seen| FrozenSet::from_items(t, &seen.items().collect::<Vec<_>>())).transpose()?;
    let union = Union {
        header: Header::new(),
        args: Tuple::from_vec(all),
        unhashable,
        hashable: Field::new(hashable),
        parameters: Field::empty(),
    };
    Ok(union.allocate().into())
}

impl Union {
    fn hashable(&self, t: &Thread) -> PyResult {
        let set = self.hashable.get().map_or_else(|| FrozenSet::from_items(t, self.args.as_slice()), Ok)?;
        self.hashable.set(Some(set.clone()));
        Ok(set.into())
    }
}

fn is_plainly_a_type(value: &Value) -> bool {
    value.is_none()
        || value.is_instance::<Type>()
        || value.is_instance::<GenericAlias>()
        || value.is_exactly::<Union>()
        || value.is_exactly::<TypeAliasType>()
}

/// `value` as `typing` would have it: `None` becomes its class, and a string a forward reference.
pub fn checked_type(t: &Thread, value: &Value, complaint: &str) -> PyResult {
    match value.unless_none() {
        None => Ok(NoneType::static_type().into()),
        Some(plain) if is_plainly_a_type(plain) => Ok(plain.clone()),
        Some(other) => call!(t, &typing(t, "_type_check")?, other, complaint),
    }
}

#[slot(Type, or)]
#[slot(GenericAlias, or)]
#[slot(TypeAliasType, or)]
fn or_between_types(t: &Thread, left: &Value, right: &Value) -> PyResult {
    if is_plainly_a_type(left) && is_plainly_a_type(right) {
        union_of(t, [left, right])
    } else {
        Ok(Value::not_implemented())
    }
}

#[slot(Union, or)]
#[slot(crate::type_parameter::TypeVar, or)]
#[slot(crate::type_parameter::ParamSpec, or)]
fn or_with_anything(t: &Thread, left: &Value, right: &Value) -> PyResult {
    union_of(t, [left, right])
}

/// Make the union of some types.
#[class_method(Union, "__class_getitem__(cls, types, /)")]
fn class_getitem(t: &Thread, _class: &Type, types: &Value) -> PyResult {
    union_of(t, types.downcast_exact().map_or(std::slice::from_ref(types), Tuple::as_slice))
}

#[slot(Union, get_item)]
fn get_item(t: &Thread, this: &Union, item: &Value) -> PyResult {
    union_of(t, substitution::substitute(t, &this.as_value(), &this.args, &*parameters(t, this)?, item)?.as_slice())
}

#[slot(Union, repr)]
fn repr(t: &Thread, this: &Union) -> PyResult<TextBuf> {
    let mut out = TextBuf::new();
    push_all(t, &mut out, this.args.as_slice(), ["", " | ", ""], push_type).map(|()| out)
}

#[slot(Union, hash)]
fn hash(t: &Thread, this: &Union) -> PyResult<i64> {
    if this.unhashable.is_empty() {
        return ops::hash(t, &this.hashable(t)?);
    }
    // A member's own complaint says most, but it may have become hashable since.
    this.unhashable.iter().try_for_each(|member| ops::hash(t, member).map(drop))?;
    raise!(t, TypeError, "union contains {} unhashable elements", this.unhashable.len())
}

#[slot(Union, compare)]
fn compare(t: &Thread, this: &Union, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<Union>().filter(|_| op.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    let within =
        |part: &[Value], whole| part.iter().try_fold(true, |all, member| Ok(all && has_equal(t, whole, member)?));
    let equal = ops::same_or_equal(t, &this.hashable(t)?, &other.hashable(t)?)?
        && this.unhashable.len() == other.unhashable.len()
        && within(&this.unhashable, &other.unhashable)?
        && within(&other.unhashable, &this.unhashable)?;
    Ok((equal == (op == Comparison::Eq)).into())
}

/// For `isinstance` and `issubclass`.
#[hook(ops::UNION_MEMBERS)]
fn members_of(value: &Value) -> Option<Ref<Tuple>> {
    value.downcast_exact().map(args)
}

/// Refuse to be a base class.
#[method(Union, "__mro_entries__(self, bases, /)")]
fn mro_entries(t: &Thread, this: &Value, _bases: &Value) -> PyResult<()> {
    raise!(t, TypeError, "Cannot subclass {}", ops::repr(t, this)?)
}

/// The members.
#[getter(Union, "__args__")]
fn args(this: &Union) -> Ref<Tuple> {
    this.args.clone()
}

/// The type parameters among the members.
#[getter(Union, "__parameters__")]
fn parameters(t: &Thread, this: &Union) -> PyResult<Ref<Tuple>> {
    substitution::parameters(t, &this.args, &this.parameters)
}

/// The class `Union` itself.
#[getter(Union, "__origin__")]
fn origin() -> &'static Type {
    Union::static_type()
}

#[getter(Union, "__name__")]
#[getter(Union, "__qualname__")]
fn name() -> &'static str {
    "Union"
}
