//! A run's functions from the pages under `topo/`, to which the rows of the topology page link.

use super::{Outcome, read_file};
use crate::input::facts::reader::Reader;
use crate::input::files::Neighbour;
use crate::input::parse::decode;
use crate::input::parse::functions::links::{self, Link};
use crate::input::parse::functions::{ProfileBuilder, page};
use crate::model::profile::Origin;
use crate::model::{Profile, Run};
use foldhash::HashSet;
use std::cell::OnceCell;

const TOPO: &str = "topo/";

pub(super) struct ThreadPages<'a> {
    reader: &'a Reader<'a>,
    topology_page: &'a str,
    /// The links of all runs of the page.
    links: OnceCell<Vec<Link<'a>>>,
}

impl<'a> ThreadPages<'a> {
    pub fn new(reader: &'a Reader<'a>, topology_page: &'a str) -> Self {
        Self {
            reader,
            topology_page,
            links: OnceCell::new(),
        }
    }

    /// `first_thread` is the number of threads in the page's earlier runs.
    pub fn read(&self, run: &Run, first_thread: usize) -> Outcome<Profile> {
        if !self.reader.folder.may_have_folder(TOPO) {
            return Ok(None);
        }
        let Some(names) = self.find_page_names(run, first_thread)? else {
            return Ok(None);
        };
        let mut builder = ProfileBuilder::new(Origin::Page);
        for (name, (.., thread)) in names.into_iter().zip(run.threads()) {
            let Some(bytes) = read_file(self.reader, TOPO, Neighbour::THREAD_PAGE, name)? else {
                return Err(format!("thread {} has no page under topo/", thread.tid()));
            };
            page::read(&decode(&bytes), thread, &mut builder)?;
            // The version that added the elapsed times also began to leave small functions out.
            let may_fall_short = thread.elapsed_s().is_some();
            builder.end_thread(thread, may_fall_short)?;
        }
        let (profile, _) = builder.finish();
        Ok(Some(profile))
    }

    /// The name of each thread's page. Faulty links matter only if some page is there.
    fn find_page_names(&self, run: &Run, first_thread: usize) -> Outcome<Vec<&'a str>> {
        let all_links = self
            .links
            .get_or_init(|| links::of_threads(self.topology_page));
        let rows = first_thread..first_thread + run.facts.threads as usize;
        let links = all_links.get(rows).unwrap_or(&[]);
        let tids = run.threads().map(|(.., thread)| thread.tid());
        if !links.iter().map(|link| link.tid).eq(tids) {
            if self.has_any_page(all_links) {
                return Err("not every thread has a link to its page".into());
            }
            return Ok(None);
        }
        if !self.has_any_page(links) {
            return Ok(None);
        }
        let names: Vec<_> = links
            .iter()
            .map(Link::page_name)
            .collect::<Result<_, _>>()?;
        if names.iter().collect::<HashSet<_>>().len() < names.len() {
            return Err("several threads link to one page".into());
        }
        Ok(Some(names))
    }

    /// A page that cannot be read is there too.
    fn has_any_page(&self, links: &[Link<'_>]) -> bool {
        let mut names = links.iter().filter_map(|link| link.page_name().ok());
        names.any(|name| read_file(self.reader, TOPO, Neighbour::THREAD_PAGE, name) != Ok(None))
    }
}
