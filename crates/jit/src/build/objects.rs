//! Objects that compiled code allocates itself.
//!
//! One `New` gives an object all its fields. While nothing but registers refers to it, the object is *fresh*: a read
//! is answered from the operands, and a write makes another `New` that takes its place in the registers. What never
//! escapes is then never allocated.

use std::ptr::NonNull;

use taipan_core::instance::Shape;
use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_core::{BoundMethod, CellObject, Slice};
use taipan_ir::{Allocation, Op, Operands, Repr};
use taipan_layout::{attributes, header, page, tuple};

use super::values::address_of;
use super::view::is;
use super::{Builder, V};
use crate::profile::Detail;
use crate::table;

/// The operand of a `New` that fills the word at an offset.
pub fn position_of(offset: usize) -> usize {
    offset / 8 - 1
}

impl Builder<'_> {
    /// `fields` are the words after the header.
    fn allocate(&mut self, class: &Type, bytes: usize, fields: &[V]) -> V {
        let mut words = Operands::from_slice(&[self.constant(&class.as_value())]);
        words.extend_from_slice(fields);
        self.emit(Op::New(Allocation { bytes: bytes as u32, flags: header::BITS_AT_BIRTH }), Repr::Object, &words)
    }

    fn allocate_plain<T: Object>(&mut self, fields: &[V]) -> V {
        const { assert!(T::COLLECTED) };
        self.allocate(T::static_type(), size_of::<T>(), fields)
    }

    pub(super) fn new_tuple(&mut self, items: &[V]) -> V {
        let bytes = tuple::ITEMS + 8 * items.len();
        if items.is_empty() {
            return self.constant(&Tuple::empty().as_value());
        }
        if bytes > page::LARGEST_CELL {
            return self.call(&table::BUILD_TUPLE, items);
        }
        self.allocate_tuple(Tuple::static_type(), items)
    }

    pub(super) fn allocate_tuple(&mut self, class: &Type, items: &[V]) -> V {
        let mut fields = Operands::from_slice(&[self.ir.int(items.len() as i64), self.ir.int(-1)]);
        fields.extend(self.objects(items));
        self.allocate(class, tuple::ITEMS + 8 * items.len(), &fields)
    }

    pub(super) fn new_cell(&mut self, contents: Option<V>) -> V {
        let contents = self.object_or_empty(contents);
        self.allocate_plain::<CellObject>(&[contents])
    }

    pub(super) fn new_method(&mut self, function: V, receiver: V) -> V {
        let fields = self.objects(&[function, receiver]);
        self.allocate_plain::<BoundMethod>(&fields)
    }

    pub(super) fn new_slice(&mut self, bounds: &[V]) -> V {
        let mut fields = self.objects(bounds);
        fields.resize(3, self.none());
        self.allocate_plain::<Slice>(&fields)
    }

    pub(super) fn can_allocate(class: &Type) -> bool {
        class.has_flag(taipan_core::types::flags::HAVE_GC)
            && class.slots().finalize.get().is_none()
            && class.instance_size() <= page::LARGEST_CELL
            && class.info().layout.basic_size == header::SIZE
    }

    /// An instance of a class that `object.__new__` accepts, as that makes it, if compiled code can.
    pub(super) fn new_instance(&mut self, class: &Type) -> Option<V> {
        Self::can_allocate(class).then(|| self.depend_on(Subject::class(class, None)))?;
        let shape = class.attributes_offset().zip(class.root_shape());
        let end = shape
            .map_or(0, |(offset, _)| offset + attributes::INLINE)
            .max(class.slot_offsets().max().map_or(header::SIZE, |last| last + 8));
        let mut fields = Operands::from_elem(self.object_or_empty(None), (end - header::SIZE) / 8);
        if let Some((offset, shape)) = shape {
            fields[position_of(offset + attributes::SHAPE) - 1] = self.ir.int(address_of(shape));
        }
        Some(self.allocate(class, class.instance_size(), &fields))
    }

    pub(super) fn is_fresh(&self, value: V) -> bool {
        matches!(self.ir[value].op, Op::New(_)) && !self.escaped.contains(&value)
    }

    /// The fields, from `offset` on, of an immutable object of class `C` that this code made.
    pub(super) fn parts_of<C: NativeClass>(&mut self, value: V, offset: usize) -> Option<Operands> {
        if !matches!(self.ir[value].op, Op::New(_)) || !is::<C>(&*self.class_of(value)?) {
            return None;
        }
        (position_of(offset)..self.ir[value].args.len()).map(|position| self.part(value, position)).collect()
    }

    /// An item of a tuple of any class, if this code made it.
    pub(super) fn own_item(&mut self, object: V, index: usize) -> Option<V> {
        let (made, position) = (&self.ir[object], position_of(tuple::ITEMS).checked_add(index)?);
        (matches!(made.op, Op::New(_)) && position < made.args.len()).then(|| self.part(object, position))?
    }

    pub(super) fn fresh_shape(&self, value: V) -> Option<Detail> {
        let offset = self.is_fresh(value).then(|| self.class_of(value))??.attributes_offset()?;
        NonNull::new(self.ir.bits(self.ir[value].args[position_of(offset + attributes::SHAPE)])? as *mut Shape)
            .map(Detail::Shape)
    }

    /// Writes words of a fresh object. Each either exists or is the next after those that do.
    pub(super) fn rewrite(&mut self, object: V, changes: &[(usize, V)]) {
        let mut words = self.ir[object].args.clone();
        for &(offset, value) in changes {
            match words.get_mut(position_of(offset)) {
                Some(word) => {
                    let old = std::mem::replace(word, value);
                    self.env.needs_check |= self.may_be_last_reference(old);
                }
                None => words.push(value),
            }
        }
        let rewritten = self.emit(self.ir[object].op, Repr::Object, &words);
        self.replace_everywhere(object, rewritten);
    }

    /// Later in a loop, anything may be done to an object that is fresh at the top of it. Only an iterator in a
    /// temporary is out of the program's reach.
    pub(super) fn seal_fresh_objects(&mut self) {
        let mut sealed = Vec::new();
        for scope in &self.scopes {
            let program = scope.tier.program();
            let temporaries = program.variable_count as usize..program.register_count as usize;
            for (register, value) in
                self.env.slots[scope.base..].iter().take(temporaries.end + super::HELD_SLOTS).enumerate()
            {
                let is_sealed = |&value: &V| !self.is_in_parts(value) || !temporaries.contains(&register);
                sealed.extend(value.filter(|&value| self.ir[value].op.is_rebuildable()).filter(is_sealed));
            }
        }
        self.escaped.extend(sealed);
    }
}
