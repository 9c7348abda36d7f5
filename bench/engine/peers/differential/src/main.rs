//! The workloads in differential dataflow. Each step is one timestamp.

use differential_dataflow::input::InputSession;
use differential_dataflow::operators::{CountTotal, Iterate};
use differential_dataflow::{Data, VecCollection};
use std::{cell::RefCell, cmp::Reverse, rc::Rc, sync::Arc};
use timely::dataflow::{ProbeHandle, Scope};
use timely::worker::Worker;
use workload::{Change, Digest, K, ORDERS, Query, Timing, Workload};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Time = u32;
type Input = InputSession<Time, [i32; 3], isize>;
type Rows<'scope, D> = VecCollection<'scope, Time, D>;

/// The count and the sum travel in the difference, so they add up as they are consolidated.
fn join<'s>(orders: Rows<'s, [i32; 3]>, customers: Rows<'s, [i32; 3]>) -> Rows<'s, [i64; 3]> {
    let customers = customers.map(|[id, region, credit]| (id, (region, credit)));
    orders
        .map(|[_, customer, cents]| (customer, cents))
        .join_core(
            customers.arrange_by_key(),
            |_, &cents, &(region, credit)| (cents <= credit).then_some((region, cents)),
        )
        .explode(|(region, cents)| Some((region, (1, cents as isize))))
        .count_total()
        .map(|(region, (count, sum)): (i32, (isize, isize))| {
            [region.into(), count as i64, sum as i64]
        })
}

fn top_k(scores: Rows<[i32; 3]>) -> Rows<[i64; 3]> {
    scores
        .map(|[id, game, points]| (game, Reverse((points, id))))
        .reduce(|_, scores, best| best.extend(scores.iter().take(K).map(|&(s, n)| (*s, n))))
        .map(|(game, Reverse((points, id)))| [game.into(), points.into(), id.into()])
}

/// Paths are (target, source), so that they are keyed as the join needs them.
fn closure(edges: Rows<[i32; 3]>) -> Rows<[i64; 2]> {
    let first = edges.clone().map(|[source, target, _]| (target, source));
    let outer = edges.scope();
    let edges = edges.map(|[source, target, _]| (source, target));
    let edges = edges.arrange_by_key();
    outer
        .iterate(|inner, paths: VecCollection<_, (i32, i32)>| {
            paths
                .join_core(edges.enter(inner), |_, &source, &next| Some((next, source)))
                .concat(first.enter(inner))
                .distinct()
        })
        .map(|(target, source)| [source.into(), target.into()])
}

#[derive(Default)]
struct Output {
    digest: Rc<RefCell<Digest>>,
    probe: ProbeHandle<Time>,
}

impl Output {
    fn follow<D: Data + AsRef<[i64]>>(&self, rows: Rows<D>) {
        let digest = self.digest.clone();
        rows.inspect_batch(move |_, changes| {
            let mut digest = digest.borrow_mut();
            for (row, time, weight) in changes {
                digest.add(*time as usize, row.as_ref(), *weight as i64);
            }
        })
        .probe_with(&self.probe);
    }
}

fn build(scope: Scope<Time>, query: Query, inputs: &mut [Input; 2], output: &Output) {
    let first = inputs[0].to_collection(scope);
    match query {
        Query::Join => output.follow(join(first, inputs[1].to_collection(scope))),
        Query::TopK => output.follow(top_k(first)),
        Query::Closure => output.follow(closure(first)),
    }
}

fn share<'a>(step: &'a [Change], worker: &Worker) -> &'a [Change] {
    let start = |index| step.len() * index / worker.peers();
    &step[start(worker.index())..start(worker.index() + 1)]
}

fn run(worker: &mut Worker, workload: &Workload) -> (Timing, Digest) {
    let (mut inputs, output) = ([Input::new(), Input::new()], Output::default());
    worker.dataflow(|scope| build(scope, workload.query, &mut inputs, &output));
    let timing = workload.time(|number, step| {
        for change in share(step, worker) {
            let input = &mut inputs[usize::from(change.table != ORDERS)];
            input.update(change.values, change.weight as isize);
        }
        let next = number as Time + 1;
        for input in &mut inputs {
            input.advance_to(next);
            input.flush();
        }
        worker.step_while(|| output.probe.less_than(&next));
    });
    (timing, output.digest.take())
}

fn main() {
    let workload = Arc::new(Workload::from_arguments());
    let shared = workload.clone();
    let config = match workload.workers {
        1 => timely::Config::thread(),
        workers => timely::Config::process(workers),
    };
    let workers = timely::execute(config, move |worker| run(worker, &shared));
    let results = workers.expect("the workers start").join().into_iter();
    let (timings, digests): (Vec<_>, Vec<_>) = results.map(Result::unwrap).unzip();
    workload.report(timings[0], &digests);
}
