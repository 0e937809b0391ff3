//! `import` and `from … import`.

use taipan_ast::{Alias, Name, StmtKind};

use crate::parser::{Parsed, Parser, require};
use crate::token::Kind;

impl<'a> Parser<'a> {
    pub fn import(&mut self) -> Parsed<StmtKind<'a>> {
        self.diagnose(Self::backwards_import)?;
        self.import_keyword()?;
        let names = self.separated(Kind::Comma, |parser| parser.alias(Self::dotted_name))?;
        Ok(StmtKind::Import { names: self.slice(&names) })
    }

    pub fn import_from(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let mut level = 0;
        while let dots @ (Kind::Dot | Kind::Ellipsis) = self.peek() {
            level += if dots == Kind::Dot { 1 } else { 3 };
            self.advance();
        }
        let module = if level > 0 && self.peek() == Kind::Import { None } else { Some(self.dotted_name()?) };
        self.import_keyword()?;
        let names = self.imported_names()?;
        if (module, level) == (Some("__future__"), 0) && names.iter().any(|alias| alias.name == "barry_as_FLUFL") {
            self.options.barry_as_flufl = true;
        }
        Ok(StmtKind::ImportFrom { module, names: self.slice(&names), level })
    }

    fn import_keyword(&mut self) -> Parsed<()> {
        self.expect(Kind::Import)?;
        if self.diagnosing && self.peek() == Kind::Newline {
            return Err(self.error_from(self.here(), "Expected one or more names after 'import'"));
        }
        Ok(())
    }

    fn imported_names(&mut self) -> Parsed<Vec<Alias<'a>>> {
        if self.peek() == Kind::Star {
            return Ok(vec![Alias { name: "*", asname: None, span: self.advance() }]);
        }
        let is_parenthesized = self.eat(Kind::LeftParen);
        let names = self.separated(Kind::Comma, |parser| parser.alias(Self::name))?;
        let has_trailing_comma = self.eat(Kind::Comma);
        if is_parenthesized {
            self.expect(Kind::RightParen)?;
        } else if has_trailing_comma {
            require(self.peek() == Kind::Newline)?;
            return Err(self.hint_at_furthest("trailing comma not allowed without surrounding parentheses"));
        }
        Ok(names)
    }

    fn alias(&mut self, name: fn(&mut Self) -> Parsed<Name<'a>>) -> Parsed<Alias<'a>> {
        let start = self.here();
        let name = name(self)?;
        self.diagnose(Self::unusable_import_target)?;
        let asname = self.after(Kind::As, Self::name)?;
        Ok(Alias { name, asname, span: self.since(start) })
    }

    pub fn dotted_name(&mut self) -> Parsed<Name<'a>> {
        let parts = self.separated(Kind::Dot, Self::name)?;
        Ok(if let [only] = parts[..] { only } else { self.arena.alloc_str(&parts.join(".")) })
    }
}
