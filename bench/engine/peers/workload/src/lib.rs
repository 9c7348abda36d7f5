//! What the peers share: their arguments, the steps that `engine write` wrote, and the digest.

use cpu_time::ProcessTime;
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Query {
    Join,
    TopK,
    Closure,
}

/// The rows of each game that `Query::TopK` keeps.
pub const K: usize = 5;
/// `Change::table` for the orders of `Query::Join`. The rest are customers.
pub const ORDERS: i32 = 0;

pub struct Change {
    pub table: i32,
    pub values: [i32; 3],
    pub weight: i32,
}

pub struct Workload {
    pub query: Query,
    pub workers: usize,
    /// The first fills the tables, and is not timed.
    pub steps: Vec<Vec<Change>>,
}

impl Workload {
    pub fn from_arguments() -> Self {
        let arguments: Vec<String> = std::env::args().collect();
        let [_, query, workers, path] = &arguments[..] else {
            panic!("usage: PEER WORKLOAD WORKERS FILE");
        };
        Self {
            query: match query.as_str() {
                "join" => Query::Join,
                "topk" => Query::TopK,
                "closure" => Query::Closure,
                _ => panic!("there is no workload {query}"),
            },
            workers: workers.parse().expect("WORKERS is a number"),
            steps: read_steps(&std::fs::read(path).expect("FILE can be read")),
        }
    }

    /// Runs each step, given its number, and times all but the first.
    pub fn time(&self, mut run: impl FnMut(usize, &[Change])) -> Timing {
        run(0, &self.steps[0]);
        let (start, cpu_start) = (Instant::now(), ProcessTime::now());
        for (number, step) in self.steps.iter().enumerate().skip(1) {
            run(number, step);
        }
        Timing {
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: cpu_start.elapsed().as_secs_f64(),
        }
    }

    /// Takes each worker's digest.
    pub fn report(&self, timing: Timing, digests: &[Digest]) {
        let changes: usize = self.steps[1..].iter().map(Vec::len).sum();
        let rows: i64 = digests.iter().map(|digest| digest.rows).sum();
        let hash = digests.iter().fold(0, |sum, d| d.hash.wrapping_add(sum));
        println!(
            r#"{{"changes": {changes}, "seconds": {}, "cpu_seconds": {}, "rows": {rows}, "hash": {hash}}}"#,
            timing.seconds, timing.cpu_seconds
        );
    }
}

fn read_steps(bytes: &[u8]) -> Vec<Vec<Change>> {
    let mut words = bytes.as_chunks().0.iter().map(|w| i32::from_ne_bytes(*w));
    let mut steps = Vec::new();
    while let Some(len) = words.next() {
        let mut word = || words.next().expect("the last step is whole");
        let step = (0..len).map(|_| Change {
            table: word(),
            values: [word(), word(), word()],
            weight: word(),
        });
        steps.push(step.collect());
    }
    steps
}

#[derive(Clone, Copy)]
pub struct Timing {
    seconds: f64,
    cpu_seconds: f64,
}

/// As in `circuit.c`.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    rows: i64,
    hash: u64,
}

impl Digest {
    #[inline]
    pub fn add(&mut self, step: usize, row: &[i64], weight: i64) {
        let first = mix(step as u64 + 1);
        let hash = row
            .iter()
            .fold(first, |h, &v| mix(h.wrapping_add(v as u64)));
        self.hash = self.hash.wrapping_add(hash.wrapping_mul(weight as u64));
        self.rows += weight;
    }
}

#[inline]
fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d049bb133111eb);
    x ^ x >> 31
}
