//! The wrapper that `lru_cache` returns. Its dict's own order runs from the least to the most recently used result.

use super::FUNCTOOLS;
use std::cell::{Cell, OnceCell};
use taipan_core::prelude::*;
use taipan_core::{BaseObject, Int};

/// A function that remembers its most recent results.
#[class("functools._lru_cache_wrapper", weakref, flag = METHOD_DESCRIPTOR)]
pub struct Cache {
    header: Header,
    function: Value,
    results: Ref<Dict>,
    capacity: Option<usize>,
    /// Equal arguments of different classes are told apart.
    typed: bool,
    hits: Cell<u64>,
    misses: Cell<u64>,
    info_class: Value,
    #[dict]
    attributes: Field<Option<Ref<Dict>>>,
}

taipan_core::expose_dict!(Cache);

#[module_init(FUNCTOOLS)]
fn add_class(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Cache>();
    Ok(())
}

#[slot(Cache, new, "lru_cache(user_function, maxsize, typed, cache_info_type)")]
fn new(
    t: &Thread,
    _class: &Type,
    function: Value,
    size: &Value,
    typed: bool,
    info_class: Value,
) -> PyResult<Ref<Cache>> {
    if !ops::is_callable(&function) {
        raise!(t, TypeError, "the first argument must be callable");
    }
    if !size.is_none() && !number::has_index(size) {
        raise!(t, TypeError, "maxsize should be integer or None");
    }
    let size = size
        .unless_none()
        .map(|size| number::to_index(t, size, exception::OverflowError::static_type()))
        .transpose()?;
    let (capacity, (hits, misses, attributes)) = (size.map(|size| size.max(0) as usize), Default::default());
    let results = Dict::new();
    Ok(Cache { header: Header::new(), function, results, capacity, typed, hits, misses, info_class, attributes }
        .allocate())
}

impl Cache {
    #[inline]
    fn key(&self, args: Args) -> Value {
        match args.values() {
            _ if self.typed || args.has_keywords() => self.elaborate_key(args),
            [only] if only.is_exactly::<Int>() || only.is_exactly::<Str>() => only.clone(),
            values => Tuple::from_slice(values).into(),
        }
    }

    fn elaborate_key(&self, args: Args) -> Value {
        static KEYWORDS_FOLLOW: Global<OnceCell<Value>> = Global::new(OnceCell::new());
        let mut parts = args.positional().to_vec();
        if args.has_keywords() {
            parts.push(KEYWORDS_FOLLOW.get_or_init(|| BaseObject { header: Header::new() }.allocate().into()).clone());
            parts.extend(args.keywords().flat_map(|(name, value)| [name.to_value(), value.clone()]));
        }
        if self.typed {
            parts.extend(args.values().iter().map(|value| value.class().into()));
        }
        Tuple::from_vec(parts).into()
    }

    fn compute(&self, t: &Thread, args: Args) -> PyResult {
        self.misses.set(self.misses.get() + 1);
        t.check_stack(" while calling a Python object")?;
        ops::call(t, &self.function, args)
    }

    fn remember(&self, t: &Thread, key: Value, hash: i64, result: &Value) -> PyResult<()> {
        let Some(capacity) = self.capacity else { return self.results.set_hashed(t, key, hash, result.clone()) };
        // The function, or another thread, may have stored this key meanwhile.
        if self.results.find(t, &key, hash)?.is_some() {
            return Ok(());
        }
        let _evicted = (self.results.len() >= capacity).then(|| self.results.pop_first());
        self.results.add_absent(t, key, hash, result.clone())
    }
}

#[slot(Cache, call, "lru_cache(*args, **kwargs)")]
fn call(t: &Thread, this: &Cache, args: Args) -> PyResult {
    if this.capacity == Some(0) {
        return this.compute(t, args);
    }
    let key = this.key(args);
    let hash = ops::hash(t, &key)?;
    if let Some(position) = this.results.find(t, &key, hash)? {
        let result = this.results.value_at(position).into();
        if this.capacity.is_some() {
            this.results.move_to_end(t, position, true)?;
        }
        this.hits.set(this.hits.get() + 1);
        return Ok(result);
    }
    let result = this.compute(t, args)?;
    this.remember(t, key, hash, &result)?;
    Ok(result)
}

/// The counts of hits and misses, and the greatest and present size of the cache.
#[method(Cache, "cache_info(self, /)")]
fn info(t: &Thread, this: &Cache) -> PyResult {
    call!(t, &this.info_class, this.hits.get(), this.misses.get(), this.capacity, this.results.len())
}

/// Forget every result, and reset the counts.
#[method(Cache, "cache_clear(self, /)")]
fn clear(this: &Cache) {
    this.hits.set(0);
    this.misses.set(0);
    this.results.clear();
}

#[method(Cache, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult {
    ops::get_attribute(t, this, intern!("__qualname__"))
}

#[method(Cache, "__copy__(self, /)")]
fn copy(this: &Value) -> Value {
    this.clone()
}

#[method(Cache, "__deepcopy__(self, memo, /)")]
fn deep_copy(this: &Value, _memo: &Value) -> Value {
    this.clone()
}
