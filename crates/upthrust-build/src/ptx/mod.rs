//! Splits rustc's PTX into a module for each pipeline, because the driver compiles a whole module when it loads one.

mod copies;
mod guards;
pub mod locations;
pub mod machine_code;
mod remainders;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::error::{Error, Result};

/// The comments that the device crate leaves for the builder start with this.
const MARKER: &str = "// upthrust ";
/// A kernel leaves this comment, followed by its threads per block and its resident blocks, or zero.
const BOUNDS_MARKER: &str = "// upthrust launch bounds ";
/// A pipeline's census has this comment before each number. Its module's first line has it before them all.
const CENSUS_MARKER: &str = "// upthrust census ";

/// A function, a variable, or the declaration of one.
struct Definition {
    name: String,
    text: String,
}

/// All the code of one pipeline.
#[derive(Debug)]
pub struct Module {
    pub text: String,
    pub can_panic: bool,
}

/// The whole of what rustc wrote.
struct Program<'a> {
    header: &'a str,
    definitions: &'a [Definition],
    by_name: HashMap<&'a str, Vec<usize>>,
}

/// The modules, by the key that their entries' names start with. One can be refused without the rest.
pub fn split(ptx: &str) -> Result<BTreeMap<String, Result<Module>>> {
    let (header, mut definitions) = parse(ptx);
    name_entries(&mut definitions);
    refuse_outlined_kernel(&definitions)?;
    let mut entries = BTreeMap::<String, Vec<usize>>::new();
    for (index, Definition { name, text }) in definitions.iter_mut().enumerate() {
        *text = remainders::made_exact(text).ok_or_else(|| Error::UnknownRemainder { function: name.clone() })?;
        *text = copies::widened(text);
        // An entry with no marker is a census, or is for a kernel that its algorithm never launches on a GPU.
        if let Some(bounded) = with_launch_bounds(text) {
            *text = bounded;
            let (key, _pass) = name.rsplit_once('_').unwrap_or_default();
            entries.entry(key.into()).or_default().push(index);
        }
    }
    let mut program = Program { header: &header, definitions: &definitions, by_name: HashMap::new() };
    for (index, definition) in definitions.iter().enumerate() {
        program.by_name.entry(&definition.name).or_default().push(index);
    }
    Ok(entries.into_iter().map(|(key, entries)| (key.clone(), program.module(&key, &entries))).collect())
}

/// The entries are instances of a generic function, so rustc mangles their names and hides them. Each pipeline's table
/// lists them in order, and here each becomes visible under that pipeline's key and its own number.
fn name_entries(definitions: &mut [Definition]) {
    let mut names = HashMap::new();
    for Definition { name, text } in &*definitions {
        if let Some((key, (_, symbols))) = name.strip_suffix("_entries").zip(text.split_once(" = {")) {
            names
                .extend(words(symbols).zip(0..).map(|(symbol, number)| (symbol.to_owned(), format!("{key}_{number}"))));
        }
    }
    // A declaration, which ends in a semicolon, keeps its name and so is never needed.
    for Definition { name, text } in definitions.iter_mut().filter(|definition| definition.text.ends_with("}\n")) {
        if let Some((own, (_, entry))) = names.remove(name).zip(text.split_once(".entry ")) {
            (*text, *name) = (format!(".visible .entry {}", entry.replace(&*name, &own)), own);
        }
    }
}

/// An entry that calls its kernel, in place of holding it, would be taken for one that has none.
fn refuse_outlined_kernel(definitions: &[Definition]) -> Result<()> {
    let is_entry = |definition: &&Definition| definition.text.contains(".entry ");
    let is_outlined = |definition: &&Definition| definition.text.contains(BOUNDS_MARKER) && !is_entry(definition);
    let Some(Definition { name, .. }) = definitions.iter().find(is_outlined) else { return Ok(()) };
    let entry = definitions.iter().filter(is_entry).find(|entry| entry.text.contains(name));
    let pipeline = entry.and_then(|entry| entry.name.rsplitn(4, '_').last()).unwrap_or_default();
    Err(Error::NotInlined { pipeline: pipeline.into(), function: name.clone() })
}

/// The code that turns the compiler's PTX into modules. A module that is kept is stale once this has changed.
pub const SOURCES: [&str; 5] = [
    include_str!("mod.rs"),
    include_str!("copies.rs"),
    include_str!("guards.rs"),
    include_str!("locations.rs"),
    include_str!("remainders.rs"),
];

/// The module with zeros for its place of definition, which are the first three numbers of its census.
pub fn without_place(module: &str) -> String {
    let rest = module.strip_prefix(CENSUS_MARKER).and_then(|census| census.splitn(4, ' ').nth(3));
    rest.map_or_else(|| module.into(), |rest| format!("{CENSUS_MARKER}0 0 0 {rest}"))
}

impl Program<'_> {
    fn module(&self, key: &str, entries: &[usize]) -> Result<Module> {
        let (mut helpers, mut kernels, mut can_panic) = (BTreeSet::new(), String::new(), false);
        for &entry in entries {
            let (needed, Definition { name, text }) = (self.needed_by(key, entry)?, &self.definitions[entry]);
            if needed.iter().any(|&index| self.definitions[index].name == guards::STATUS_SLOTS) {
                can_panic = true;
                kernels += &guards::guarded(name, text);
            } else {
                kernels += text;
            }
            helpers.extend(needed);
        }
        // A function must come before its callers, and rustc did not know of the calls for remainders.
        let mut helpers = Vec::from_iter(helpers.into_iter().map(|index| &self.definitions[index]));
        helpers.sort_by_key(|helper| !helper.name.starts_with(remainders::FUNCTION));
        let helpers = String::from_iter(helpers.iter().map(|helper| &*helper.text));
        // With the entries last, the host can leave out those that it does not need yet.
        Ok(Module {
            text: format!("{CENSUS_MARKER}{}\n{}{helpers}{kernels}", self.census(key), self.header),
            can_panic,
        })
    }

    /// The functions and variables that an entry names, and those that they name in turn.
    fn needed_by(&self, key: &str, entry: usize) -> Result<BTreeSet<usize>> {
        let pipeline = || key.rsplitn(3, '_').last().unwrap_or_default().into();
        let (mut needed, mut pending) = (BTreeSet::new(), vec![entry]);
        while let Some(index) = pending.pop() {
            let Definition { name, text } = &self.definitions[index];
            if text.starts_with(".extern .func") {
                return Err(Error::Unresolved { pipeline: pipeline(), function: name.clone() });
            }
            if index != entry && text.lines().any(waits_for_other_threads) {
                return Err(Error::NotInlined { pipeline: pipeline(), function: name.clone() });
            }
            let named = words(text).filter_map(|word| self.by_name.get(word)).flatten();
            pending.extend(named.filter(|&&index| index != entry && needed.insert(index)));
        }
        Ok(needed)
    }

    /// The numbers by which the host checks that its own compilation of the pipeline agrees with this one.
    fn census(&self, key: &str) -> String {
        let definitions = self.by_name.get(&*format!("{key}_census")).into_iter().flatten();
        let lines = definitions.flat_map(|&index| self.definitions[index].text.lines());
        Vec::from_iter(lines.filter_map(|line| line.strip_prefix(CENSUS_MARKER))).join(" ")
    }
}

/// Such an instruction must be in the entry, where it can be guarded against a thread that has panicked.
fn waits_for_other_threads(instruction: &str) -> bool {
    ["bar.", "barrier.", "shfl.", "vote."].iter().any(|start| instruction.starts_with(start))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$.".contains(letter))
        .filter(|word| !word.is_empty())
}

/// The header and the definitions, without comments other than markers.
fn parse(ptx: &str) -> (String, Vec<Definition>) {
    let (mut header, mut definitions, mut text, mut depth) = (String::new(), Vec::new(), String::new(), 0);
    for line in ptx.lines().map(str::trim) {
        let code = if line.starts_with(MARKER) { line } else { line.split("//").next().unwrap_or_default().trim_end() };
        if [".version", ".target", ".address_size"].iter().any(|directive| code.starts_with(directive)) {
            header.extend([code, "\n"]);
        } else if !code.is_empty() {
            text.extend([code, "\n"]);
            depth = depth + code.matches('{').count() - code.matches('}').count();
            if depth == 0 && code.ends_with([';', '}']) {
                let is_name = |word: &&str| !word.starts_with(|first: char| first == '.' || first.is_ascii_digit());
                let name = words(&text).filter(is_name).find(|&word| word != "func_retval0").unwrap_or_default().into();
                definitions.push(Definition { name, text: std::mem::take(&mut text) });
            }
        }
    }
    (header, definitions)
}

fn with_launch_bounds(entry: &str) -> Option<String> {
    let (threads, blocks) = entry.lines().find_map(|line| line.strip_prefix(BOUNDS_MARKER))?.split_once(' ')?;
    let resident = if blocks == "0" { String::new() } else { format!(".minnctapersm {blocks}\n") };
    Some(entry.replacen("\n{\n", &format!("\n.maxntid {threads}, 1, 1\n{resident}{{\n"), 1))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    fn split(ptx: &str) -> super::Result<BTreeMap<String, super::Module>> {
        super::split(ptx)?.into_iter().map(|(key, module)| Ok((key, module?))).collect()
    }

    const PTX: &str = "// Generated
.version 7.0
.target sm_75
.extern .func (.param .b32 func_retval0) missing
(
)
;
.global .align 1 .b8 table[2] = {1, 2};
.func (.param .b32 func_retval0) helper() // -- Begin function
{
    mov.u64 %rd1, table;
}
.visible .entry first_0_ab_sizes()
{
    ret;
}
.visible .entry first_0_ab_main()
{
    // upthrust launch bounds 256 2
    { call.uni helper; }
}
.visible .entry first_0_ab_census()
{
    // upthrust census 8
    // upthrust census 4
    ret;
}
.visible .entry second_one_0_cd_main()
{
    // upthrust launch bounds 128 1
    ret;
}
";

    #[test]
    fn a_module_has_only_what_its_kernels_need() {
        let modules = split(PTX).unwrap();
        assert_eq!(modules.keys().collect::<Vec<_>>(), ["first_0_ab", "second_one_0_cd"]);
        let (first, second) = (&modules["first_0_ab"].text, &modules["second_one_0_cd"].text);
        assert!(
            first.starts_with("// upthrust census 8 4\n.version 7.0\n.target sm_75\n.global .align 1 .b8 table"),
            "{first}"
        );
        assert!(first.contains("first_0_ab_main()\n.maxntid 256, 1, 1\n.minnctapersm 2\n{"), "{first}");
        assert!(!first.contains("sizes") && !first.contains("second") && !second.contains("helper"));
    }

    #[test]
    fn entries_are_named_after_their_places_in_the_table() {
        let entry =
            |symbol| format!(".entry {symbol}(.param .b8 {symbol}_param_0)\n{{\n// upthrust launch bounds 32 0\n}}\n");
        let table = ".entry _Rb\n()\n;\n.visible .global .u64 third_0_ef_entries[3] = {_Rb, _Ra, 0};\n";
        let modules = split(&[table.into(), entry("_Ra"), entry("_Rb")].concat()).unwrap();
        let entries = Vec::from_iter(modules["third_0_ef"].text.lines().filter(|line| line.contains(".entry")));
        let named = |number| format!(".visible .entry third_0_ef_{number}(.param .b8 third_0_ef_{number}_param_0)");
        assert_eq!(entries, [named(1), named(0)]);
    }

    #[test]
    fn only_a_kernel_that_can_reach_the_panic_handler_is_guarded() {
        let modules = split(&PTX.replace("table", "upthrust_status").replace("\n    ret;", "\nbar.sync 0;")).unwrap();
        let (first, second) = (&modules["first_0_ab"], &modules["second_one_0_cd"]);
        assert!(first.can_panic && first.text.contains("[first_0_ab_main_param_0]"), "{first:?}");
        assert!(!second.can_panic && second.text.ends_with("128 1\nbar.sync 0;\n}\n"), "{second:?}");
    }

    #[test]
    fn a_call_to_nothing_is_named() {
        let error = split(&PTX.replace("128 1\n", "128 1\ncall missing;\n")).unwrap_err().to_string();
        assert!(error.starts_with("the pipeline `second_one` calls `missing`"), "{error}");
    }

    #[test]
    fn a_kernel_must_be_in_its_entry() {
        let outlined = PTX.replace("    // upthrust launch bounds 256 2\n", "");
        let error = split(&outlined.replace("mov.u64 %rd1, table;", "// upthrust launch bounds 256 2")).unwrap_err();
        assert!(
            error.to_string().starts_with("the kernel `first` has a barrier, shuffle or vote in `helper`"),
            "{error}"
        );
    }

    #[test]
    fn a_barrier_must_be_in_the_entry() {
        assert!(split(&PTX.replace("128 1\n", "128 1\nbar.sync 0;\n")).is_ok());
        let error = split(&PTX.replace("%rd1, table;", "%rd1, table;\nbar.sync 0;")).unwrap_err().to_string();
        assert!(error.starts_with("the kernel `first` has a barrier, shuffle or vote in `helper`"), "{error}");
    }
}
