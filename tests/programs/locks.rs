//! Misuses Rust's locks in the way that its argument names, says "ready", and goes on until ended.
use std::sync::{Barrier, Mutex, RwLock};
use std::thread::{self, sleep, JoinHandle};
use std::time::Duration;

static OVEN: Mutex<u32> = Mutex::new(0);
static MENU: RwLock<u32> = RwLock::new(0);

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new().name(name.into()).spawn(work).unwrap()
}

#[inline(never)]
fn bake(gate: &Barrier) {
    let oven = OVEN.lock().unwrap();
    gate.wait();
    *MENU.write().unwrap() += *oven;
}

#[inline(never)]
fn serve(gate: &Barrier) {
    let menu = MENU.read().unwrap();
    gate.wait();
    *OVEN.lock().unwrap() += *menu;
}

#[inline(never)]
fn scrub() {
    let mut oven = OVEN.lock().unwrap();
    sleep(Duration::from_millis(90));
    *oven = 0;
}

#[inline(never)]
fn cook() {
    *OVEN.lock().unwrap() += 1;
}

fn repeat(work: fn(), pause: u64) {
    loop {
        work();
        sleep(Duration::from_millis(pause));
    }
}

fn main() {
    let last = if std::env::args().any(|word| word == "cycle") {
        let gate: &'static Barrier = Box::leak(Box::new(Barrier::new(3)));
        spawn("baker", move || bake(gate));
        let waiter = spawn("waiter", move || serve(gate));
        gate.wait();
        waiter
    } else {
        for _ in 0..3 {
            spawn("cook", || repeat(cook, 15));
        }
        spawn("cleaner", || repeat(scrub, 10))
    };
    println!("ready");
    last.join().unwrap();
}
