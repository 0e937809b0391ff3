use std::iter::Peekable;
use std::str::FromStr;
use std::vec;

use super::{Named, PLAIN};
use crate::{
    Access, Allocation, Block, Callee, Effects, Exit, Field, Function, Inst, Kinds, Op, Regions, Repr, Returns, State,
    Value,
};

struct Parser<'a> {
    function: Function,
    callees: Vec<&'static Callee>,
    block: Option<Block>,
    words: Peekable<vec::IntoIter<&'a str>>,
}

/// Values keep their numbers, so constants and unnamed instructions are numbered from here.
const MAX_NAMED_VALUES: usize = 100;

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.replace('[', " [ ").replace(']', " ] ").replace(',', " ");
        let mut parser = Parser {
            function: Self::default(),
            callees: Vec::new(),
            block: None,
            words: Vec::new().into_iter().peekable(),
        };
        parser.function.insts.resize(MAX_NAMED_VALUES, Inst::new(Op::Pin, Repr::Void, &[]));
        for line in text.lines() {
            parser.words = line.split_whitespace().collect::<Vec<_>>().into_iter().peekable();
            parser.line().map_err(|problem| format!("{problem} in `{}`", line.trim()))?;
        }
        Ok(parser.function)
    }
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number"))
}

fn members<Set: bitflags::Flags>(names: &[&str]) -> Result<Set, String> {
    let member = |name: &str| Set::from_name(&name.to_uppercase()).ok_or_else(|| format!("unknown name `{name}`"));
    names.iter().try_fold(Set::empty(), |set, name| Ok(set.union(member(name)?)))
}

impl<'a> Parser<'a> {
    fn word(&mut self) -> Result<&'a str, String> {
        self.words.next().ok_or_else(|| "the line ends early".into())
    }

    fn accept(&mut self, word: &str) -> bool {
        self.words.next_if_eq(&word).is_some()
    }

    /// The words of `keyword [...]`, if that comes next.
    fn list(&mut self, keyword: &str) -> Option<Vec<&'a str>> {
        (self.accept(keyword) && self.accept("["))
            .then(|| self.words.by_ref().take_while(|&word| word != "]").collect())
    }

    fn line(&mut self) -> Result<(), String> {
        match self.words.next() {
            None => return Ok(()),
            Some("declare") => self.declaration()?,
            Some(label) if label.ends_with(':') => self.block = Some(self.label(label.trim_end_matches(':'))?),
            Some(first) => self.instruction(first)?,
        }
        self.words.next().map_or(Ok(()), |extra| Err(format!("unexpected `{extra}`")))
    }

    /// `declare name -> returns`, with the worst effects unless it has `flags`.
    fn declaration(&mut self) -> Result<(), String> {
        let name = String::from(self.word()?).leak();
        self.accept("->");
        let returns = Returns::named(self.word()?)?;
        let mut effects = Effects::WORST;
        if let Some(flags) = self.list("flags") {
            effects.flags = members(&flags)?;
            effects.reads = members(&self.list("reads").unwrap_or_default())?;
            effects.writes = members(&self.list("writes").unwrap_or_default())?;
        }
        let positions = self.list("consumes").unwrap_or_default();
        let consumes =
            positions.into_iter().map(|position| number::<u32>(position).map(|at| 1 << at)).sum::<Result<_, _>>()?;
        self.callees.push(Box::leak(Box::new(Callee {
            name,
            effects,
            returns,
            consumes,
            array_from: None,
            foreign: None,
        })));
        Ok(())
    }

    fn label(&mut self, label: &str) -> Result<Block, String> {
        let block = Block(number(label.trim_start_matches('b'))?);
        while self.function.blocks.len() <= block.index() {
            self.function.add_block();
        }
        Ok(block)
    }

    fn instruction(&mut self, first: &'a str) -> Result<(), String> {
        let (name, mnemonic) =
            if self.accept("=") { (Some(self.operand(first)?), self.word()?) } else { (None, first) };
        let (op, repr) = self.operation(mnemonic)?;
        let mut inst = Inst::new(op, repr, &[]);
        while let Some(word) = self.words.next_if(|word| !["after", "exit", "->"].contains(word)) {
            inst.args.push(self.operand(word)?);
        }
        if self.accept("after") {
            inst.after = Some(self.word().and_then(|word| self.operand(word))?);
        }
        if let Some(values) = self.operands("exit")? {
            let state = self.function.add_state(State { values, depth: 1 });
            inst.exit = Some(Exit { owned: self.operands("owning")?.unwrap_or_default(), ..Exit::new(state, 0) });
        }
        let mut value = self.function.add(inst);
        if let Some(name) = name {
            self.function.insts.swap_remove(name.index());
            value = name;
        }
        let Some(block) = self.block else { return Ok(()) };
        self.function[block].insts.push(value);
        if self.accept("->") {
            while let Some(label) = self.words.next() {
                let target = self.label(label)?;
                self.function.add_edge(block, target);
            }
        }
        Ok(())
    }

    fn operation(&mut self, mnemonic: &str) -> Result<(Op, Repr), String> {
        let (verb, variant) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
        Ok(match verb {
            "param" => (Op::Param(number(self.word()?)?), Repr::named(variant)?),
            "argument" => (Op::Argument(number(self.word()?)?), Repr::Object),
            "phi" => (Op::Phi, Repr::named(variant)?),
            "select" => (Op::Select, Repr::named(variant)?),
            "int" => (Op::Int(Named::named(variant)?), Repr::Int),
            "checked" => (Op::Checked(Named::named(variant)?), Repr::Int),
            "float" => (Op::Float(Named::named(variant)?), Repr::Float),
            "compare_int" => (Op::CompareInt(Named::named(variant)?), Repr::Bool),
            "compare_float" => (Op::CompareFloat(Named::named(variant)?), Repr::Bool),
            "load" => self.access(variant).map(|access| (Op::Load(access), access.field.repr()))?,
            "store" => (Op::Store(self.access(variant)?), Repr::Void),
            "swap" => (Op::Swap(self.access(variant)?), Repr::Object),
            "new" => (Op::New(Allocation { bytes: number(self.word()?)?, flags: number(self.word()?)? }), Repr::Object),
            "retain" => (Op::Retain(Kinds::all()), Repr::Void),
            "release" => (Op::Release(Kinds::all()), Repr::Void),
            "call" => {
                let name = self.word()?;
                let callee = self.callees.iter().find(|callee| callee.name == name).ok_or("an undeclared callee")?;
                (Op::Call(callee), callee.returns.repr())
            }
            _ => PLAIN
                .iter()
                .find(|plain| plain.0 == verb)
                .map(|plain| (plain.1, plain.2))
                .ok_or("an unknown operation")?,
        })
    }

    fn access(&mut self, field: &str) -> Result<Access, String> {
        let (region, offset) = self.word()?.split_once('+').ok_or("expected region+offset")?;
        let offset = number(offset)?;
        let region = match region {
            "fixed" => Regions::empty(),
            "attribute" => Regions::attribute(offset),
            name => members(&[name])?,
        };
        Ok(Access::new(Field::named(field)?, offset, region))
    }

    fn operands(&mut self, keyword: &str) -> Result<Option<Vec<Value>>, String> {
        self.list(keyword).map(|words| words.into_iter().map(|word| self.operand(word)).collect()).transpose()
    }

    fn operand(&mut self, word: &str) -> Result<Value, String> {
        let address =
            |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).map_err(|error| error.to_string());
        Ok(match word.split_at(1) {
            ("v", index) => {
                Some(Value(number(index)?)).filter(|value| value.index() < MAX_NAMED_VALUES).ok_or("too many values")?
            }
            ("#", word) => self.function.constant(Op::Const(address(word)?), Repr::Object),
            ("@", word) => self.function.constant(Op::Known(address(word)?), Repr::Object),
            ("t" | "f", _) => self.function.bool(number(word)?),
            _ if word.contains('.') => self.function.float(number(word)?),
            _ => self.function.int(number(word)?),
        })
    }
}
