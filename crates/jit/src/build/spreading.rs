//! `*args` and `**kwargs`. The lists, tuples and dicts that only carry arguments from one call to the next are known item
//! by item, so the call is an ordinary one and they are never allocated.

use taipan_bytecode::Intrinsic1;
use taipan_core::prelude::*;
use taipan_ir::Operands;
use taipan_regcode::{Op, Operand, Routine};

use super::calls::Arguments;
use super::view::is;
use super::{Builder, V};
use crate::table;

/// Each state that has a fresh list or dict lists its items.
const MOST_ITEMS: usize = 32;

impl Builder<'_> {
    /// The items of a list or dict that this code has made, and that nothing else has had.
    fn fresh_parts(&mut self, value: V, maker: &taipan_intrinsics::abi::Intrinsic) -> Option<Operands> {
        let count = self.operands_of(value, maker).filter(|_| !self.escaped.contains(&value))?.len();
        (1..=count).map(|position| self.part(value, position)).collect()
    }

    /// Keys and values in turn.
    pub(super) fn fresh_dict_items(&mut self, value: V) -> Option<Operands> {
        self.fresh_parts(value, &table::NEW_DICT).or_else(|| self.fresh_parts(value, &table::BUILD_KEYWORDS))
    }

    /// A dict of these keys and values, if the keys are distinct constant strings.
    pub(super) fn new_keywords(&mut self, items: &[V]) -> Option<V> {
        if items.is_empty() {
            return Some(self.call(&table::NEW_DICT, &[]));
        }
        let key = |&key: &V| self.known(key).filter(Value::is_exactly::<Str>)?.into_ref::<Str>().ok();
        let keys: Vec<_> =
            items.iter().step_by(2).map(key).collect::<Option<_>>().filter(|_| items.len() <= MOST_ITEMS)?;
        let are_distinct = (1..keys.len()).all(|at| keys[..at].iter().all(|earlier| **earlier != *keys[at]));
        are_distinct.then(|| self.call(&table::BUILD_KEYWORDS, items))
    }

    /// `**mapping` in a call. Gives whether that needs no routine.
    pub(super) fn merge_keywords(&mut self, keywords: V, mapping: V) -> bool {
        let Some(mut items) = self.fresh_dict_items(keywords) else { return false };
        let Some(more) = self.fresh_dict_items(mapping) else {
            return items.is_empty() && self.spread_mapping_itself(keywords, mapping);
        };
        items.extend(more);
        self.new_keywords(&items).inspect(|&merged| self.replace_everywhere(keywords, merged)).is_some()
    }

    /// `f(**mapping)` needs no copy of a dict, if the call is the next thing to happen.
    fn spread_mapping_itself(&mut self, keywords: V, mapping: V) -> bool {
        let next = self.program().ops[self.scope().pc as usize + 1];
        let Op::CallSpread { keywords: Operand::Take(register), positional, .. } = next else { return false };
        // Iterating over anything else could change the dict.
        let class = self.optional(positional).and_then(|positional| self.class_of(positional));
        let is_plain = self.register(register) == Some(keywords)
            && self.view(2, mapping).is_exactly::<Dict>()
            && class.is_some_and(|class| is::<Tuple>(&class));
        if is_plain {
            self.guard_class(mapping, Dict::static_type());
            self.set_register(register, Some(mapping));
        }
        is_plain
    }

    /// `*iterable` in a call or a display. The path goes on unless the list is fresh and the iterable a tuple.
    pub(super) fn extend_fresh_list(&mut self, list: V, iterable: V) {
        let Some(mut items) = self.fresh_parts(list, &table::BUILD_LIST) else { return };
        if let Some(more) = self.tuple_items(iterable).filter(|more| items.len() + more.len() <= MOST_ITEMS) {
            items.extend(more);
            let (longer, none) = (self.call(&table::BUILD_LIST, &items), self.none());
            self.replace_everywhere(list, longer);
            return self.finish(Some(none));
        }
        let next = self.scope().pc + 1;
        if let Op::Routine { routine: Routine::CallIntrinsic1, arg, inputs, .. } = self.program().ops[next as usize]
            && let &[Operand::Take(register)] = self.program().operands(inputs)
            && arg == Intrinsic1::ListToTuple as u32
            && self.register(register) == Some(list)
            && self.view(1, iterable).is_exactly::<Tuple>()
        {
            self.guard_class(iterable, Tuple::static_type());
            items.insert(0, iterable);
            let tuple = self.call(&table::PREPEND_TO_TUPLE, &items);
            self.take_inputs();
            self.at(next, |this| this.finish(Some(tuple)));
        }
    }

    pub(super) fn fresh_list_as_tuple(&mut self, list: V) -> Option<V> {
        self.fresh_parts(list, &table::BUILD_LIST).map(|items| self.new_tuple(&items))
    }

    pub(super) fn call_spread(&mut self, callee: V, positional: V, keywords: Option<V>) {
        let items = keywords.map_or(Some(Operands::new()), |keywords| self.fresh_dict_items(keywords));
        let Some((values, items)) = self.tuple_items(positional).zip(items) else {
            return self.spread_at_run_time(callee, positional, keywords);
        };
        let mut arguments = Arguments::positional(&values);
        if !items.is_empty() {
            let names = Tuple::from_vec(items.iter().step_by(2).filter_map(|&name| self.known(name)).collect());
            self.assumptions.held.push(names.to_value());
            arguments.names = Some(names);
            arguments.values.extend(items.iter().skip(1).step_by(2).copied());
        }
        self.call_value(callee, &arguments);
    }

    fn spread_at_run_time(&mut self, callee: V, positional: V, keywords: Option<V>) {
        if let Some(keywords) = keywords.filter(|keywords| self.maybe_empty.contains(keywords)) {
            self.guard_filled(keywords);
        }
        let carriers: Operands = [positional].into_iter().chain(keywords).collect();
        self.call_giving_up(&table::CALL_SPREAD, callee, None, &carriers);
    }
}
