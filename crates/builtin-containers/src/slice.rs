//! The methods of `slice`.

use crate::sequence;
use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_core::slice::exact_bound;
use taipan_core::tuple::Hasher;

fn parts(slice: &Slice) -> [Value; 3] {
    [slice.start.clone(), slice.stop.clone(), slice.step.clone()]
}

#[slot(Slice, new, "slice(*args)")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<Slice>> {
    Ok(match args.between(t, "slice", 1, 3)? {
        [stop] => Slice::new(Value::none(), stop.clone(), Value::none()),
        parts => Slice::new(parts[0].clone(), parts[1].clone(), parts.get(2).into()),
    })
}

#[getter(Slice, "start")]
fn start(this: &Slice) -> Value {
    this.start.clone()
}

#[getter(Slice, "stop")]
fn stop(this: &Slice) -> Value {
    this.stop.clone()
}

#[getter(Slice, "step")]
fn step(this: &Slice) -> Value {
    this.step.clone()
}

#[slot(Slice, repr)]
fn repr(t: &Thread, this: &Slice) -> PyResult {
    sequence::display(t, "slice(", parts(this), ")")
}

#[slot(Slice, hash)]
fn hash(t: &Thread, this: &Slice) -> PyResult<i64> {
    t.check_stack(" while hashing a slice")?;
    let mut hasher = Hasher::default();
    for part in parts(this) {
        hasher.add(ops::hash(t, &part)?);
    }
    Ok(hasher.finish())
}

#[slot(Slice, compare)]
fn compare(t: &Thread, this: &Slice, other: &Value, op: Comparison) -> PyResult {
    match other.downcast_exact::<Slice>() {
        Some(other) => tuple::compare_items(t, &parts(this), &parts(other), op),
        None => Ok(Value::not_implemented()),
    }
}

/// The start, stop and step of the range of positions that this slice selects from a sequence of that length.
#[method(Slice, "indices(self, object, /)")]
fn indices(t: &Thread, this: &Slice, len: &Value) -> PyResult<(Value, Value, Value)> {
    let len = number::index(t, len)?;
    if number::is_negative(&len) {
        raise!(t, ValueError, "length should not be negative");
    }
    resolve(t, this, &len)
}

/// As `Bounds::within`, for ints of any size.
pub fn resolve(t: &Thread, slice: &Slice, len: &Value) -> PyResult<(Value, Value, Value)> {
    let step = slice.step.unless_none().map_or(Ok(Value::small(1)), |step| exact_bound(t, step))?;
    if step.as_small() == Some(0) {
        raise!(t, ValueError, "slice step cannot be zero");
    }
    let backward = number::is_negative(&step);
    let lowest = Value::small(-i32::from(backward));
    let highest = ops::add(t, len, &lowest)?;
    let resolve = |bound: &Value, default: &Value| {
        let Some(bound) = bound.unless_none() else { return Ok(default.clone()) };
        let bound = exact_bound(t, bound)?;
        if number::is_negative(&bound) {
            let from_end = ops::add(t, &bound, len)?;
            return Ok(if number::is_negative(&from_end) { lowest.clone() } else { from_end });
        }
        Ok(if ops::compare_truth(t, &bound, &highest, Comparison::Gt)? { highest.clone() } else { bound })
    };
    let (first, end) = if backward { (&highest, &lowest) } else { (&lowest, &highest) };
    Ok((resolve(&slice.start, first)?, resolve(&slice.stop, end)?, step))
}

#[method(Slice, "__reduce__(self, /)")]
fn reduce(this: &Slice) -> (Value, Ref<Tuple>) {
    (this.class().into(), Tuple::from_array(parts(this)))
}
