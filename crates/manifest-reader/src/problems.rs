//! Mistakes, and how they are shown.

use std::ops::{Deref, Range};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// The rest are only counted.
const MOST_SHOWN: usize = 100;
const LONGEST_QUOTED: usize = 60;

/// Bytes of the source.
pub type Span = Range<usize>;

/// A scalar, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    pub at: Span,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    at: Span,
    message: String,
    advice: Option<String>,
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Word {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(&self.at, message)
    }

    /// Short and printable, for a message.
    pub fn quoted(&self) -> String {
        let start: String = self.chars().take(LONGEST_QUOTED).collect();
        format!("`{}{}`", start.escape_debug(), if start.len() < self.len() { "..." } else { "" })
    }

    /// Says that this is no `kind`, and names the nearest of those that are.
    pub fn unknown(&self, kind: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Problem {
        let written = self.chars().take(LONGEST_QUOTED).collect::<String>().to_lowercase();
        // One slip of a finger is likelier than a shortened name, and that than several slips.
        let rank = |name: &str| {
            let distance = strsim::damerau_levenshtein(&written, name);
            let is_part =
                written.len().min(name.len()) >= 3 && (name.starts_with(&written) || written.starts_with(name));
            (is_part || distance <= written.len().div_ceil(3)).then_some((distance > 1 && !is_part, distance))
        };
        let ranked = known.into_iter().filter_map(|name| Some((rank(name.as_ref())?, name)));
        let nearest = ranked.min_by_key(|(rank, _)| *rank).map(|(_, name)| name);
        let advice = nearest.map(|name| format!("did you mean `{}`?", name.as_ref()));
        Problem { advice, ..self.problem(format!("unknown {kind} {}", self.quoted())) }
    }
}

impl Problem {
    pub fn new(at: &Span, message: impl Into<String>) -> Self {
        Self { at: at.clone(), message: message.into(), advice: None }
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }
}

/// A file's text, with no byte order mark, and with every line ended by LF.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
}

impl Source {
    pub fn new(path: &str, text: &str) -> Self {
        Self { path: path.into(), text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// Shows each problem with its line, in the order of the file.
    pub fn report(&self, mut problems: Vec<Problem>) -> String {
        problems.sort_by(|a, b| (a.at.start, &a.message).cmp(&(b.at.start, &b.message)));
        problems.dedup();
        let plural = if problems.len() == 1 { "" } else { "s" };
        let mut parts = vec![format!("{} has {} problem{plural}", self.path, problems.len())];
        parts.extend(problems.iter().take(MOST_SHOWN).map(|problem| self.show(problem)));
        parts.extend((problems.len() > MOST_SHOWN).then(|| format!("Only the first {MOST_SHOWN} are shown.")));
        parts.join("\n\n")
    }

    fn show(&self, Problem { at, message, advice }: &Problem) -> String {
        let text = self.text.trim_end_matches('\n');
        let start = text.floor_char_boundary(at.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let end = text.floor_char_boundary(at.end.clamp(start, line_end).min(start + LONGEST_QUOTED));
        let mark = AnnotationKind::Primary.span(start - line_start..end - line_start).label(advice.as_deref());
        let number = text[..line_start].matches('\n').count() + 1;
        let line = Snippet::source(&text[line_start..line_end]).line_start(number).path(&*self.path).annotation(mark);
        Renderer::plain().render(&[Level::ERROR.primary_title(message).element(line)])
    }
}
