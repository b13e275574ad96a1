//! Generated graphs. Their nodes are numbered in no useful order, as those of real files are.

use upthrust::prelude::*;

use super::scramble;

/// A prime, so that multiplying by it permutes the nodes.
const SPREAD: usize = 2_654_435_761;

#[inline(always)]
fn renumbered(node: usize, nodes: usize) -> u32 {
    (node * SPREAD % nodes) as u32
}

/// Levels of `width` nodes. Each node above the first level has an edge into the level below, and the rest of its
/// `degree` into any lower one.
#[pipeline]
pub fn layered_edges(levels: usize, width: usize, degree: usize) -> impl View<Item = (u32, u32)> {
    tabulate((levels - 1) * width * degree, move |edge| {
        let (source, roll) = (width + edge / degree, scramble(edge) as usize);
        let below = source / width * width;
        let target = if edge % degree == 0 { below - 1 - roll % width } else { roll % below };
        (renumbered(source, levels * width), renumbered(target, levels * width))
    })
}

/// Two copies of each value of a shift register. Labels 0 and 1 shift that bit in, by two transitions each, to either
/// copy. A loop's label shows the top bit. So each round of refinement learns one more bit, and halves every class.
#[pipeline]
pub fn shift_register(bits: u32) -> impl View<Item = (u32, u32, u32)> {
    let (values, states) = (1 << bits, 2 << bits);
    tabulate(5 * states, move |transition| {
        let (source, choice, copy) = (transition / 5, transition % 5, scramble(transition) as usize >> 31);
        let (label, target) = match choice {
            4 => (2 + source % values / (values / 2), source),
            _ => (choice % 2, copy * values + (2 * source + choice % 2) % values),
        };
        (renumbered(source, states), label as u32, renumbered(target, states))
    })
}
