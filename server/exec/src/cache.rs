//! The user's cache of builds and measurements. It is bounded, and any number of runs may use it at once or be killed.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const DEFAULT_MEGABYTES: u64 = 256;
/// What a file takes of a disk at least.
const SMALLEST_FILE: u64 = 4096;
const SCRATCH_PREFIX: &str = ".haloscope-build";
/// A scratch folder of this age belongs to a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
const CHECKSUM: &str = "sha256";

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The name of all that depends on exactly `inputs`.
pub(crate) fn key(inputs: impl Debug) -> String {
    digest(format!("{inputs:?}").as_bytes())
}

pub(crate) struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    pub fn open() -> Result<Cache, String> {
        let chosen = env::var_os("HALOSCOPE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("haloscope")));
        let folder = folder.ok_or("there is no folder for the build cache; set HALOSCOPE_CACHE_DIR")?;
        let megabytes = match env::var("HALOSCOPE_CACHE_MB").ok().filter(|text| !text.is_empty()) {
            Some(text) => {
                text.parse().map_err(|_| format!("HALOSCOPE_CACHE_MB is `{text}`, which is no whole number"))?
            }
            None => DEFAULT_MEGABYTES,
        };
        let folder = std::path::absolute(folder).map_err(|error| error.to_string())?;
        Ok(Cache { folder, limit: u64::saturating_mul(megabytes, 1 << 20) })
    }

    pub fn unwritable(&self, error: io::Error) -> String {
        format!(
            "cannot write to the build cache {}: {error}; set HALOSCOPE_CACHE_DIR to move it",
            self.folder.display()
        )
    }

    /// The path and the bytes of an entry. Loading code that is cut short can kill the process, so each has a checksum.
    pub fn get(&self, key: &str, extension: &str) -> Option<(PathBuf, Vec<u8>)> {
        let path = self.folder.join(key).with_extension(extension);
        let (bytes, recorded) = (fs::read(&path).ok()?, fs::read_to_string(path.with_extension(CHECKSUM)).ok()?);
        // The checksum's time says when the entry was last used.
        _ = fs::File::open(path.with_extension(CHECKSUM)).and_then(|file| file.set_modified(SystemTime::now()));
        (recorded == digest(&bytes)).then_some((path, bytes))
    }

    pub fn scratch(&self) -> Result<TempDir, String> {
        let made = fs::create_dir_all(&self.folder);
        made.and_then(|()| TempDir::with_prefix_in(SCRATCH_PREFIX, &self.folder))
            .map_err(|error| self.unwritable(error))
    }

    /// Writes beside the entry and renames, so that no other run ever sees half of it.
    pub fn put(&self, key: &str, extension: &str, bytes: &[u8]) -> Result<(), String> {
        let scratch = self.scratch()?;
        for (extension, bytes) in [(extension, bytes), (CHECKSUM, digest(bytes).as_bytes())] {
            let (staged, path) = (scratch.path().join(extension), self.folder.join(key).with_extension(extension));
            fs::write(&staged, bytes)
                .and_then(|()| fs::rename(&staged, path))
                .map_err(|error| self.unwritable(error))?;
        }
        self.trim();
        Ok(())
    }

    pub fn recall<T: DeserializeOwned>(key: &str) -> Option<T> {
        serde_json::from_slice(&Cache::open().ok()?.get(key, "json")?.1).ok()
    }

    /// What cannot be stored is only worked out again.
    pub fn remember(key: &str, value: &impl Serialize) {
        if let (Ok(cache), Ok(bytes)) = (Cache::open(), serde_json::to_vec(value)) {
            _ = cache.put(key, "json", &bytes);
        }
    }

    /// Removes the entries that were used longest ago. The folder may be shared, so only names of ours are touched.
    fn trim(&self) {
        let mut entries = std::collections::BTreeMap::<String, (SystemTime, u64, Vec<PathBuf>)>::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let Ok((used, bytes)) = entry.metadata().and_then(|own| Ok((own.modified()?, own.len()))) else { continue };
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if name.starts_with(SCRATCH_PREFIX) && used.elapsed().is_ok_and(|age| age > ABANDONED) {
                _ = fs::remove_dir_all(path);
            } else if let Some(key) = key_of(&path) {
                let own = entries.entry(key).or_insert((used, 0, Vec::new()));
                (own.0, own.1) = (own.0.max(used), own.1 + bytes.max(SMALLEST_FILE));
                own.2.push(path);
            }
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, bytes, paths) in entries.into_iter().rev() {
            kept += bytes;
            paths.into_iter().filter(|_| kept > self.limit).for_each(|path| _ = fs::remove_file(path));
        }
    }
}

fn key_of(path: &Path) -> Option<String> {
    let (stem, extension) = (path.file_stem()?.to_str()?, path.extension()?.to_str()?);
    let is_ours = [CHECKSUM, "json", "bin", env::consts::DLL_EXTENSION].contains(&extension);
    (is_ours && stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| stem.to_owned())
}
