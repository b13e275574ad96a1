//! Reads what `upthrust-build` has found and made: its list of sites, and the files that it keeps for each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// A site's line in the builder's list.
pub struct Listed {
    /// The builds of the crate that this line is for. A site has two lines if its code differs under `cfg(test)`.
    pub condition: TokenStream,
    /// A hash of the site and of all that it uses. There is none for a site that the builder could not see, such as a
    /// pipeline that a macro defines.
    pub tag: Option<String>,
}

/// The lines for the site whose name, or whose first token, is at `start`. There is always at least one.
pub fn listed(start: Span) -> Vec<Listed> {
    let list = env::var_os("UPTHRUST_SITES").and_then(|list| fs::read_to_string(list).ok()).unwrap_or_default();
    let start = start.unwrap();
    let file = start.local_file().and_then(|file| file.canonicalize().ok()).unwrap_or_default();
    let place = format!("{}:{}:{}", file.display(), start.line(), start.column());
    // A library and a program may share their name.
    let suffix = if env::var_os("CARGO_BIN_NAME").is_some() { " program" } else { "" };
    let own_crate = env::var("CARGO_CRATE_NAME").unwrap_or_default() + suffix;
    let mut found = Vec::from_iter(list.lines().filter_map(|line| match Vec::from_iter(line.splitn(4, '\t'))[..] {
        [tag, condition, of_crate, at] if at == place && (of_crate == "*" || of_crate == own_crate) => {
            Some(Listed { condition: condition.parse().ok()?, tag: Some(tag.into()) })
        }
        _ => None,
    }));
    if found.is_empty() {
        found.push(Listed { condition: quote!(all()), tag: None });
    }
    found
}

impl Listed {
    /// Whether this compilation is the one that makes the site's entry points. The others need only its body.
    pub fn is_wanted(&self) -> bool {
        let wanted = env::var("UPTHRUST_WANTED").unwrap_or_default();
        wanted.split(',').any(|tag| tag == self.name())
    }

    /// The builder takes all the sites that it could not see as one.
    fn name(&self) -> &str {
        self.tag.as_deref().unwrap_or("unlisted")
    }

    /// What the GPU's compiler had against the site, as an error at the token among `source` that it was about.
    pub fn failure(&self, source: TokenStream, start: Span) -> Option<TokenStream> {
        static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let report = fs::read_to_string(built(self.name(), "error")?).ok()?;
        let (place, message) = report.split_once('\n')?;
        // A mistake in an item that many sites share is given to each of them, and once is enough to stop the build.
        let is_shared = place.is_empty();
        if is_shared && !REPORTED.lock().ok()?.insert(format!("{} {message}", self.condition)) {
            return Some(quote!());
        }
        let (condition, span) = (&self.condition, token_at(source, place).unwrap_or(start));
        let error = quote_spanned!(span=> ::core::compile_error!(#message););
        Some(quote!(#[cfg(#condition)] #error))
    }
}

/// The builder's file of this name, if it has made one.
pub fn built(stem: &str, extension: &str) -> Option<PathBuf> {
    let file = Path::new(&env::var_os("UPTHRUST_PTX_DIR")?).join(format!("{stem}.{extension}"));
    file.exists().then_some(file)
}

/// The token that starts at `LINE:COLUMN`.
fn token_at(source: TokenStream, place: &str) -> Option<Span> {
    source.into_iter().find_map(|token| {
        let span = token.span().unwrap();
        match token {
            _ if format!("{}:{}", span.line(), span.column()) == place => Some(span.into()),
            TokenTree::Group(group) => token_at(group.stream(), place),
            _ => None,
        }
    })
}
