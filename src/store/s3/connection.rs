//! The client of one bucket, and the threads that serve it. All stores in a bucket share one,
//! since it takes long to set up and keeps its sockets open.

use super::settings::{self, Fault};
use crate::base::error::{Doing, Error, Result};
use crate::base::{locked, waiting};
use object_store::aws::AmazonS3;
use std::ffi::OsString;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::Semaphore;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// One command uses at most the buckets of its inputs, its lake and its output.
const MOST_KEPT: usize = 4;
/// These threads only move bytes, and two keep up with a fast network.
const MOST_THREADS: usize = 2;

/// The connections that were made last. The newest is at the end.
static KEPT: Mutex<Vec<Arc<Kept>>> = Mutex::new(Vec::new());

struct Kept {
    purpose: Purpose,
    connection: Mutex<Option<Arc<Connection>>>,
}

/// All that a connection depends on. A program can change its keys between two calls.
#[derive(PartialEq)]
struct Purpose {
    process: u32,
    bucket: String,
    variables: Vec<(OsString, OsString)>,
}

pub(super) struct Connection {
    client: AmazonS3,
    /// It is kept only to be shut down, since dropping it would panic inside another runtime.
    runtime: Option<Runtime>,
    handle: Handle,
    /// It has one permit for each request that may be under way.
    sockets: Arc<Semaphore>,
    most_sockets: usize,
    /// Servers echo parts of a request in their errors.
    secrets: Vec<String>,
    /// The process that has the runtime's threads.
    owner: u32,
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            if self.owner == std::process::id() {
                runtime.shutdown_background()
            } else {
                std::mem::forget(runtime)
            }
        }
    }
}

impl Kept {
    fn find_or_add(purpose: Purpose) -> Arc<Self> {
        let mut kept = locked(&KEPT);
        if let Some(known) = kept.iter().find(|known| known.purpose == purpose) {
            return known.clone();
        }
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        let added = Arc::new(Self {
            purpose,
            connection: Mutex::default(),
        });
        kept.push(added.clone());
        added
    }
}

impl Connection {
    pub fn to_bucket(bucket: &str) -> Result<Arc<Self>> {
        let kept = Kept::find_or_add(Purpose {
            process: std::process::id(),
            bucket: bucket.to_owned(),
            variables: std::env::vars_os()
                .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_"))
                .collect(),
        });
        let mut connection = locked(&kept.connection);
        if let Some(connection) = &*connection {
            return Ok(connection.clone());
        }
        Ok(connection.insert(Arc::new(Self::new(bucket)?)).clone())
    }

    fn new(bucket: &str) -> Result<Self> {
        let (builder, secrets) = settings::from_environment()?;
        let client = builder.with_bucket_name(bucket).build();
        let client = client.map_err(|cause| settings::failure("set up S3", &cause, &secrets))?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(rayon::current_num_threads().min(MOST_THREADS))
            .enable_all()
            .build()
            .doing("set up S3")?;
        let most_sockets = waiting::most_requests();
        Ok(Self {
            client,
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
            sockets: Arc::new(Semaphore::new(most_sockets)),
            most_sockets,
            secrets,
            owner: std::process::id(),
        })
    }

    pub fn most_sockets(&self) -> usize {
        self.most_sockets
    }

    /// Sends a request until it succeeds or is hopeless. Every request of ovq's may be repeated.
    /// It runs on ovq's own runtime, so the caller may be inside another. The request may use as
    /// many `sockets` at once, up to [`Connection::most_sockets`].
    pub fn send<T, F>(
        &self,
        action: &str,
        sockets: usize,
        request: impl Fn(AmazonS3) -> F,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        if self.owner != std::process::id() {
            return Err(
                Error::usage("this lake on S3 was opened before the process forked")
                    .with_hint("open it again, or start processes by `spawn`"),
            );
        }
        let mut attempts = 0;
        loop {
            let (sender, receiver) = mpsc::channel();
            let permits = self.sockets.clone().acquire_many_owned(sockets as u32);
            let answer = request(self.client.clone());
            self.handle.spawn(async move {
                let _permits = permits.await;
                let _ = sender.send(answer.await);
            });
            let cause = match receiver.recv().doing(action)? {
                Ok(answer) => return Ok(answer),
                Err(cause) => cause,
            };
            attempts += 1;
            if attempts >= Fault::classify(&cause).attempts() {
                return Err(settings::failure(action, &cause, &self.secrets));
            }
            std::thread::sleep(pause(attempts, getrandom::u32().unwrap_or(0)));
        }
    }
}

/// The pause doubles with each attempt. It is then drawn from half of that to one and a half, so
/// that requests which were turned away together do not come back together.
fn pause(attempts: u32, random: u32) -> Duration {
    let mean = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << (attempts - 1)));
    mean.mul_f64(0.5 + f64::from(random) / f64::from(u32::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_and_scatter() {
        let millis = |attempts, random| pause(attempts, random).as_millis();
        assert_eq!([millis(1, 0), millis(1, u32::MAX)], [50, 150]);
        assert_eq!([millis(3, 0), millis(13, u32::MAX)], [200, 12_000]);
    }
}
