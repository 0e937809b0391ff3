use std::collections::BTreeSet;
use std::fmt;

use super::{Named, PLAIN};
use crate::{Access, Cfg, Function, Inst, Op, Regions, Repr, Value};

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = Cfg::new(self).order;
        let placed = self.placed(&order);
        let insts = order.iter().flat_map(|&block| &self[block].insts);
        let referred_to: BTreeSet<Value> = insts.clone().filter_map(|&inst| self[inst].after).collect();
        let mut pending: Vec<Value> = insts.flat_map(|&inst| self.exit_values(inst)).copied().collect();
        let mut rebuilt = BTreeSet::new();
        while let Some(value) = pending.pop() {
            if !placed[value.index()] && !self[value].op.is_constant() && rebuilt.insert(value) {
                pending.extend(&self[value].args);
            }
        }
        for value in rebuilt {
            writeln!(f, "v{} = {}", value.0, self.operation(&self[value]))?;
        }
        for &block in &order {
            writeln!(f, "b{}:", block.0)?;
            for &value in &self[block].insts {
                let inst = &self[value];
                if inst.op == Op::Pin && !referred_to.contains(&value) {
                    continue;
                }
                let is_named = inst.repr != Repr::Void || referred_to.contains(&value);
                let name = if is_named { format!("v{} = ", value.0) } else { String::new() };
                write!(f, "  {name}{}{}", self.operation(inst), self.conditions(inst))?;
                if matches!(inst.op, Op::Jump | Op::Branch) {
                    let targets: Vec<_> = self[block].succs.iter().map(|succ| format!("b{}", succ.0)).collect();
                    write!(f, " -> {}", targets.join(", "))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Function {
    fn operation(&self, inst: &Inst) -> String {
        let mnemonic = match inst.op {
            Op::Param(index) => format!("param.{} {index}", inst.repr.name()),
            Op::Argument(index) => format!("argument {index}"),
            Op::Phi => format!("phi.{}", inst.repr.name()),
            Op::Select => format!("select.{}", inst.repr.name()),
            Op::Int(op) => format!("int.{}", op.name()),
            Op::Checked(op) => format!("checked.{}", op.name()),
            Op::Float(op) => format!("float.{}", op.name()),
            Op::CompareInt(cond) => format!("compare_int.{}", cond.name()),
            Op::CompareFloat(cond) => format!("compare_float.{}", cond.name()),
            Op::Load(access) => memory("load", access),
            Op::Store(access) => memory("store", access),
            Op::Swap(access) => memory("swap", access),
            Op::New(allocation) => format!("new {} {}", allocation.bytes, allocation.flags),
            Op::Call(callee) => format!("call {}", callee.name),
            Op::Retain(_) => "retain".into(),
            Op::Release(_) => "release".into(),
            op => PLAIN.iter().find(|plain| plain.1 == op).expect("constants are printed in place").0.into(),
        };
        format!("{mnemonic} {}", self.operands(&inst.args)).trim_end().into()
    }

    fn conditions(&self, inst: &Inst) -> String {
        let mut text = inst.after.map_or(String::new(), |after| format!(" after {}", self.operand(after)));
        if let Some(exit) = &inst.exit {
            text += &format!(" exit [{}]", self.operands(&self[exit.state].values));
            if !exit.owned.is_empty() {
                text += &format!(" owning [{}]", self.operands(&exit.owned));
            }
        }
        text
    }

    fn operands(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&self, value: Value) -> String {
        match (self[value].op, self[value].repr) {
            (Op::Known(word), _) => format!("@{word:#x}"),
            (Op::Const(word), Repr::Object) => format!("#{word:#x}"),
            (Op::Const(bits), Repr::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(bits), Repr::Bool) => (bits != 0).to_string(),
            (Op::Const(bits), _) => (bits as i64).to_string(),
            _ => format!("v{}", value.0),
        }
    }
}

fn memory(verb: &str, access: Access) -> String {
    let region = match access.region.iter_names().next() {
        Some((name, _)) => name.to_lowercase(),
        None if access.region.intersects(Regions::ATTRIBUTES) => "attribute".into(),
        None => "fixed".into(),
    };
    format!("{verb}.{} {region}+{}", access.field.name(), access.offset)
}
