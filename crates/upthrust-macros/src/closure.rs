//! Reads the closure in `gpu!`, and writes its two forms: the host's job, and the GPU's entry points.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, Result, Token, Type, parse_quote, parse_quote_spanned};

use crate::emit;
use crate::listing::listed;
use crate::pipeline::{Choices, Instance, Kind, Pipeline, Role};

const FORM: &str = "`gpu!` takes a closure whose parameters have names and types, as in `|items: Slice<u32>| ...`";

pub struct Closure {
    /// The same as a pipeline, whose type parameters have no bounds.
    pipeline: Pipeline,
    device: Option<Expr>,
    /// What the host passes for each parameter.
    arguments: Vec<TokenStream>,
    body: Expr,
    source: TokenStream,
}

impl Parse for Closure {
    fn parse(input: ParseStream) -> Result<Self> {
        let (source, start) = (input.cursor().token_stream(), input.span());
        let (mut device, mut choices) = (None, Vec::<Choices>::new());
        while !input.peek(Token![|]) && !input.peek(Token![move]) {
            if input.peek2(Token![=]) {
                choices.push(input.parse()?);
            } else if device.is_none() && !input.is_empty() {
                device = Some(input.parse::<Expr>()?);
            }
            input.parse::<Token![,]>().map_err(|_| Error::new(start, FORM))?;
        }
        input.parse::<Option<Token![move]>>()?;
        input.parse::<Token![|]>()?;
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        while input.parse::<Option<Token![|]>>()?.is_none() {
            let name: Ident = input.parse().map_err(|error| Error::new(error.span(), FORM))?;
            input.parse::<Token![:]>().map_err(|_| Error::new(name.span(), FORM))?;
            let declared: Type = input.parse()?;
            let has_expression = input.parse::<Option<Token![=]>>()?.is_some();
            arguments.push(if has_expression { argument(input)? } else { name.to_token_stream() });
            parameters.push(quote!(#name: #declared));
            if !input.peek(Token![|]) {
                input.parse::<Token![,]>()?;
            }
        }
        let body: Expr = input.parse()?;
        input.parse::<Option<Token![,]>>()?;

        let (name, generics) = (Ident::new("gpu_closure", start), choices.iter().map(|listed| &listed.parameter));
        let plan_type: Type = parse_quote_spanned!(body.span()=> _);
        let function = parse_quote!(fn #name<#(#generics),*>(#(#parameters),*) -> #plan_type { #body });
        let pipeline = Pipeline::with_choices(Kind::Pipeline, &choices, function)?;
        match (&device, pipeline.borrows()) {
            (None, false) => Err(Error::new(
                start,
                "this closure takes no device memory, so say where it runs: `gpu!(&device, |len: usize| ...)`",
            )),
            (Some(device), true) => {
                Err(Error::new_spanned(device, "leave the device out: this closure runs where its memory is"))
            }
            _ => Ok(Self { pipeline, device, arguments, body, source }),
        }
    }
}

/// The expression after a parameter's `=`. It ends at the first comma or bar before which it is whole.
fn argument(input: ParseStream) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    loop {
        if (input.peek(Token![,]) || input.peek(Token![|])) && syn::parse2::<Expr>(tokens.clone()).is_ok() {
            return Ok(quote_spanned!(tokens.span()=> (#tokens)));
        }
        tokens.extend([input.parse::<TokenTree>().map_err(|_| Error::new_spanned(&tokens, FORM))?]);
    }
}

impl Closure {
    /// An expression that makes the job. The body stays where it was written, so the host's compiler checks it there.
    pub fn job(&self) -> TokenStream {
        let Self { pipeline, body, .. } = self;
        let internal = quote!(::upthrust::internal);
        let [bindings, device, run] = ["bindings", "device", "run"].map(|local| Ident::new(local, Span::mixed_site()));
        let names = emit::names(pipeline);
        let locals =
            Vec::from_iter((0..names.len()).map(|index| Ident::new(&format!("argument_{index}"), Span::mixed_site())));
        let declared = pipeline.parameters.iter().map(|parameter| &parameter.declared);
        let pattern = emit::pack(locals.iter().map(ToTokens::to_token_stream));
        let (passed, bound) = (self.passed(), emit::bound(pipeline, &bindings, &Vec::from_iter(&locals)));
        let (passed_device, new_bindings) = match &self.device {
            Some(passed) => {
                let passed = quote_spanned!(passed.span()=> ::core::convert::identity::<&::upthrust::Device>(&#passed));
                (passed, quote!(#internal::Bindings::on(#device)))
            }
            None => (quote!(()), quote!(#internal::Bindings::default())),
        };
        let at_body = |name| Ident::new(name, Span::mixed_site().located_at(body.span()));
        let run_at_body = at_body("run");
        let new_job = quote_spanned!(body.span()=> ::upthrust::internal::new_job);
        let start = pipeline.function.sig.ident.span();
        // Only a closure that captures nothing is a function pointer too.
        let captures_nothing =
            quote_spanned!(start=> ::upthrust::internal::name_each_variable_between_the_bars(#run_at_body));
        let (kernels, checks) = (self.kernels(), emit::checks(pipeline, &self.source));
        let same_cfgs = emit::same_cfgs();
        // The arguments are matched, not bound by `let`, so that their temporaries outlive the call that runs the job.
        quote! {
            match (#passed_device, #(#passed,)*) {
                (#device, #(#locals,)*) => {
                    #[cfg(target_arch = "nvptx64")]
                    ::core::compile_error!("`gpu!` starts work from the host, so it cannot be in a `#[device]` item");
                    #checks
                    #same_cfgs
                    let #run = |#pattern| {
                        #(let #names: #declared = #locals;)*
                        #body
                    };
                    #captures_nothing;
                    let mut #bindings = #new_bindings;
                    // SAFETY: the arguments come from the bindings, the body captures nothing, and the kernels were
                    // found by its text.
                    #[allow(unused_unsafe)]
                    unsafe { #new_job(#bound, #bindings, #run_at_body, #kernels) }
                }
            }
        }
    }

    /// Each argument, as the type that a pipeline's launcher would take. Memory is borrowed, never moved.
    fn passed(&self) -> Vec<TokenStream> {
        let passed = self.pipeline.parameters.iter().zip(&self.arguments).map(|(parameter, argument)| {
            let span = Span::call_site().located_at(argument.span());
            let borrow = match parameter.role {
                Role::Value => quote!(),
                Role::SliceMut(_) => quote_spanned!(span=> &mut *),
                _ => quote_spanned!(span=> &),
            };
            let host_type = parameter.host_type(quote!('_), |_| quote!(_));
            let argument = without_parentheses_if(matches!(parameter.role, Role::Value), argument);
            quote_spanned!(span=> ::core::convert::identity::<#host_type>(#borrow #argument))
        });
        passed.collect()
    }

    /// The kernels for the type arguments of this call.
    fn kernels(&self) -> TokenStream {
        let (pipeline, generics) = (&self.pipeline, emit::type_parameters(&self.pipeline));
        let kernels = Ident::new("kernels", Span::mixed_site());
        let choices = listed(pipeline.function.sig.ident.span()).into_iter().map(|listed| {
            let instances = pipeline.instances.iter().enumerate().map(|(number, Instance { types, .. })| {
                let built = emit::kernels(pipeline, quote!("gpu!"), number, &listed);
                quote!((::core::any::TypeId::of::<(#(#types,)*)>(), #built))
            });
            let condition = &listed.condition;
            quote!(#[cfg(#condition)] let #kernels = const { &[#(#instances),*] };)
        });
        quote!({ #(#choices)* ::upthrust::internal::kernels_for::<(#(#generics,)*)>(#kernels) })
    }

    /// The items that the GPU's crate has for the site. `bounds` are those of the function that it was written in.
    fn entries(&self, bounds: &TokenStream) -> TokenStream {
        let body = &self.body;
        let mut pipeline = self.pipeline.clone();
        let seal = quote_spanned!(body.span()=> ::upthrust::internal::unnamed);
        pipeline.function.sig.output = parse_quote!(-> impl ::upthrust::internal::Unnamed);
        pipeline.function.sig.generics.where_clause = Some(parse_quote!(where #bounds));
        pipeline.function.block = parse_quote!({ #seal(#body) });
        pipeline.is_unnamed = true;
        let (body, entries) = (emit::body(&pipeline), emit::entry_points(&pipeline, &self.pipeline));
        quote!(const _: () = { #body #entries };)
    }
}

/// Parentheses round a whole argument of a call would be linted.
fn without_parentheses_if(is_whole: bool, argument: &TokenStream) -> TokenStream {
    match argument.clone().into_iter().next() {
        Some(TokenTree::Group(group)) if is_whole => group.stream(),
        _ => argument.clone(),
    }
}

/// Expands `[BOUNDS] (CLOSURE)`, which `upthrust-build` writes for each `gpu!` that it finds.
pub fn for_the_gpu(input: TokenStream) -> Result<TokenStream> {
    let parts = |input: ParseStream| Ok([input.parse::<Group>()?.stream(), input.parse::<Group>()?.stream()]);
    let [bounds, closure] = parts.parse2(input)?;
    Ok(syn::parse2::<Closure>(closure)?.entries(&bounds))
}
