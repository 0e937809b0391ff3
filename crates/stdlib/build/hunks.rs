//! The files in `patches/`, which fit any `Lib` to Taipan, and in `backports/`, which mend the default one where it
//! lags CPython 3.14.8.
//!
//! `@@ path` starts a hunk, and `#` a comment. Each line of a hunk has a mark, then its text:
//!
//! | Mark | Meaning |
//! |---|---|
//! | space | The line stays |
//! | `-` | It goes |
//! | `>` | It is indented by one level |
//! | `+` | This is added |
//!
//! The text `...` stands for as few lines as will do. There are no line numbers: a hunk must fit in exactly one place.

use anyhow::{Context, Result, bail, ensure};

use crate::Library;

type Line<'a> = (&'a str, &'a str);

pub fn apply(library: &mut Library, patch: &str) -> Result<()> {
    for hunk in patch.split("\n@@ ").skip(1) {
        let (path, body) = hunk.split_once('\n').context("a hunk is empty")?;
        let is_part = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let lines: Vec<Line> = body.lines().filter(is_part).map(|line| line.split_at(1)).collect();
        let file = library.get_mut(path).with_context(|| format!("{path} is missing"))?;
        *file = edit(str::from_utf8(file)?, &lines).with_context(|| format!("patching {hunk}"))?.into_bytes();
    }
    Ok(())
}

fn edit(text: &str, hunk: &[Line]) -> Result<String> {
    let old: Vec<&str> = text.lines().collect();
    let mut places = (0..old.len()).filter_map(|start| Some((start, fit(&old[start..], hunk)?)));
    let (start, lengths) = places.next().context("it fits nowhere")?;
    ensure!(places.next().is_none(), "it fits in several places");
    let mut new: Vec<String> = old[..start].iter().map(|&line| line.into()).collect();
    let mut rest = old[start..].iter().copied();
    for (&(mark, added), length) in hunk.iter().zip(lengths) {
        let covered = rest.by_ref().take(length);
        match mark {
            " " => new.extend(covered.map(String::from)),
            "-" => covered.for_each(drop),
            ">" => new.extend(covered.map(|line| format!("    {line}").trim_end().into())),
            "+" => new.push(added.into()),
            _ => bail!("{mark:?} is not a mark"),
        }
    }
    new.extend(rest.map(String::from));
    Ok(new.join("\n") + "\n")
}

/// How many lines from the start of `old` each line of the hunk covers.
fn fit(old: &[&str], hunk: &[Line]) -> Option<Vec<usize>> {
    let Some((&line, later)) = hunk.split_first() else { return Some(Vec::new()) };
    let mut lengths = match line {
        ("+", _) => 0..=0,
        (_, "...") => 0..=old.len(),
        (_, text) if old.first() == Some(&text) => 1..=1,
        _ => return None,
    };
    lengths.find_map(|length| Some([vec![length], fit(&old[length..], later)?].concat()))
}
