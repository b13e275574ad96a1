//! Keeps each site's modules between builds, under its tag, and what probes have learnt.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use serde_json::{Value, json};

use super::Site;
use super::copy::Form;
use crate::error::{Context, Result};
use crate::ptx::{Module, locations};
use crate::toolchain::{fingerprint, prerequisites};

const FORMS: [(Form, char); 3] = [(Form::AsWritten, 'w'), (Form::StandIn, 's'), (Form::Absent, '-')];

pub struct Store<'a> {
    folder: PathBuf,
    /// The files that tags account for.
    parsed: &'a BTreeSet<PathBuf>,
    /// The folders that this build has had a use for.
    used: Mutex<BTreeSet<PathBuf>>,
    scratches: AtomicUsize,
}

/// What a compilation depended on that no tag accounts for.
pub struct Inputs {
    /// Those that it included.
    pub files: Vec<PathBuf>,
    /// Those that it read by `env!`.
    pub variables: Vec<String>,
    /// The conditions that it tested, and that nothing is known to set.
    pub unset_cfgs: Vec<String>,
}

impl Inputs {
    fn fingerprint(&self) -> String {
        let contents = Vec::from_iter(self.files.iter().map(|file| fs::read(file).ok()));
        fingerprint((contents, Vec::from_iter(self.variables.iter().map(env::var_os))))
    }
}

impl<'a> Store<'a> {
    pub fn open(package_folder: &Path, parsed: &'a BTreeSet<PathBuf>) -> Result<Self> {
        let folder = package_folder.join("kept");
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(Self { folder, parsed, used: Mutex::default(), scratches: AtomicUsize::new(0) })
    }

    /// A folder for one compilation, which lasts until the end of the build.
    pub fn scratch(&self) -> PathBuf {
        let folder = self.folder.join(format!("scratch-{}", self.scratches.fetch_add(1, Ordering::Relaxed)));
        // A build that failed may have left it.
        _ = fs::remove_dir_all(&folder);
        _ = fs::create_dir(&folder);
        folder
    }

    fn entry(&self, name: &str) -> PathBuf {
        let folder = self.folder.join(name);
        self.used.lock().expect("nothing panics with the lock").insert(folder.clone());
        folder
    }

    pub fn forms(&self, name: &str) -> Option<Vec<Form>> {
        let form = |letter| Some(FORMS.iter().find(|(_, own)| *own == letter)?.0);
        fs::read_to_string(self.entry(name).join("forms")).ok()?.chars().map(form).collect()
    }

    pub fn keep_forms(&self, name: &str, forms: impl Iterator<Item = Form>) -> Result<()> {
        let (folder, letter) = (self.entry(name), |form| Some(FORMS.iter().find(|(own, _)| *own == form)?.1));
        fs::create_dir_all(&folder).at(&folder)?;
        fs::write(folder.join("forms"), String::from_iter(forms.filter_map(letter))).at(&folder)
    }

    /// Reads the Makefile rules that the compiler wrote when it ran in `folder`.
    pub fn inputs(&self, folder: &Path, rules: [&str; 2], unset_cfgs: BTreeSet<String>) -> Inputs {
        let files = rules.into_iter().flat_map(prerequisites).filter_map(|file| folder.join(file).canonicalize().ok());
        let variables = rules
            .into_iter()
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next());
        Inputs {
            files: files.filter(|file| !self.parsed.contains(file)).collect(),
            variables: variables.map(String::from).collect(),
            unset_cfgs: unset_cfgs.into_iter().collect(),
        }
    }

    pub fn keep(&self, site: &Site, modules: &[(String, Module)], inputs: &Inputs) -> Result<()> {
        let folder = self.entry(&site.tag);
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).at(&folder)?;
        for (key, module) in modules {
            fs::write(folder.join(key), &module.text).at(&folder)?;
        }
        let index = json!({
            "modules": Value::from_iter(modules.iter().map(|(key, module)| (key, module.can_panic))),
            "files": Vec::from_iter(inputs.files.iter().map(|file| file.to_string_lossy())),
            "variables": inputs.variables,
            "unset_cfgs": inputs.unset_cfgs,
            "fingerprint": inputs.fingerprint(),
        });
        // It comes last, so that a build which is stopped leaves nothing that looks whole.
        fs::write(folder.join("index.json"), index.to_string()).at(&folder)
    }

    /// The site's modules, with the places of their panics as they are now. There are none if it must be compiled.
    pub fn load(&self, site: &Site) -> Option<(Vec<(String, Module)>, Inputs)> {
        let folder = self.entry(&site.tag);
        let index: Value = serde_json::from_slice(&fs::read(folder.join("index.json")).ok()?).ok()?;
        let list = |name| serde_json::from_value::<Vec<String>>(index[name].clone()).ok();
        let files = list("files")?.into_iter().map(PathBuf::from).collect();
        let inputs = Inputs { files, variables: list("variables")?, unset_cfgs: list("unset_cfgs")? };
        let start = |id: &str| {
            site.of.pieces().find(|(piece, _)| piece.id == id).map(|(piece, _)| (&*piece.place.file, piece.place.line))
        };
        let module = |(key, can_panic): (&String, &Value)| {
            let (text, can_panic) = (fs::read_to_string(folder.join(key)).ok()?, can_panic.as_bool()?);
            Some((
                key.clone(),
                Module { text: if can_panic { locations::attach(&text, start)? } else { text }, can_panic },
            ))
        };
        let modules = index["modules"].as_object()?.iter().map(module).collect::<Option<_>>()?;
        (index["fingerprint"] == inputs.fingerprint()).then_some((modules, inputs))
    }

    /// Without this, each edit would leave another copy behind.
    pub fn drop_unused(self) -> Result<()> {
        let used = self.used.into_inner().expect("nothing panics with the lock");
        let entries = fs::read_dir(&self.folder).at(&self.folder)?.flatten().map(|entry| entry.path());
        entries.filter(|entry| !used.contains(entry)).try_for_each(|entry| fs::remove_dir_all(&entry).at(&entry))
    }
}
