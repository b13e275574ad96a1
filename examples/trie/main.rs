//! Counts the words that start with each query. The fold and the search are in `src/pipelines/trie.rs`.

mod pointer_trie;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pointer_trie::Node;
use upthrust::{DeviceVec, FlatTree, Jagged};
use upthrust_examples::pipelines::trie::{answer, count_words};
use upthrust_examples::{CommonFlags, report, text};

const BUILT_IN_WORDS: &str = "thrust\nthrush\nthrough\nup\nupthrust\nupon\nüber\n";
const BUILT_IN_QUERIES: &str = "thr\nthrus\nup\nü\ndown\n";

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) =
        (args.common.open_output(args.words.iter().chain(&args.queries))?, report::Times::start());
    let words = args.words.as_deref().map_or_else(|| Ok(BUILT_IN_WORDS.into()), text::read)?;
    let queries = args.queries.as_deref().map_or_else(|| Ok(BUILT_IN_QUERIES.into()), read_queries)?;
    let queries = Vec::from_iter(text::numbered(&queries).map(|(_, query)| query));
    let mut root = Node::default();
    text::numbered(&words).for_each(|(_, word)| root.insert(word.trim()));
    let device = args.common.open_device()?;
    times.end("set up");

    let trie = FlatTree::new(&device, &root, |node| &node.children, |node| (node.is_word, node.key))?;
    let mut counts = DeviceVec::zeroed(&device, trie.node_count())?;
    count_words(&trie, &mut counts).run()?;
    let answers = answer(&trie, &counts, &Jagged::from_rows(&device, &queries)?).collect()?.to_vec()?;
    times.end("compute");

    queries.iter().zip(answers).try_for_each(|(query, count)| writeln!(output, "{query}\t{count}"))?;
    let (words, nodes) = (counts.get(0)?, trie.node_count());
    report::note(format_args!("words: {words}, nodes: {nodes}; {times}"));
    output.finish()
}

/// A space at the end of a query may be a slip, or may ask for phrases. So it is kept, and pointed out.
fn read_queries(path: &Path) -> Result<String> {
    let queries = text::read(path)?;
    if let Some((line, query)) = text::numbered(&queries).find(|(_, query)| query.trim() != *query) {
        let (file, query) = (path.display(), text::excerpt(query));
        report::note(format_args!("warning: {file}: line {line}: the blanks around {query} are part of the query"));
    }
    Ok(queries)
}

/// Prints each query, a tab, and the number of distinct words that start with it.
#[derive(clap::Parser)]
struct Args {
    /// A UTF-8 file with a word on each line [default: a small sample]
    #[arg(requires = "queries")]
    words: Option<PathBuf>,
    /// A UTF-8 file with a query on each line
    queries: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
