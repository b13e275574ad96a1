//! Finds each `gpu!`, also among the arguments of other macros, and the bounds of the type parameters that it lists.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Macro, Token};

use super::{Kind, Place, Walk};

impl Walk<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) {
        if call.path.segments.last().is_some_and(|last| last.ident == "gpu") {
            self.closure(call.delimiter.span().join(), call.tokens.clone());
        } else if let Ok(arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            // Parsing is better than a search where it works, since it sees the items and imports of blocks.
            return arguments.iter().for_each(|argument| self.visit_expr(argument));
        }
        self.search(call.tokens.clone());
    }

    fn search(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else { continue };
            if let [.., TokenTree::Ident(name), TokenTree::Punct(mark)] = &tokens[..index]
                && name == "gpu"
                && mark.as_char() == '!'
            {
                self.closure(group.span(), group.stream());
            }
            self.search(group.stream());
        }
    }

    /// `span` is that of the tokens with their brackets.
    fn closure(&mut self, span: Span, tokens: TokenStream) {
        let Some(first) = tokens.clone().into_iter().next() else { return };
        let (listed, first_bound) = (listed_parameters(tokens), self.pieces.len());
        for bound in self.bounds().into_iter().filter(|_| !listed.is_empty()) {
            let piece = self.add(Kind::Bound, span, bound);
            // On its own, in a function of its own, it shows whether the GPU has its trait.
            piece.frame = [format!("const _: () = {{ fn bounded<{}>() where", listed.join(", ")), "{} };".into()];
        }
        let (start, bounds) = (Place::of(&self.at.file, first.span()), first_bound..self.pieces.len());
        let piece = self.add(Kind::Closure, span, span.source_text().unwrap_or_default());
        (piece.start, piece.bounds) = (Some(start), bounds.collect());
    }

    /// Each bound that the function and its `impl` put on a type, as a predicate of its own.
    fn bounds(&self) -> Vec<String> {
        let mut found = Vec::new();
        for generics in &self.at.generics {
            for own in generics.type_params() {
                found.extend(own.bounds.iter().map(|bound| format!("{}: {}", own.ident, bound.to_token_stream())));
            }
            for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
                let syn::WherePredicate::Type(own) = predicate else { continue };
                let bounded = format!("{} {}", own.lifetimes.to_token_stream(), own.bounded_ty.to_token_stream());
                found.extend(own.bounds.iter().map(|bound| format!("{bounded}: {}", bound.to_token_stream())));
            }
        }
        found
    }
}

/// The `T` of each `T = [...]` before the closure's first bar.
fn listed_parameters(tokens: TokenStream) -> Vec<String> {
    let is_mark = |token: &TokenTree, sign| matches!(token, TokenTree::Punct(mark) if mark.as_char() == sign);
    let head = Vec::from_iter(tokens.into_iter().take_while(|token| !is_mark(token, '|')));
    head.windows(2).filter(|pair| is_mark(&pair[1], '=')).map(|pair| pair[0].to_string()).collect()
}
