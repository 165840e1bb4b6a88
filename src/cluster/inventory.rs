//! Lists, once, everything that rules look up. The inventory is marked complete only if nothing is
//! missing from it.

use super::connection::Connection;
use super::error::Error;
use super::list::{Filter, Page};
use super::resource::Resource;
use crate::inventory::{Inventory, Needs};
use crate::model::{Fields, KubeVersion, Problem};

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
        let discovery = self.discover_needs(needs).await?;
        let mut survey = Survey {
            inventory: Inventory::new(needs),
            errors: Vec::new(),
            missed: Vec::new(),
            narrowed: Vec::new(),
        };
        survey.inventory.set_version(self.version().await);
        for (_, problem) in discovery.unknown {
            survey.errors.push(problem);
        }
        for resource in discovery.resources {
            let listing = self.list_widest(&resource, needs, namespace, |page| {
                let objects = page.objects.iter();
                let entries =
                    objects.flat_map(|object| needs.listed_entries(&resource.kind, object));
                survey.inventory.extend(entries);
                visit(&resource, page);
            });
            let listing = listing.await;
            survey.record(resource, listing);
        }
        if survey.errors.is_empty() && survey.missed.is_empty() {
            survey.inventory.set_complete();
        }
        Ok(survey)
    }

    /// Nothing if the server does not say, which leaves rules as they are without a cluster.
    async fn version(&self) -> Option<KubeVersion> {
        let answer = self.get_value("/version").await.ok()?;
        answer.field("gitVersion").str().parse().ok()
    }

    /// Lists across the cluster, or in `namespace` if that is forbidden.
    async fn list_widest(
        &self,
        resource: &Resource,
        needs: &Needs,
        namespace: Option<&str>,
        mut visit: impl FnMut(Page),
    ) -> Listing {
        let mut filter = Filter {
            fields: needs.field_selector(&resource.kind).map(str::to_owned),
            ..Filter::default()
        };
        let mut result = self.each_page(resource, &filter, &mut visit).await;
        let is_forbidden = result
            .as_ref()
            .is_err_and(|error| error.code() == Some(403));
        if is_forbidden && resource.namespaced && namespace.is_some() {
            filter.namespace = namespace.map(str::to_owned);
            result = self.each_page(resource, &filter, &mut visit).await;
        }
        Listing { filter, result }
    }
}

/// How far a resource was asked for, and what came of it.
struct Listing {
    filter: Filter,
    result: Result<(), Error>,
}

impl Survey {
    fn record(&mut self, resource: Resource, Listing { filter, result }: Listing) {
        let is_forbidden = result.as_ref().is_err_and(|it| it.code() == Some(403));
        if (is_forbidden || filter.namespace.is_some())
            && self.inventory.needs().is_optional(&resource.kind)
        {
            self.inventory.set_lacking(&resource.kind, true);
            return;
        }
        if let Err(error) = &result {
            self.errors.push(error.problem(&resource, &filter));
        }
        let was_listed = matches!(result, Ok(()) | Err(Error::Unreadable(_)));
        if !was_listed {
            self.missed.push(resource);
        } else if filter.namespace.is_some() {
            self.narrowed.push(resource.clone());
            self.missed.push(resource);
        }
    }
}
