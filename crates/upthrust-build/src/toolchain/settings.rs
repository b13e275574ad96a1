//! The settings of the host's compilation that change what code means, so that the GPU's can have the same.

use std::hint::black_box;
use std::ops::Add;
use std::{env, panic};

/// The checks that a profile turns on.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub struct Checks {
    pub debug_assertions: bool,
    pub overflow: bool,
}

impl Checks {
    /// Those of the package that is being built. Cargo tells a build script nothing of `overflow-checks`, but compiles
    /// it by the same profile. So `add` must be an [`addition`] that was instantiated in the build script's own crate.
    pub fn of_package(add: fn(u8, u8) -> u8) -> Self {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(drop_message));
        let overflow = panic::catch_unwind(|| add(black_box(u8::MAX), 1)).is_err();
        panic::set_hook(hook);
        Self { debug_assertions: env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some(), overflow }.after(&rustflags())
    }

    /// The compiler's flags for them.
    pub(super) fn flags(self) -> [String; 2] {
        [format!("-Cdebug-assertions={}", self.debug_assertions), format!("-Coverflow-checks={}", self.overflow)]
    }

    /// Flags outrank the profile, and do not reach a build script when a target is named.
    fn after(mut self, rustflags: &str) -> Self {
        for option in values(rustflags, "-C").chain(values(rustflags, "--codegen")) {
            let (name, value) = option.split_once('=').unwrap_or((option, "on"));
            let is_on = matches!(value, "y" | "yes" | "on" | "true");
            match &*name.replace('_', "-") {
                "debug-assertions" => self.debug_assertions = is_on,
                "overflow-checks" => self.overflow = is_on,
                _ => {}
            }
        }
        self
    }
}

fn drop_message(_: &panic::PanicHookInfo) {}

/// `+`, with the overflow checks of the crate that instantiates it.
pub fn addition<Caller>(left: u8, right: u8) -> u8 {
    black_box(std::marker::PhantomData::<Caller>);
    Add::add(left, right)
}

fn rustflags() -> String {
    env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default()
}

/// The `cfg`s that the build's flags set for every crate.
pub fn cfgs_of_rustflags() -> Vec<String> {
    values(&rustflags(), "--cfg").map(String::from).collect()
}

/// The values of a flag, whether each is joined to it or comes next.
fn values<'a>(rustflags: &'a str, flag: &'a str) -> impl Iterator<Item = &'a str> {
    let words = || rustflags.split('\x1f');
    words().zip(words().skip(1).chain([""])).filter_map(move |(word, next)| {
        let joined = word.strip_prefix(flag)?;
        Some(if joined.is_empty() { next } else { joined.trim_start_matches('=') })
    })
}

/// A `cfg` in one spelling, such as `mode="exact"`.
pub fn without_blanks(cfg: &str) -> String {
    match cfg.split_once('=') {
        Some((name, value)) => format!("{}={}", name.trim(), value.trim()),
        None => cfg.trim().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Checks, addition, values};

    #[test]
    fn a_flags_value_may_be_joined_or_apart() {
        let flags = ["--cfg", "a", "-Dwarnings", "--cfg=b=\"c\""].join("\x1f");
        assert_eq!(Vec::from_iter(values(&flags, "--cfg")), ["a", "b=\"c\""]);
    }

    #[test]
    fn the_last_flag_outranks_the_profile() {
        let flags = ["-Coverflow-checks=off", "-C", "overflow_checks", "--codegen=debug-assertions=no"].join("\x1f");
        let checks = Checks { debug_assertions: true, overflow: false }.after(&flags);
        assert_eq!(checks, Checks { debug_assertions: false, overflow: true });
    }

    #[test]
    fn overflow_checks_are_found_by_trying_one() {
        assert!(Checks::of_package(u8::strict_add).overflow && !Checks::of_package(u8::wrapping_add).overflow);
        assert_eq!(addition::<()>(2, 3), 5);
    }
}
