//! Lists, once, everything that rules look up. The inventory is marked complete only if nothing is
//! missing from it.

use super::connection::Connection;
use super::list::{Filter, Page};
use super::resource::Resource;
use crate::inventory::{Inventory, Needs};
use crate::model::Problem;

/// An inventory, and what is missing from it.
pub struct Survey {
    pub inventory: Inventory,
    pub errors: Vec<Problem>,
    /// The resources that could not be listed across the cluster.
    pub missed: Vec<Resource>,
    /// The missed resources that were listed in one namespace instead.
    pub narrowed: Vec<Resource>,
}

impl Connection {
    /// The whole inventory, or every problem that kept it from being whole.
    pub async fn inventory(&self, needs: &Needs) -> Result<Inventory, Vec<Problem>> {
        let survey = self.survey(needs, None, |_, _| {}).await?;
        if survey.errors.is_empty() {
            Ok(survey.inventory)
        } else {
            Err(survey.errors)
        }
    }

    /// Lists what it can, and hands each page on to `visit`. A resource that may not be listed
    /// across the cluster is listed in `namespace`, if one is given.
    pub async fn survey(
        &self,
        needs: &Needs,
        namespace: Option<&str>,
        mut visit: impl FnMut(&Resource, Page),
    ) -> Result<Survey, Problem> {
        let discovery = self.discover(&needs.kinds()).await?;
        let mut survey = Survey {
            inventory: Inventory::new(needs),
            errors: Vec::new(),
            missed: Vec::new(),
            narrowed: Vec::new(),
        };
        for (_, problem) in discovery.unknown {
            survey.errors.push(problem);
        }
        for resource in discovery.resources {
            let coverage = self.list_widest(&resource, namespace, |page| {
                let objects = page.objects.iter();
                let entries = objects.flat_map(|object| needs.entries(object, None));
                survey.inventory.extend(entries);
                visit(&resource, page);
            });
            match coverage.await {
                Ok(Coverage::Cluster) => continue,
                Ok(Coverage::Namespace) => survey.narrowed.push(resource.clone()),
                Err(problem) => survey.errors.push(problem),
            }
            survey.missed.push(resource);
        }
        if survey.errors.is_empty() && survey.missed.is_empty() {
            survey.inventory.set_complete();
        }
        Ok(survey)
    }

    /// Lists across the cluster, or in `namespace` if that is forbidden.
    async fn list_widest(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        mut visit: impl FnMut(Page),
    ) -> Result<Coverage, Problem> {
        let mut filter = Filter::default();
        let error = match self.each_page(resource, &filter, &mut visit).await {
            Ok(()) => return Ok(Coverage::Cluster),
            Err(error) => error,
        };
        if error.code() != Some(403) || !resource.namespaced || namespace.is_none() {
            return Err(error.problem(resource, &filter));
        }
        filter.namespace = namespace.map(str::to_owned);
        match self.each_page(resource, &filter, &mut visit).await {
            Ok(()) => Ok(Coverage::Namespace),
            Err(error) => Err(error.problem(resource, &filter)),
        }
    }
}

/// How much of a resource was listed.
enum Coverage {
    Cluster,
    Namespace,
}
