//! The small maps that adaptors put after their sources.
//!
//! They are functions because a closure's type holds every type parameter of the adaptor that it is written in. With
//! closures, the names of types in a debug build would double in length with each adaptor of a chain.

use crate::views::merge::inputs::Pick;

#[inline(always)]
pub fn pair<A, B>(first: A, second: B) -> (A, B) {
    (first, second)
}

#[inline(always)]
pub fn as_pair<T>([first, second]: [T; 2]) -> (T, T) {
    (first, second)
}

#[inline(always)]
pub fn first<A, B>((first, _): (A, B)) -> A {
    first
}

#[inline(always)]
pub fn second<A, B>((_, second): (A, B)) -> B {
    second
}

#[inline(always)]
pub fn if_flagged<T>((item, flag): (T, bool)) -> Option<T> {
    flag.then_some(item)
}

#[inline(always)]
pub fn picked<T>(pick: Pick<T>) -> T {
    pick.item
}

#[cfg(test)]
mod tests {
    use core::any::type_name_of_val;

    use crate::api::adaptors::Adaptors;
    use crate::api::zip::zip;
    use crate::views::generated::constant;
    use crate::views::steps::Stages;

    #[test]
    fn the_name_of_a_chain_grows_in_proportion_to_its_stages() {
        macro_rules! lengthen {
            ($source:expr) => {
                zip(($source.filter(|_| true).enumerate().compact(constant(true, 0)), constant(0, 0))).map(|_| 0)
            };
        }
        let once = lengthen!(constant(0, 0));
        let twice = lengthen!(once);
        let [short, long] = [type_name_of_val(&once), type_name_of_val(&twice)].map(str::len);
        assert!(long < 2 * short, "{short} bytes became {long}");
    }
}
