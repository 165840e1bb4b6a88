//! Lists, once, everything that rules look up.

use super::error::Error;
use super::{Connection, Filter, Page, Resource};
use crate::inventory::{Inventory, Needs};
use crate::model::Problem;

/// An inventory, and what is missing from it.
pub struct Survey {
    pub inventory: Inventory,
    pub errors: Vec<Problem>,
    /// The resources that could not be listed across the cluster.
    pub missed: Vec<Resource>,
    /// Those of them that were listed in one namespace instead.
    pub narrowed: Vec<Resource>,
}

impl Connection {
    /// The whole inventory, or all that stood in its way.
    pub async fn inventory(&self, needs: &Needs) -> Result<Inventory, Vec<Problem>> {
        let survey = self.survey(needs, None, |_, _| {}).await?;
        if survey.errors.is_empty() {
            Ok(survey.inventory)
        } else {
            Err(survey.errors)
        }
    }

    /// Gathers what it can, and hands each page on to `visit`. Where only `namespace` may be read, that will do.
    pub async fn survey(
        &self,
        needs: &Needs,
        namespace: Option<&str>,
        mut visit: impl FnMut(&Resource, Page),
    ) -> Result<Survey, Problem> {
        let served = self.discover(&needs.kinds()).await?;
        let mut errors: Vec<Problem> = served
            .unknown
            .into_iter()
            .map(|(_, problem)| problem)
            .collect();
        let (mut inventory, mut missed, mut narrowed) =
            (Inventory::new(needs), Vec::new(), Vec::new());
        for resource in served.resources {
            let mut keep = |page: Page| {
                inventory.extend(
                    page.objects
                        .iter()
                        .flat_map(|object| needs.entries(object, None)),
                );
                visit(&resource, page);
            };
            let mut filter = Filter::default();
            let Err(mut error) = self.each_page(&resource, &filter, &mut keep).await else {
                continue;
            };
            if error.code() == Some(403) && resource.namespaced && namespace.is_some() {
                filter.namespace = namespace.map(str::to_owned);
                match self.each_page(&resource, &filter, &mut keep).await {
                    Ok(()) => narrowed.push(resource.clone()),
                    Err(narrower) => error = narrower,
                }
            }
            if !narrowed.contains(&resource) {
                errors.push(error.problem(&resource, &filter));
            }
            missed.push(resource);
        }
        if errors.is_empty() && missed.is_empty() {
            inventory.set_complete();
        }
        Ok(Survey {
            inventory,
            errors,
            missed,
            narrowed,
        })
    }

    pub async fn each_page(
        &self,
        resource: &Resource,
        filter: &Filter,
        mut visit: impl FnMut(Page),
    ) -> Result<(), Error> {
        let mut pages = self.list(resource, filter);
        while let Some(page) = pages.next().await? {
            visit(page);
        }
        Ok(())
    }
}
