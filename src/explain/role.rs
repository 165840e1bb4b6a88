//! What each workload is for. The library is asked, so that an explanation never disagrees with the
//! rules.

use rayon::prelude::*;

use super::survey::{Role, Survey, Workload};
use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Harness, Options, Policies, Subject};
use crate::model::{Fields, Problem};

impl Survey<'_> {
    /// Sets each workload's role. It loads the library, which needs a `config` of its own.
    pub fn infer_roles(&mut self, mut config: Config) -> Result<(), Vec<Problem>> {
        // These may name rules that are not loaded here.
        config.rules.clear();
        config.exceptions = Default::default();
        let options = Options::default();
        let harness = Harness::for_query(Policies::default(), config, &options, "lib.role")?;
        let each = self.workloads.par_iter_mut();
        let problems: Vec<_> = each.filter_map(|it| infer(&harness, it).err()).collect();
        self.errors.extend(problems);
        Ok(())
    }
}

fn infer(harness: &Harness, workload: &mut Workload) -> Result<(), Problem> {
    let subject = Subject {
        file: workload.file.as_ref(),
        ..Subject::new(&workload.object)
    };
    let context = Context::new(&workload.inventory, EnforcementPoint::Check);
    let (role, _) = harness.query(&subject, &context);
    let role = role?;
    workload.role = role.is_object().then(|| Role {
        name: role.field("name").spelling(),
        evidence: role.field("evidence").spelling(),
    });
    Ok(())
}
