//! Times one Rayon peer on one workload: `peers PEER WORKLOAD`.
//! It prints the least time in ms and the result's checksum. The inputs and
//! checksums are those of bench/data.go, and the timing rule is that of bench/measure.go.

mod idiomatic;
mod tuned;

use std::{hint::black_box, time::Instant};

const N: usize = 1 << 26;
const TEXT_LEN: usize = 1 << 28;
const ROW_LEN: usize = 1024;

type Pair = (i32, i32);

#[derive(Clone, Copy)]
struct Stats {
    count: i64,
    min: f32,
    max: f32,
    sum: f64,
    sum_sq: f64,
}

impl Stats {
    const NONE: Stats = Stats { count: 0, min: f32::MAX, max: f32::MIN, sum: 0.0, sum_sq: 0.0 };

    fn of(v: f32) -> Stats {
        Stats { count: 1, min: v, max: v, sum: v as f64, sum_sq: v as f64 * v as f64 }
    }

    fn merge(self, other: Stats) -> Stats {
        Stats {
            count: self.count + other.count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
            sum_sq: self.sum_sq + other.sum_sq,
        }
    }
}

fn is_space(c: u8) -> bool {
    (c == b' ') | (c == b'\n') | (c == b'\t') | (c == b'\r')
}

/// Maps the first `count` outputs of splitmix64(seed=1) through `f`.
fn generate<T>(count: usize, f: impl FnMut(u64) -> T) -> Vec<T> {
    let random = |i: usize| {
        let z = (i as u64 + 1).wrapping_mul(0x9e3779b97f4a7c15).wrapping_add(1);
        let z = (z ^ z >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d049bb133111eb);
        z ^ z >> 31
    };
    (0..count).map(random).map(f).collect()
}

fn values(count: usize) -> Vec<i32> {
    generate(count, |r| (r >> 44) as i32)
}

fn keys() -> Vec<i32> {
    let mut key = 0;
    generate(N, |r| {
        key += (r % 8 == 0) as i32;
        key
    })
}

fn floats() -> Vec<f32> {
    generate(N, |r| (r >> 40) as f32 / (1 << 24) as f32)
}

fn text() -> Vec<u8> {
    generate(TEXT_LEN, |r| if r % 6 == 0 { b' ' } else { b'a' + ((r >> 8) % 26) as u8 })
}

fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |h, w| h.wrapping_mul(0x100000001b3).wrapping_add(w + 1))
}

fn hash_ints(s: &Vec<i32>) -> u64 {
    hash(s.iter().map(|&v| v as u32 as u64))
}

fn hash_pairs(s: &Vec<Pair>) -> u64 {
    hash(s.iter().flat_map(|&(k, v)| [k as u32 as u64, v as u32 as u64]))
}

fn hash_stats(s: &Stats) -> u64 {
    let unit = (1 << 24) as f64;
    hash([s.count as f64, s.min as f64 * unit, s.max as f64 * unit, s.sum * unit, s.sum_sq].map(|w| w.round() as u64))
}

fn hash_softmax(f: &[f32], y: &[f32]) -> u64 {
    (10.0 * f.iter().zip(y).map(|(&f, &y)| f as f64 * y as f64).sum::<f64>()).round() as u64
}

/// Warms up once (which also sizes `out`), then times at least 5 runs and half a second.
fn measure<R>(mut out: R, run: impl Fn(&mut R), checksum: impl Fn(&R) -> u64) -> (Vec<f64>, u64) {
    run(&mut out);
    let mut ms = Vec::new();
    while ms.len() < 5 || ms.iter().sum::<f64>() < 500.0 {
        let start = Instant::now();
        run(black_box(&mut out));
        ms.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    ms.sort_by(f64::total_cmp);
    (ms, checksum(&out))
}

macro_rules! measure_workload {
    ($peer:ident, $workload:expr) => {{
        let collect = |f: fn(&[i32], &mut Vec<i32>)| {
            let x = values(N);
            measure(vec![], |out| f(&x, out), hash_ints)
        };
        match $workload {
            "compact" => collect($peer::compact),
            "restride" => collect($peer::restride),
            "scanfilter" => collect($peer::scanfilter),
            "sum" => {
                let x = values(N);
                measure(0, |out| *out = $peer::sum(&x), |&s| s as u64)
            }
            "wordmean" => {
                let text = text();
                measure(0.0, |out| *out = $peer::wordmean(&text), |m| m.to_bits())
            }
            "wordlens" => {
                let text = text();
                measure(vec![], |out| $peer::wordlens(&text, out), hash_ints)
            }
            "rle" => {
                let keys = keys();
                measure(vec![], |out| $peer::rle(&keys, out), hash_pairs)
            }
            "segsum" => {
                let (keys, x) = (keys(), values(N));
                measure(vec![], |out| $peer::segsum(&keys, &x, out), hash_pairs)
            }
            "replicate" => {
                let (x, counts) = (values(N / 4), generate(N / 4, |r| (r & 7) as i32));
                measure(vec![], |out| $peer::replicate(&x, &counts, out), hash_ints)
            }
            "stats" => {
                let f = floats();
                measure(Stats::NONE, |out| *out = $peer::stats(&f), hash_stats)
            }
            "softmax" => {
                let f = floats();
                measure(vec![0.0; N], |out| $peer::softmax(&f, out), |y| hash_softmax(&f, y))
            }
            other => panic!("unknown workload {other}"),
        }
    }};
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, peer, workload] = &args[..] else { panic!("usage: peers rayon|rayon-tuned WORKLOAD") };
    let (ms, checksum) = match peer.as_str() {
        "rayon" => measure_workload!(idiomatic, workload.as_str()),
        "rayon-tuned" => measure_workload!(tuned, workload.as_str()),
        other => panic!("unknown peer {other}"),
    };
    println!("{} {checksum}", ms[0]);
}
