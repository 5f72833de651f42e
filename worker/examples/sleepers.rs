//! Many simulated workers in one process, for the benchmark `crowd`. Each is a real worker with one
//! thread, but sleeps until each model has taken a second.
//!
//! `sleepers URL COUNT`

use std::error::Error;
use std::time::{Duration, Instant};

use portent_queue::{RedisUrl, Work, WorkerSettings, serve};
use portent_worker::{Model, Reply, Trials};

const SECONDS: f64 = 1.0;

struct Sleeper(Trials);

impl Work for Sleeper {
    type Job = Vec<Model>;
    type Reply = Reply;

    const VERSION: &'static str = Trials::VERSION;
    const PROTOCOL: &'static str = Trials::PROTOCOL;

    fn to_blob(&self) -> Vec<u8> {
        self.0.to_blob()
    }

    fn from_blob(blob: &[u8]) -> Result<Self, String> {
        Trials::from_blob(blob).map(Self)
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn run(&self, job: &Vec<Model>) -> Result<Reply, String> {
        let (began, mut reply) = (Instant::now(), self.0.run(job)?);
        // The coordinator sizes its jobs by what the replies say that a model took.
        for validation in reply.results.iter_mut().flatten() {
            validation.folds[0].train_seconds = SECONDS;
        }
        let length = Duration::from_secs_f64(SECONDS * job.len() as f64);
        std::thread::sleep(length.saturating_sub(began.elapsed()));
        Ok(reply)
    }

    fn fits(&self, job: &Vec<Model>, reply: &Reply) -> bool {
        self.0.fits(job, reply)
    }

    fn trials(job: &Vec<Model>) -> u64 {
        Trials::trials(job)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, url, count] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: sleepers URL COUNT".into());
    };
    rlimit::increase_nofile_limit(u64::MAX)?;
    let (url, all) = (url.parse::<RedisUrl>()?, tokio::task::LocalSet::new());
    for number in 1..=count.parse::<usize>()? {
        let settings = WorkerSettings {
            name: format!("simulated-{number}"),
            threads: 1,
            lease: Duration::from_secs(5),
            grace: Duration::ZERO,
            cache_bytes: 1 << 20,
        };
        let url = url.clone();
        all.spawn_local(async move {
            let ended = serve::<Sleeper>(&url, settings, std::future::pending).await;
            ended.expect("a simulated worker is turned away");
        });
    }
    all.await;
    Ok(())
}
