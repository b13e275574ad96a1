//! The `trie` command line, end to end, on the default device.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "the trie has no real input files")]
mod common;

use std::collections::BTreeSet;

use common::Sandbox;

const FILES: &[&str] = &["words.txt", "queries.txt"];

fn with_files(words: impl AsRef<[u8]>, queries: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new("trie");
    sandbox.write(FILES[0], words);
    sandbox.write(FILES[1], queries);
    sandbox
}

#[test]
fn the_built_in_input_needs_no_arguments() {
    assert_eq!(Sandbox::new("trie").succeeds(&[]), "thr\t3\nthrus\t2\nup\t3\nü\t1\ndown\t0\n");
}

#[test]
fn random_words_agree_with_a_plain_search() {
    // These letters share their first bytes, so keys part within a character.
    let letters = ['a', 'b', 'A', 'é', 'è', '語', '誤', '🦀'];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = |most| String::from_iter((0..rng.usize(1..=most)).map(|_| letters[rng.usize(..letters.len())]));
    let words = Vec::from_iter((0..3000).map(|_| word(9)));
    let mut queries = Vec::from_iter((0..500).map(|_| word(5)));
    queries.extend(words[..200].iter().flat_map(|word| [word.clone(), format!("{word}a")]));
    let distinct = BTreeSet::from_iter(&words);
    let line =
        |query: &String| format!("{query}\t{}\n", distinct.iter().filter(|word| word.starts_with(query)).count());
    assert_eq!(
        with_files(words.join("\n"), queries.join("\n")).succeeds(FILES),
        String::from_iter(queries.iter().map(line))
    );
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let utf16 = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "\n\n \t\n").into(),
        |text| format!("\u{feff}{}", text.trim_end()).into(),
        utf16,
    ];
    for save in ways {
        assert_eq!(with_files(save("été\nétés\nété\net\n"), save("été\ne\n")).succeeds(FILES), "été\t2\ne\t1\n");
    }
}

#[test]
fn blanks_around_a_word_are_dropped_and_those_of_a_query_count() {
    let sandbox = with_files("new\n new \nnew york\nnewt\n", "new\nnew \n");
    assert_eq!(sandbox.succeeds(FILES), "new\t3\nnew \t1\n");
    let stderr = String::from_utf8(sandbox.command(FILES).output().unwrap().stderr).unwrap();
    assert!(stderr.contains("warning: queries.txt: line 2"), "{stderr}");
}

#[test]
fn empty_files_and_deep_tries_are_ordinary() {
    assert_eq!(with_files("", "a\n").succeeds(FILES), "a\t0\n");
    assert_eq!(with_files("a\n", "").succeeds(FILES), "");
    let (words, query) = (String::from_iter((1..=2000).map(|len| "a".repeat(len) + "\n")), "a".repeat(1500));
    assert_eq!(with_files(words, &query).succeeds(FILES), format!("{query}\t501\n"));
}

#[test]
fn bad_input_is_named_and_leaves_the_output_alone() {
    let sandbox = with_files(b"one\n\ncaf\xE9\n", "c\n");
    sandbox.write("out.txt", "earlier");
    sandbox.assert_refuses(&[FILES, &["-o", "out.txt"]].concat(), "words.txt: line 3: the text is not UTF-8");
    assert_eq!(sandbox.read("out.txt"), "earlier");
    sandbox.assert_refuses(&["queries.txt", "absent.txt"], "absent.txt: ");
    sandbox.assert_refuses(&["queries.txt"], "<QUERIES>");
}
