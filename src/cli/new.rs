//! `moorline new` and `moorline library`, which write files for a policy's author.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use crate::author::scaffold;
use crate::engine;
use crate::manifest::save;

#[derive(Args, Debug)]
#[command(after_help = "Example:\n  moorline new spot-toleration && moorline test policy")]
pub struct NewArgs {
    /// The rule's id, such as spot-toleration
    id: String,

    /// The folder that holds your policies
    #[arg(short, long, value_name = "PATH", default_value = "policy")]
    policy: PathBuf,
}

pub fn run(args: NewArgs) -> anyhow::Result<u8> {
    let out = &mut io::stdout();
    scaffold(&args.id, &args.policy)?
        .iter()
        .try_for_each(|file| writeln!(out, "wrote {}", file.display()))?;
    writeln!(
        out,
        "The rule is a sample, for you to change. Test it with `moorline test {0}`, and run it \
         with `moorline check -p {0} PATH`.",
        args.policy.display()
    )?;
    Ok(0)
}

const LIBRARY_EXAMPLE: &str = "\
Example:
  moorline library .moorline
  opa check --capabilities .moorline/capabilities.json .moorline/lib policy";

#[derive(Args, Debug)]
#[command(after_help = LIBRARY_EXAMPLE)]
pub struct LibraryArgs {
    /// Where to write lib/ and capabilities.json
    folder: PathBuf,
}

pub fn write_library(args: LibraryArgs) -> anyhow::Result<u8> {
    let capabilities = format!("{:#}\n", engine::capabilities());
    for (name, text) in [(Path::new("capabilities.json"), capabilities.as_str())]
        .into_iter()
        .chain(engine::library().map(|(name, text)| (name, text as &str)))
    {
        let path = args.folder.join(name);
        let folder = path.parent().unwrap_or(&args.folder);
        fs::create_dir_all(folder)
            .and_then(|()| save(&path, |out| out.write_all(text.as_bytes())))
            .with_context(|| format!("cannot write {}", path.display()))?;
        writeln!(io::stdout(), "wrote {}", path.display())?;
    }
    Ok(0)
}
