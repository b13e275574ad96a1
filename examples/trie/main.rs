//! Counts the words that start with each query. The fold and the search are in `src/pipelines/trie.rs`.

mod pointer_trie;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use pointer_trie::Node;
use upthrust::{DeviceVec, FlatTree, Jagged};
use upthrust_examples::pipelines::trie::{answer, count_words};
use upthrust_examples::{CommonFlags, lines, report};

const BUILT_IN_WORDS: &str = "thrust\nthrush\nthrough\nup\nupthrust\nupon\nüber\n";
const BUILT_IN_QUERIES: &str = "thr\nthrus\nup\nü\ndown\n";

/// Prints each query, a tab, and the number of distinct words that start with it.
#[derive(Parser)]
#[command(name = "trie")]
struct Args {
    /// A UTF-8 file with a word on each line [default: a small sample]
    #[arg(requires = "queries")]
    words: Option<PathBuf>,
    /// A UTF-8 file with a query on each line
    queries: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let reading = Instant::now();
    let words = args.words.as_deref().map_or_else(|| Ok(BUILT_IN_WORDS.into()), lines::read)?;
    let queries = args.queries.as_deref().map_or_else(|| Ok(BUILT_IN_QUERIES.into()), read_queries)?;
    let queries = Vec::from_iter(lines::numbered(&queries).map(|(_, query)| query));
    let mut root = Node::default();
    lines::numbered(&words).for_each(|(_, word)| root.insert(word.trim()));
    let read_time = reading.elapsed();

    let device = args.common.open_device()?;
    let computing = Instant::now();
    let trie = FlatTree::new(&device, &root, |node| &node.children, |node| (node.is_word, node.key))?;
    let mut counts = DeviceVec::zeroed(&device, trie.node_count())?;
    count_words(&trie, &mut counts).run()?;
    let answers = answer(&trie, &counts, &Jagged::from_rows(&device, &queries)?).collect()?.to_vec()?;
    let compute_time = computing.elapsed();

    queries.iter().zip(answers).try_for_each(|(query, count)| writeln!(output, "{query}\t{count}"))?;
    output.finish()?;
    let (words, nodes) = (counts.get(0)?, trie.node_count());
    report::note(format_args!("words: {words}, nodes: {nodes}; read {read_time:.1?}, compute {compute_time:.1?}"));
    Ok(())
}

/// A space at the end of a query may be a slip, or may ask for phrases. So it is kept, and pointed out.
fn read_queries(path: &Path) -> Result<String> {
    let text = lines::read(path)?;
    if let Some((line, query)) = lines::numbered(&text).find(|(_, query)| query.trim() != *query) {
        let (file, query) = (path.display(), lines::excerpt(query));
        report::note(format_args!("warning: {file}: line {line}: the blanks around {query} are part of the query"));
    }
    Ok(text)
}
