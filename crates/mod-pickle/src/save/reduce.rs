//! Objects that say how to rebuild them: the protocol of `__reduce__`.

use super::Saver;
use crate::opcode::*;
use crate::{pickling_error, registry};
use taipan_core::prelude::*;
use taipan_core::{Function, import};

/// The checked parts of what `__reduce__` returned.
struct Reduction<'a> {
    callable: &'a Value,
    args: &'a Tuple,
    state: Option<&'a Value>,
    appended: Option<&'a Value>,
    assigned: Option<&'a Value>,
    set_state: Option<&'a Value>,
}

impl Saver<'_> {
    pub(super) fn save_other(&mut self, object: &Value) -> PyResult<()> {
        self.prepare_for_python()?;
        let overridden =
            self.customs.reducer_override.as_ref().map(|reduce| call!(self.t, reduce, object)).transpose()?;
        let recipe = match overridden.filter(|recipe| !recipe.is_not_implemented()) {
            Some(recipe) => Some(recipe),
            None if object.is_exactly::<Type>() => return self.save_class(object),
            None if object.is_exactly::<Function>() => None,
            None => self.reduce(object)?,
        };
        let Some(recipe) = recipe else { return self.save_global(object, None) };
        if recipe.is_instance::<Str>() {
            return self.save_global(object, Some(recipe));
        }
        let saved = self.check(&recipe).and_then(|reduction| self.save_reduction(object, &reduction));
        saved.map_err(|_| self.add_note(object, &"object"))
    }

    /// The classes of the singletons have no names that could be imported.
    fn save_class(&mut self, class: &Value) -> PyResult<()> {
        let singletons = [Value::none(), Value::ellipsis(), Value::not_implemented()];
        match singletons.into_iter().find(|singleton| singleton.class().as_value().is(class)) {
            Some(singleton) => self.save_call(class, Type::static_type().into(), tuple![singleton]),
            None => self.save_global(class, None),
        }
    }

    /// How `object` asks to be rebuilt, or `None` for a class, which is saved by name.
    fn reduce(&self, object: &Value) -> PyResult<Option<Value>> {
        let (t, class) = (self.t, object.class().to_value());
        let registered = match &self.customs.dispatch_table {
            Some(table) => ops::find_item(t, table, &class)?,
            None => registry::get().reducers.get(t, &class)?,
        };
        if let Some(reduce) = registered {
            return call!(t, &reduce, object).map(Some);
        }
        if object.is_instance::<Type>() {
            return Ok(None);
        }
        if let Some(reduce) = ops::find_attribute(t, object, intern!("__reduce_ex__"))? {
            return call!(t, &reduce, self.protocol).map(Some);
        }
        match ops::find_attribute(t, object, intern!("__reduce__"))? {
            Some(reduce) => call!(t, &reduce).map(Some),
            None => Err(pickling_error!(t, "Can't pickle {} object", object.class().full_name())),
        }
    }

    fn check<'a>(&self, recipe: &'a Value) -> PyResult<Reduction<'a>> {
        let Some(parts) = recipe.downcast::<Tuple>().map(Tuple::as_slice) else {
            return Err(pickling_error!(
                self.t,
                "__reduce__ must return a string or tuple, not {}",
                recipe.class().full_name()
            ));
        };
        if !(2..=6).contains(&parts.len()) {
            return Err(pickling_error!(self.t, "tuple returned by __reduce__ must contain 2 through 6 elements"));
        }
        let misfit = |at: usize, expected| {
            let ordinal = ["first", "second", "third", "fourth", "fifth", "sixth"][at];
            self.misfit(&format!("{ordinal} item of the tuple returned by __reduce__"), expected, &parts[at])
        };
        let optional = |at: usize, expected, fits: fn(&Value) -> bool| match parts.get(at).and_then(Value::unless_none)
        {
            Some(part) if !fits(part) => Err(misfit(at, expected)),
            part => Ok(part),
        };
        Ok(Reduction {
            callable: Some(&parts[0]).filter(|part| ops::is_callable(part)).ok_or_else(|| misfit(0, "callable"))?,
            args: parts[1].downcast().ok_or_else(|| misfit(1, "a tuple"))?,
            state: parts.get(2).and_then(Value::unless_none),
            appended: optional(3, "an iterator", ops::is_iterator)?,
            assigned: optional(4, "an iterator", ops::is_iterator)?,
            set_state: optional(5, "callable", ops::is_callable)?,
        })
    }

    /// Saves `object` as the result of a call.
    pub(super) fn save_call(&mut self, object: &Value, callable: Value, args: Ref<Tuple>) -> PyResult<()> {
        self.write_call(object, &callable, &args)?;
        self.finish_built(object, &[], [POP])
    }

    fn write_call(&mut self, object: &Value, callable: &Value, args: &Tuple) -> PyResult<()> {
        self.save_part(callable, object, "reconstructor")?;
        self.save_part(&args.as_value(), object, "reconstructor arguments")?;
        self.out.op(REDUCE);
        Ok(())
    }

    fn save_reduction(&mut self, object: &Value, reduction: &Reduction) -> PyResult<()> {
        let Reduction { callable, args, .. } = *reduction;
        let name = if self.protocol >= 2 { ops::find_attribute(self.t, callable, intern!("__name__"))? } else { None };
        match name.as_ref().and_then(Value::downcast::<Str>).and_then(Str::as_ascii) {
            Some("__newobj__") => self.write_new(object, args.as_slice())?,
            Some("__newobj_ex__") => self.write_new_with_keywords(object, args.as_slice())?,
            _ => self.write_call(object, callable, args)?,
        }
        self.finish_built(object, &[], [POP])?;
        reduction.appended.map_or(Ok(()), |items| self.save_appended(object, items))?;
        reduction.assigned.map_or(Ok(()), |pairs| self.save_assigned(object, pairs))?;
        let Some(state) = reduction.state else { return Ok(()) };
        if let Some(set_state) = reduction.set_state {
            self.save_part(set_state, object, "state setter")?;
            self.save(object)?;
        }
        self.save_part(state, object, "state")?;
        self.out.raw(if reduction.set_state.is_some() { &[TUPLE2, REDUCE, POP] } else { &[BUILD] });
        Ok(())
    }

    fn write_new(&mut self, object: &Value, args: &[Value]) -> PyResult<()> {
        let t = self.t;
        let [class, args @ ..] = args else {
            return Err(pickling_error!(t, "__newobj__ expected at least 1 argument, got 0"));
        };
        if !class.is_instance::<Type>() {
            return Err(self.misfit("first argument to __newobj__()", "a class", class));
        }
        let own = ops::find_attribute(t, object, intern!("__class__"))?.unwrap_or_else(|| object.class().into());
        if !own.is(class) {
            let (own, class) = (ops::repr(t, &own)?, ops::repr(t, class)?);
            return Err(pickling_error!(t, "first argument to __newobj__() must be {own}, not {class}"));
        }
        self.save_part(class, object, "class")?;
        self.save_part(&Tuple::from_slice(args).into(), object, "__new__ arguments")?;
        self.out.op(NEWOBJ);
        Ok(())
    }

    fn write_new_with_keywords(&mut self, object: &Value, args: &[Value]) -> PyResult<()> {
        let t = self.t;
        let [class, args, keywords] = args else {
            return Err(pickling_error!(t, "__newobj_ex__ expected 3 arguments, got {}", args.len()));
        };
        let misfit =
            |ordinal, expected, found| self.misfit(&format!("{ordinal} argument to __newobj_ex__()"), expected, found);
        class.downcast::<Type>().ok_or_else(|| misfit("first", "a class", class))?;
        let positional = args.downcast::<Tuple>().ok_or_else(|| misfit("second", "a tuple", args))?;
        let named = keywords.downcast::<Dict>().ok_or_else(|| misfit("third", "a dict", keywords))?;
        if self.protocol < 4 {
            let mut bound = vec![ops::get_attribute(t, class, intern!("__new__"))?, class.clone()];
            bound.extend_from_slice(positional.as_slice());
            let partial = import::import_attribute(t, "functools", "partial")?;
            return self.write_call(object, &ops::call_with_dict(t, &partial, &bound, Some(named))?, Tuple::empty());
        }
        self.save_part(class, object, "class")?;
        self.save_part(args, object, "__new__ arguments")?;
        self.save_part(keywords, object, "__new__ arguments")?;
        self.out.op(NEWOBJ_EX);
        Ok(())
    }
}
