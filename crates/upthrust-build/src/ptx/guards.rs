//! Makes a kernel that can panic end in good order when one of its threads does.
//!
//! The panic handler makes the panic the launch's fault, and ends its own thread. The rest must then neither wait for
//! that thread nor use the undefined values that a shuffle takes from it. So a warp that is short of a lane leaves at
//! its next collective, a block that is short of a thread leaves at its next barrier, and a thread that polls for
//! another block leaves once the launch has panicked. The emulator follows the same three rules.
//!
//! Whether a kernel can panic is known only after optimisation. Adding the guards here keeps them out of the rest.

use std::collections::HashMap;

/// The array in shared memory from which the panic handler takes the address of the launch's status.
pub const STATUS_SLOTS: &str = "upthrust_status";

/// The line after this one is the pause between two polls.
const POLL_MARKER: &str = "// upthrust poll";
/// The device crate's `Fault::FIRST_PANIC`: fault words from this one on stand for a panic.
const FIRST_PANIC: u64 = 7 << 61;

/// A thread that has left takes no part in a vote.
const WARP_GUARD: &str = "{ .reg .pred all; .reg .b32 lanes; setp.eq.u32 all, 0, 0; \
    vote.sync.ballot.b32 lanes, all, -1; setp.eq.u32 all, lanes, -1; @!all exit; }";
/// Nor does it take part in a barrier, which can count those that do at no extra cost.
const COUNTING_BARRIER: &str = "{ .reg .pred all; .reg .b32 arrived, threads; setp.eq.u32 all, 0, 0; \
    bar.red.popc.u32 arrived, 0, all; mov.u32 threads, %ntid.x; setp.eq.u32 all, arrived, threads; @!all exit; }";

/// The text of an entry, with its guards.
pub fn guarded(name: &str, entry: &str) -> String {
    // The status's address is the first word of the first parameter, and its fault is its own first word.
    let load_status = format!(".reg .b64 status; ld.param.u64 status, [{name}_param_0];");
    let lines = Vec::from_iter(entry.lines());
    let (may_be_short, body) = (Flow::of(&lines).may_be_short(), lines.iter().position(|&line| line == "{"));
    let mut text = String::new();
    for (number, &line) in lines.iter().enumerate() {
        text += &match Kind::of(&lines, number) {
            _ if Some(number) == body => format!(
                "{{\n{{ {load_status} .reg .b32 thread, lane, slot; .reg .pred is_first; mov.u32 thread, %tid.x; \
                 and.b32 lane, thread, 31; setp.eq.u32 is_first, lane, 0; shr.u32 thread, thread, 5; \
                 mov.u32 slot, {STATUS_SLOTS}; mad.lo.u32 slot, thread, 8, slot; \
                 @is_first st.shared.u64 [slot], status; bar.warp.sync -1; }}"
            ),
            Kind::Barrier => COUNTING_BARRIER.into(),
            Kind::WarpCollective if may_be_short[number] => format!("{WARP_GUARD}\n{line}"),
            // The load comes before the pause, which then hides the time that it takes.
            Kind::Poll => format!(
                "{{ {load_status} .reg .pred has_panicked; ld.relaxed.gpu.global.u64 status, [status]; {line} \
                 setp.hs.u64 has_panicked, status, {FIRST_PANIC:#x}U; @has_panicked exit; }}"
            ),
            _ => line.into(),
        };
        text.push('\n');
    }
    text
}

/// What a line means for the guards.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Barrier,
    /// A shuffle, a vote or a barrier of the whole warp.
    WarpCollective,
    /// A thread may leave here, and so may some of its warp without the rest.
    Poll,
    /// The same, since any function may panic.
    Call,
    Other,
}

impl Kind {
    fn of(lines: &[&str], number: usize) -> Self {
        match lines[number] {
            line if line.starts_with("bar.sync") => Self::Barrier,
            line if super::waits_for_other_threads(line) && line.ends_with("-1;") => Self::WarpCollective,
            _ if number > 0 && lines[number - 1] == POLL_MARKER => Self::Poll,
            line if super::words(line).any(|word| word == "call" || word == "call.uni") => Self::Call,
            _ => Self::Other,
        }
    }
}

/// The ways from each line of an entry to the next.
struct Flow {
    kinds: Vec<Kind>,
    /// Pairs of a line and one that can follow it. None starts at a collective.
    steps: Vec<(usize, usize)>,
}

impl Flow {
    fn of(lines: &[&str]) -> Self {
        let numbered = || lines.iter().copied().enumerate();
        let labels: HashMap<_, _> =
            numbered().filter_map(|(number, line)| Some((line.strip_suffix(':')?, number))).collect();
        let kinds = Vec::from_iter((0..lines.len()).map(|number| Kind::of(lines, number)));
        let mut steps = Vec::new();
        for (number, line) in
            numbered().filter(|&(number, _)| !matches!(kinds[number], Kind::Barrier | Kind::WarpCollective))
        {
            let targets = match line.contains("brx.idx") {
                true => Vec::from_iter(labels.values()),
                false if line.contains("bra") => super::words(line).filter_map(|word| labels.get(word)).collect(),
                false => Vec::new(),
            };
            steps.extend(targets.into_iter().map(|&target| (number, target)));
            let goes_on = !["bra", "brx", "ret;", "exit;", "trap;"].iter().any(|end| line.starts_with(end));
            steps.extend((goes_on && number + 1 < lines.len()).then_some((number, number + 1)));
        }
        Self { kinds, steps }
    }

    /// For each line, whether a warp can get there with a lane missing. After a collective a warp is whole. It can be
    /// short at the next one only if some way from that same start leads to a line at which a thread may leave.
    fn may_be_short(&self) -> Vec<bool> {
        let exits = self.kinds.iter().map(|kind| matches!(kind, Kind::Poll | Kind::Call)).collect();
        let before_an_exit = spread(exits, self.steps.iter().map(|&(from, to)| (to, from)));
        spread(before_an_exit, self.steps.iter().copied())
    }
}

/// Marks every line that can be reached, by these steps, from one that is marked.
fn spread(mut marked: Vec<bool>, steps: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut next = vec![Vec::new(); marked.len()];
    steps.for_each(|(from, to)| next[from].push(to));
    let mut pending = Vec::from_iter((0..marked.len()).filter(|&line| marked[line]));
    while let Some(line) = pending.pop() {
        pending.extend(next[line].iter().filter(|&&to| !std::mem::replace(&mut marked[to], true)));
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::{COUNTING_BARRIER, WARP_GUARD, guarded};

    /// The first operands of the shuffles that get a guard.
    fn guarded_shuffles(body: &str) -> Vec<String> {
        let text = guarded("kernel", &format!(".visible .entry kernel()\n{{\n{}\n}}\n", body.replace(" | ", "\n")));
        let after_guards = text.split(WARP_GUARD).skip(1);
        after_guards.map(|rest| rest.split_whitespace().nth(1).unwrap().into()).collect()
    }

    #[test]
    fn only_the_first_collective_after_a_possible_panic_is_guarded() {
        let body =
            "shfl.sync a -1; | @%p bra $BAD; | shfl.sync b -1; | shfl.sync c -1; | ret; | $BAD: | call.uni f; | exit;";
        assert_eq!(guarded_shuffles(body), ["b"]);
    }

    #[test]
    fn lanes_that_branch_round_a_panic_are_guarded_too() {
        let body = "@%p bra $ON; | @%q bra $BAD; | call.uni f; | exit; | $ON: | shfl.sync a -1; | ret; | $BAD: | call.uni g; | exit;";
        assert_eq!(guarded_shuffles(body), ["a"]);
    }

    #[test]
    fn a_panic_late_in_a_loop_guards_its_start_and_what_follows() {
        let body = "$TOP: | shfl.sync a -1; | shfl.sync b -1; | call.uni f; | @%p bra $TOP; | shfl.sync c -1; | ret;";
        assert_eq!(guarded_shuffles(body), ["a", "c"]);
    }

    #[test]
    fn a_poll_may_leave_and_every_barrier_counts() {
        let body = "nanosleep 1; | shfl.sync a -1; | // upthrust poll | nanosleep 2; | shfl.sync b -1; | bar.sync 0;";
        assert_eq!(guarded_shuffles(body), ["b"]);
        let text = guarded("kernel", &body.replace(" | ", "\n"));
        assert!(text.contains("nanosleep 2; setp.hs.u64") && text.trim_end().ends_with(COUNTING_BARRIER), "{text}");
    }
}
