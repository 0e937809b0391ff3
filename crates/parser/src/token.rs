//! Tokens.

use taipan_ast::Span;

macro_rules! define_kinds {
    (tokens { $($token:ident)* } keywords { $($keyword:ident $word:literal)* }) => {
        /// What a token is. The kinds that are not keywords have the numbers of the `token` module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Kind { $($token,)* $($keyword,)* }

        impl Kind {
            #[inline]
            pub(crate) fn of_word(word: &[u8]) -> Kind {
                match word { $($word => Kind::$keyword,)* _ => Kind::Name }
            }
        }
    };
}

define_kinds! {
    tokens {
        EndMarker Name Number String Newline Indent Dedent LeftParen RightParen LeftBracket RightBracket Colon Comma
        Semicolon Plus Minus Star Slash Bar Ampersand Less Greater Equal Dot Percent LeftBrace RightBrace EqualEqual
        NotEqual LessEqual GreaterEqual Tilde Caret LeftShift RightShift DoubleStar PlusEqual MinusEqual StarEqual
        SlashEqual PercentEqual AmpersandEqual BarEqual CaretEqual LeftShiftEqual RightShiftEqual DoubleStarEqual
        DoubleSlash DoubleSlashEqual At AtEqual Arrow Ellipsis ColonEqual Exclamation UnknownOperator TypeIgnore
        TypeComment SoftKeyword FStringStart FStringMiddle FStringEnd TStringStart TStringMiddle TStringEnd Comment
        BlankNewline Error
    }
    keywords {
        False b"False" None b"None" True b"True" And b"and" As b"as" Assert b"assert" Async b"async" Await b"await"
        Break b"break" Class b"class" Continue b"continue" Def b"def" Del b"del" Elif b"elif" Else b"else"
        Except b"except" Finally b"finally" For b"for" From b"from" Global b"global" If b"if" Import b"import" In b"in"
        Is b"is" Lambda b"lambda" Nonlocal b"nonlocal" Not b"not" Or b"or" Pass b"pass" Raise b"raise"
        Return b"return" Try b"try" While b"while" With b"with" Yield b"yield"
    }
}

impl Kind {
    /// The number that the `token` module gives this kind; keywords are names there.
    pub fn number(self) -> u8 {
        if self > Kind::Error { Kind::Name as u8 } else { self as u8 }
    }

    pub fn is_operator(self) -> bool {
        (Kind::LeftParen..=Kind::UnknownOperator).contains(&self)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// How many brackets are open after this token.
    pub level: u8,
    /// Whether it stands for no text, as an indent does. Its span then tells only how far the lexer had read.
    pub implied: bool,
    /// Byte offsets of its text. A piece of an f-string that ends in a doubled brace spans one byte more than this.
    pub start: u32,
    pub end: u32,
    pub span: Span,
}
