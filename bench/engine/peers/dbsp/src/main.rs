//! The workloads in DBSP, with storage off. Each step is one transaction.

use dbsp::mimalloc::MiMalloc;
use dbsp::typed_batch::IndexedZSetReader;
use dbsp::utils::Tup2;
use dbsp::{
    DBData, IndexedZSetHandle, NestedCircuit, OrdIndexedZSet, RootCircuit, Runtime, Stream, ZWeight,
};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use workload::{Change, Digest, K, ORDERS, Query, Workload};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

type Rows<V, C = RootCircuit> = Stream<C, OrdIndexedZSet<i32, V>>;
type Pair = Tup2<i32, i32>;

/// Gives the circuit its part of a step.
type Feed = Box<dyn Fn(&[Change]) + Send>;

/// Rows enter with the key that their first operator needs, which saves a sort.
fn input<V: DBData>(
    circuit: &RootCircuit,
    index: impl Fn(&Change) -> Option<(i32, V)> + Send + 'static,
) -> (Rows<V>, Feed) {
    let (rows, handle): (_, IndexedZSetHandle<i32, V>) = circuit.add_input_indexed_zset();
    let feed = move |step: &[Change]| {
        let entry = |change: &Change| {
            index(change).map(|(key, value)| Tup2(key, Tup2(value, ZWeight::from(change.weight))))
        };
        handle.append(&mut step.iter().filter_map(entry).collect());
    };
    (rows, Box::new(feed))
}

fn join(circuit: &RootCircuit, output: &Arc<Output>) -> Vec<Feed> {
    let (orders, feed_orders) = input(circuit, |change| {
        let [_, customer, cents] = change.values;
        (change.table == ORDERS).then_some((customer, cents))
    });
    let (customers, feed_customers) = input(circuit, |change| {
        let [id, region, credit] = change.values;
        (change.table != ORDERS).then_some((id, Tup2(region, credit)))
    });
    let totals = orders
        .join_index(&customers, |_, &cents, &Tup2(region, credit): &Pair| {
            (cents <= credit).then_some((region, cents))
        })
        .aggregate_linear_postprocess(|&cents| Tup2(1i64, i64::from(cents)), |total| total);
    output.follow(&totals, |region, Tup2(count, sum)| [region, count, sum]);
    vec![feed_orders, feed_customers]
}

fn top_k(circuit: &RootCircuit, output: &Arc<Output>) -> Vec<Feed> {
    let (scores, feed) = input(circuit, |change| {
        let [id, game, points] = change.values;
        Some((game, Tup2(points, id)))
    });
    output.follow(&scores.topk_desc(K), |game, Tup2(points, id)| {
        [game, points.into(), id.into()]
    });
    vec![feed]
}

/// Paths are keyed by their target, as the join needs them. `recursive` removes duplicates.
fn closure(circuit: &RootCircuit, output: &Arc<Output>) -> Vec<Feed> {
    let (edges, feed) = input(circuit, |change| Some((change.values[0], change.values[1])));
    let first = edges.map_index(|(&source, &target)| (target, source));
    let paths = circuit.recursive(|child, paths: Rows<i32, NestedCircuit>| {
        let longer = paths.join_index(&edges.delta0(child), |_, &source, &next| {
            Some((next, source))
        });
        Ok(longer.plus(&first.delta0(child)))
    });
    let paths = paths.expect("the loop can be scheduled");
    output.follow(&paths, |target, source| [source.into(), target]);
    vec![feed]
}

/// Each worker digests its own output, so nothing is gathered.
struct Output {
    step: AtomicUsize,
    digests: Vec<Mutex<Digest>>,
}

impl Output {
    fn follow<V: DBData, const WIDTH: usize>(
        self: &Arc<Self>,
        rows: &Rows<V>,
        row: impl Fn(i64, V) -> [i64; WIDTH] + 'static,
    ) {
        let output = self.clone();
        rows.inspect(move |batch| {
            let step = output.step.load(Ordering::Relaxed);
            let mut slot = output.digests[Runtime::worker_index()].lock().unwrap();
            let mut digest = *slot;
            for (key, value, weight) in batch.iter() {
                digest.add(step, &row(key.into(), value), weight);
            }
            *slot = digest;
        });
    }
}

fn main() {
    let workload = Workload::from_arguments();
    let output = Arc::new(Output {
        step: AtomicUsize::new(0),
        digests: (0..workload.workers).map(|_| Mutex::default()).collect(),
    });
    let build = match workload.query {
        Query::Join => join,
        Query::TopK => top_k,
        Query::Closure => closure,
    };
    let shared = output.clone();
    let (mut circuit, feeds) =
        Runtime::init_circuit(workload.workers, move |root| Ok(build(root, &shared)))
            .expect("the circuit can be built");
    let timing = workload.time(|number, step| {
        output.step.store(number, Ordering::Relaxed);
        feeds.iter().for_each(|feed| feed(step));
        circuit.transaction().expect("the transaction commits");
    });
    let digests: Vec<_> = output.digests.iter().map(|d| *d.lock().unwrap()).collect();
    workload.report(timing, &digests);
}
