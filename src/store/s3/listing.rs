//! Lists a bucket page by page, so that the caller decides how much of it is in memory.

use super::{S3, settings};
use crate::base::error::Result;
use object_store::ObjectMeta;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path as ObjectPath;

/// S3 gives no more keys for one request.
const PAGE_KEYS: usize = 1000;

/// A name in a listing.
pub(crate) struct Object {
    /// The key, without the folder that was listed.
    pub name: String,
    /// `None` for a prefix that stands for a folder.
    pub size: Option<u64>,
    pub e_tag: Option<String>,
}

/// Where a page of a listing begins.
#[derive(Clone, PartialEq)]
pub(crate) enum Position {
    Start,
    /// After this name in the folder.
    After(String),
    Token(String),
}

pub(crate) struct Page {
    pub objects: Vec<Object>,
    /// `None` on the last page.
    pub next: Option<Position>,
    /// The name after these objects, if the client cannot use it. The next page begins after it.
    pub bad_name: Option<String>,
}

#[derive(Clone, Copy)]
struct Query<'a> {
    /// The start of all keys, with its last `/`.
    prefix: &'a str,
    is_flat: bool,
    most_keys: usize,
}

/// The client refuses a whole page for one key that it cannot use.
enum Answer {
    Page(Page),
    BadName(String),
}

impl S3 {
    /// The sorted names in a folder.
    pub(super) fn names(&self, folder: &str) -> Result<Vec<String>> {
        let objects = self.all_pages(folder, false)?;
        let mut names: Vec<_> = objects.into_iter().map(|object| object.name).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// All objects below a folder, at any depth.
    pub fn objects_below(&self, folder: &str) -> Result<Vec<Object>> {
        self.all_pages(folder, true)
    }

    fn all_pages(&self, folder: &str, is_flat: bool) -> Result<Vec<Object>> {
        let prefix = self.key_prefix(folder);
        let query = Query {
            prefix: &prefix,
            is_flat,
            most_keys: PAGE_KEYS,
        };
        let mut objects = Vec::new();
        let mut next = Some(Position::Start);
        while let Some(position) = next {
            match self.ask(folder, query, &position)? {
                Answer::Page(page) => {
                    objects.extend(page.objects);
                    next = page.next;
                }
                Answer::BadName(name) => {
                    let key = format!("s3://{}/{prefix}{name}", self.bucket);
                    return Err(settings::bad_key(&key));
                }
            }
        }
        Ok(objects)
    }

    /// One page of all objects below a folder. `None` if it has a key that the client cannot use.
    pub fn flat_page(&self, folder: &str, position: &Position) -> Result<Option<Page>> {
        let query = Query {
            prefix: &self.key_prefix(folder),
            is_flat: true,
            most_keys: PAGE_KEYS,
        };
        Ok(match self.ask(folder, query, position)? {
            Answer::Page(page) => Some(page),
            Answer::BadName(_) => None,
        })
    }

    /// One page of the names in a folder. If the client cannot use one of them, the page is halved
    /// until all names before that one are known.
    pub fn folder_page(&self, folder: &str, position: &Position) -> Result<Page> {
        let mut query = Query {
            prefix: &self.key_prefix(folder),
            is_flat: false,
            most_keys: PAGE_KEYS,
        };
        let mut position = position.clone();
        let mut objects = Vec::new();
        loop {
            match self.ask(folder, query, &position)? {
                Answer::Page(page) => {
                    objects.extend(page.objects);
                    let is_halving = (2..PAGE_KEYS).contains(&query.most_keys);
                    match page.next {
                        Some(next) if is_halving => position = next,
                        next => {
                            return Ok(Page {
                                objects,
                                next,
                                bad_name: None,
                            });
                        }
                    }
                }
                Answer::BadName(name) if query.most_keys == 1 => {
                    let next = Position::After(past(&name));
                    // A server that ignores where to start would be asked for ever.
                    if next == position {
                        let key = format!("s3://{}/{}{name}", self.bucket, query.prefix);
                        return Err(settings::bad_key(&key));
                    }
                    return Ok(Page {
                        objects,
                        next: Some(next),
                        bad_name: Some(self.first_key_at(folder, query.prefix, name)),
                    });
                }
                Answer::BadName(_) => {}
            }
            query.most_keys = query.most_keys.div_ceil(2);
        }
    }

    /// A bad `name` that ends in `/` is only the start of some keys. This finds the first of them.
    fn first_key_at(&self, folder: &str, prefix: &str, name: String) -> String {
        if !name.ends_with('/') {
            return name;
        }
        let query = Query {
            prefix: &format!("{prefix}{name}"),
            is_flat: true,
            most_keys: 1,
        };
        match self.ask(folder, query, &Position::Start) {
            Ok(Answer::BadName(rest)) => name + &rest,
            _ => name,
        }
    }

    fn key_prefix(&self, folder: &str) -> String {
        match self.object(folder).as_ref() {
            "" => String::new(),
            key => format!("{key}/"),
        }
    }

    fn ask(&self, folder: &str, query: Query<'_>, position: &Position) -> Result<Answer> {
        let mut options = PaginatedListOptions {
            delimiter: (!query.is_flat).then_some("/".into()),
            max_keys: (query.most_keys < PAGE_KEYS).then_some(query.most_keys),
            ..Default::default()
        };
        match position {
            Position::Start => {}
            Position::After(name) => options.offset = Some(format!("{}{name}", query.prefix)),
            Position::Token(token) => options.page_token = Some(token.clone()),
        }
        self.request("list", folder, |client, _| {
            let prefix = query.prefix.to_owned();
            let options = options.clone();
            async move {
                let stated_prefix = Some(prefix.as_str()).filter(|prefix| !prefix.is_empty());
                match client.list_paginated(stated_prefix, options).await {
                    Ok(answer) => {
                        let files = answer.result.objects.into_iter();
                        let folders = answer.result.common_prefixes.iter();
                        let objects = files
                            .filter_map(|file| file_below(&prefix, file))
                            .chain(folders.filter_map(|path| folder_below(&prefix, path)));
                        let token = answer.page_token.filter(|token| !token.is_empty());
                        Ok(Answer::Page(Page {
                            objects: objects.collect(),
                            next: token.map(Position::Token),
                            bad_name: None,
                        }))
                    }
                    Err(error) => match refused_key(&error) {
                        Some(key) => {
                            let name = key.strip_prefix(&prefix).unwrap_or(key);
                            Ok(Answer::BadName(name.to_owned()))
                        }
                        None => Err(error),
                    },
                }
            }
        })
    }
}

/// `None` for the empty object that a console makes to stand for the listed folder itself.
fn file_below(prefix: &str, file: ObjectMeta) -> Option<Object> {
    Some(Object {
        name: name_below(prefix, &file.location)?,
        size: Some(file.size),
        e_tag: file.e_tag,
    })
}

fn folder_below(prefix: &str, path: &ObjectPath) -> Option<Object> {
    Some(Object {
        name: name_below(prefix, path)?,
        size: None,
        e_tag: None,
    })
}

fn name_below(prefix: &str, path: &ObjectPath) -> Option<String> {
    let name = path.as_ref().strip_prefix(prefix)?;
    (!name.is_empty()).then(|| name.to_owned())
}

fn refused_key(error: &object_store::Error) -> Option<&str> {
    use object_store::path::Error::{BadSegment, EmptySegment};
    match error {
        object_store::Error::InvalidPath {
            source: EmptySegment { path } | BadSegment { path, .. },
        } => Some(path),
        _ => None,
    }
}

/// The name after which a listing goes on, so that it leaves out `name` and all keys below it.
fn past(name: &str) -> String {
    match name.ends_with('/') {
        true => format!("{name}{}", char::MAX),
        false => name.to_owned(),
    }
}
