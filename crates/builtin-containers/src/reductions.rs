//! `sorted`, `min`, `max` and `sum`.

use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::set::Table;
use taipan_core::{Complex, Float, Int};
use taipan_numeric::math::CompensatedSum;

/// A new list of the iterable's items in rising order, or in falling order if reverse is true.
///
/// A key function is called once for each item, and its results are compared instead. Equal items keep their order.
#[function(BUILTINS, "sorted(iterable, /, *, key=None, reverse=False)")]
fn sorted(t: &Thread, args: Args) -> PyResult<Ref<List>> {
    let list = List::from_iterable(t, &Args::new(args.positional()).between(t, "sorted", 1, 1)?[0])?;
    match args.keywords().next() {
        None => list.sort(t, None, false)?,
        Some((name, key)) if args.values().len() == 2 && name.equals("key") => {
            list.sort(t, key.unless_none(), false)?
        }
        Some(_) => drop(
            args.keywords()
                .with_positional(&[], |args| ops::call_method(t, &list.as_value(), intern!("sort"), args))?,
        ),
    }
    Ok(list)
}

/// min(iterable) is its smallest item, and min(a, b, ...) the smallest argument. The first wins a tie.
///
/// With a key function its results are compared instead. default is the answer for an empty iterable.
#[function(BUILTINS, "min(*args, default=?, key=None)")]
fn min(t: &Thread, args: Args) -> PyResult {
    extreme(t, args, "min", Comparison::Lt)
}

/// max(iterable) is its largest item, and max(a, b, ...) the largest argument. The first wins a tie.
///
/// With a key function its results are compared instead. default is the answer for an empty iterable.
#[function(BUILTINS, "max(*args, default=?, key=None)")]
fn max(t: &Thread, args: Args) -> PyResult {
    extreme(t, args, "max", Comparison::Gt)
}

#[inline(always)]
fn extreme(t: &Thread, args: Args, name: &str, beats: Comparison) -> PyResult {
    match args.values() {
        [a, b] if !args.has_keywords() => Ok(if ops::compare_truth(t, b, a, beats)? { b } else { a }.clone()),
        [only]
            if !args.has_keywords()
                && let Some(best) = extreme_of_ints(only, beats) =>
        {
            Ok(best.into())
        }
        _ => extreme_of_many(t, args, name, beats),
    }
}

/// Declines unless `container` is a plain list, tuple or set, and holds some immediate ints and nothing else.
#[inline(always)]
fn extreme_of_ints(container: &Value, beats: Comparison) -> Option<i64> {
    #[inline(always)]
    fn fold(mut items: impl Iterator<Item = Value>, beats: Comparison) -> Option<i64> {
        let pick = if beats == Comparison::Lt { i64::min } else { i64::max };
        let first = items.next()?.as_small()?;
        items.try_fold(first, |best, item| Some(pick(best, item.as_small()?)))
    }
    if let Some(list) = container.downcast_exact::<List>() {
        return fold(list.items(), beats);
    }
    match container.downcast_exact::<Tuple>() {
        Some(tuple) => fold(tuple.as_slice().iter().cloned(), beats),
        None => fold(Table::of(container).filter(|_| crate::set::is_exact(container))?.items(), beats),
    }
}

fn extreme_of_many(t: &Thread, args: Args, name: &str, beats: Comparison) -> PyResult {
    let candidates = Args::new(args.positional()).between(t, name, 1, usize::MAX)?;
    let (key, default) = extreme_options(t, args.keywords(), name)?;
    // The best item so far, and its key if there is a key function.
    let mut best: Option<(Value, Option<Value>)> = None;
    let mut consider = |item: Value| {
        let rank = key.map(|key| ops::call(t, key, Args::new(std::slice::from_ref(&item)))).transpose()?;
        let is_better = match &best {
            Some((best, best_rank)) => {
                ops::compare_truth(t, rank.as_ref().unwrap_or(&item), best_rank.as_ref().unwrap_or(best), beats)?
            }
            None => true,
        };
        if is_better {
            best = Some((item, rank));
        }
        Ok(())
    };
    match candidates {
        [iterable] => ops::for_each(t, iterable, consider)?,
        _ if default.is_some() => {
            raise!(t, TypeError, "Cannot specify a default for {name}() with multiple positional arguments")
        }
        _ => candidates.iter().cloned().try_for_each(&mut consider)?,
    }
    let found = best.map(|(item, _)| item).or_else(|| default.cloned());
    found.ok_or_else(|| error!(t, ValueError, "{name}() iterable argument is empty"))
}

/// The key function and the default.
fn extreme_options<'a>(
    t: &Thread,
    keywords: Keywords<'a>,
    name: &str,
) -> PyResult<(Option<&'a Value>, Option<&'a Value>)> {
    let (mut key, mut default) = (None, None);
    for (keyword, value) in keywords {
        match keyword.as_ascii() {
            Some("key") => key = value.unless_none(),
            Some("default") => default = Some(value),
            _ if keywords.count() > 2 => {
                raise!(t, TypeError, "{name}() takes at most 2 keyword arguments ({} given)", keywords.count());
            }
            _ => return Err(taipan_core::native::unexpected_keyword(t, name, keyword, ["key", "default"].into_iter())),
        }
    }
    Ok((key, default))
}

/// A running total. It moves only down this list, so that rounding is compensated exactly where CPython does so.
enum Total {
    Int(i64),
    Float(CompensatedSum),
    Complex(CompensatedSum, CompensatedSum),
    Other(Value),
}

impl Total {
    fn inexact(value: Value) -> Self {
        match value.is_exactly::<Float>().then(|| number::as_f64(&value)).flatten() {
            Some(number) => Self::Float(CompensatedSum::new(number)),
            None => Self::complex(value),
        }
    }

    fn complex(value: Value) -> Self {
        match value.downcast_exact::<Complex>() {
            Some(number) => Self::Complex(CompensatedSum::new(number.real), CompensatedSum::new(number.imaginary)),
            None => Self::Other(value),
        }
    }

    #[inline(always)]
    fn add(&mut self, t: &Thread, item: Value) -> PyResult<()> {
        match (&mut *self, item.as_small(), item.as_immediate_float()) {
            (Self::Int(total), Some(term), _) if total.checked_add(term).is_some() => *total += term,
            (Self::Float(total), _, Some(term)) => total.add(term),
            _ => return self.add_other(t, &item),
        }
        Ok(())
    }

    fn add_other(&mut self, t: &Thread, item: &Value) -> PyResult<()> {
        let exact_float = || item.is_exactly::<Float>().then(|| number::as_f64(item)).flatten();
        match self {
            Self::Int(total) => {
                let term =
                    (item.is_exactly::<Int>() || item.as_bool().is_some()).then(|| number::as_i64(item)).flatten();
                match term.and_then(|term| total.checked_add(term)) {
                    Some(sum) => *total = sum,
                    None => *self = Self::inexact(ops::add(t, &self.value(), item)?),
                }
            }
            Self::Float(total) => {
                match exact_float().map_or_else(|| number::int_to_f64(t, item), |term| Ok(Some(term)))? {
                    Some(term) => total.add(term),
                    None => *self = Self::complex(ops::add(t, &self.value(), item)?),
                }
            }
            Self::Complex(real, imaginary) => {
                if let Some(term) = item.downcast_exact::<Complex>() {
                    real.add(term.real);
                    imaginary.add(term.imaginary);
                } else if let Some(term) = number::int_to_f64(t, item)?.or_else(|| number::as_f64(item)) {
                    real.add(term);
                } else {
                    *self = Self::Other(ops::add(t, &self.value(), item)?);
                }
            }
            Self::Other(total) => *total = ops::add(t, total, item)?,
        }
        Ok(())
    }

    fn value(&self) -> Value {
        match self {
            Self::Int(total) => (*total).into(),
            Self::Float(total) => total.total().into(),
            Self::Complex(real, imaginary) => Complex::new(real.total(), imaginary.total()).into(),
            Self::Other(total) => total.clone(),
        }
    }
}

/// start plus each item of the iterable in turn. Strings and bytes are refused: join those.
#[function(BUILTINS, "sum(iterable, /, start=0)")]
fn sum(t: &Thread, iterable: &Value, start: Value) -> PyResult {
    let mut items = ops::Items::of(t, iterable)?;
    let mut total = match start.is_exactly::<Int>().then(|| number::as_i64(&start)).flatten() {
        Some(start) => Total::Int(start),
        None if start.is_instance::<Str>() => {
            raise!(t, TypeError, "sum() can't sum strings [use ''.join(seq) instead]")
        }
        None if start.is_instance::<Bytes>() => {
            raise!(t, TypeError, "sum() can't sum bytes [use b''.join(seq) instead]")
        }
        None if start.is_instance::<ByteArray>() => {
            raise!(t, TypeError, "sum() can't sum bytearray [use b''.join(seq) instead]");
        }
        None => Total::inexact(start),
    };
    while let Some(item) = items.advance(t)? {
        total.add(t, item)?;
    }
    Ok(total.value())
}
