//! The settings of the host's compilation that change what code means, so that the GPU's can have the same.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::ops::Add;
use std::path::Path;
use std::{env, fs, panic};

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

/// The conditions, such as `fast` or `mode="exact"`, that the compiler's warnings say it had never heard of, and that
/// are not among those that were set. They did not hold for the GPU, so they must not hold for the host.
pub fn unset_cfgs(warnings: &str, folder: &Path, set: &[String]) -> BTreeSet<String> {
    let without_blanks = |cfg: &str| match cfg.split_once('=') {
        Some((name, value)) => format!("{}={}", name.trim(), value.trim()),
        None => cfg.trim().into(),
    };
    let condition = |warning: &str| {
        let (name, place) = (warning.split('`').next()?, warning.split_once("--> ")?.1.lines().next()?);
        // The warning gives only the name, so a value has to be read from the source.
        let value = text_from(place, folder).and_then(|text| {
            let quoted = text.strip_prefix(name)?.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?;
            Some(format!("=\"{}\"", quoted.split('"').next()?))
        });
        Some(name.to_owned() + &value.unwrap_or_default())
    };
    let warnings = warnings.split("unexpected `cfg` condition name: `").skip(1);
    warnings.filter_map(condition).filter(|cfg| !set.iter().any(|set| without_blanks(set) == *cfg)).collect()
}

/// The rest of the line from `FILE:LINE:COLUMN` on.
fn text_from(place: &str, folder: &Path) -> Option<String> {
    let mut parts = place.rsplitn(3, ':');
    let mut index = || parts.next()?.parse::<usize>().ok()?.checked_sub(1);
    let (column, line) = (index()?, index()?);
    Some(fs::read_to_string(folder.join(parts.next()?)).ok()?.lines().nth(line)?.chars().skip(column).collect())
}

#[cfg(test)]
mod tests {
    use super::{Checks, addition, unset_cfgs, values};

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

    #[test]
    fn an_unknown_condition_has_its_value_from_the_source() {
        // mode = "exact"
        let line = line!() - 1;
        let warning =
            |name| format!("warning: unexpected `cfg` condition name: `{name}`\n --> src/settings.rs:{line}:12\n");
        let warnings = ["mode", "fast", "known"].map(warning).concat();
        let unset = unset_cfgs(&warnings, env!("CARGO_MANIFEST_DIR").as_ref(), &["known".into()]);
        assert_eq!(Vec::from_iter(unset), ["fast", "mode=\"exact\""]);
    }
}
