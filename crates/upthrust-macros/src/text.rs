//! A hash of source text that ignores comments and layout. Stored cursors hold it, so it must never change.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// 64-bit FNV-1a of the [`words`], each followed by a zero.
pub fn hash(tokens: TokenStream) -> u64 {
    let bytes = words(tokens).into_iter().flat_map(|word| word.into_bytes().into_iter().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// The spelling of each token, without doc comments and without the trailing commas that a formatter adds or removes.
fn words(tokens: TokenStream) -> Vec<String> {
    let mut found = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            found.push(token.to_string());
            continue;
        };
        let mut inner = words(group.stream());
        inner.pop_if(|last| last == ",");
        let [open, close] = match group.delimiter() {
            Delimiter::Bracket if inner.starts_with(&["doc".into(), "=".into()]) => {
                found.pop_if(|last| last == "!");
                found.pop_if(|last| last == "#");
                continue;
            }
            Delimiter::Bracket => ["[", "]"],
            Delimiter::Brace => ["{", "}"],
            // A macro's argument comes in a group without delimiters, which binds as parentheses do.
            Delimiter::Parenthesis | Delimiter::None => ["(", ")"],
        };
        found.extend([open.into()].into_iter().chain(inner).chain([close.into()]));
    }
    found
}

#[cfg(test)]
mod tests {
    fn hash(text: &str) -> u64 {
        super::hash(text.parse().unwrap())
    }

    #[test]
    fn comments_and_layout_are_no_change() {
        let plain = hash("{ let keep = |n| n % 2 == 0; items.filter(keep) }");
        assert_eq!(plain, hash("{\n//! Inner.\n/// Even.\nlet keep=|n|n%2==0; // Why.\nitems\n.filter(\nkeep,\n) }"));
        assert_ne!(plain, hash("{ let keep = |n| n % 10 == 0; items.filter(keep) }"));
        assert_ne!(hash("(a + b) * c"), hash("a + (b * c)"));
    }

    #[test]
    fn it_stays_the_same_in_every_release() {
        assert_eq!(hash("f(1)"), 0x3206_2ed4_1683_be5b);
    }
}
