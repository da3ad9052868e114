// Workloads for tests/live/test_node.py: node orchard.js WHAT [SECONDS]
const children = require('child_process');
const fs = require('fs');
const threads = require('worker_threads');
const zlib = require('zlib');

const [what, seconds = 0.15] = process.argv.slice(2);

function during(time, work) {
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < time * 1e6;) work();
}

function weigh(sum, i) {
  return (sum * 31 + i) % 1000003; // WEIGH
}

function pick() {
  const tell = (text) => { return /[}]/.test(text) ? '}' : `{${text}`; };
  let sum = tell('').length;
  for (let i = 0; i < 50000; i++) {
    sum = weigh(sum, i); // CALL
    sum = (sum * 7 + 1) % 999983; // PICK
  }
  return sum;
}

function press(juice) {
  return zlib.deflateSync(juice);
}

function rest() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150); // REST
}

const workloads = {
  pick() {
    during(seconds, pick);
  },
  mixed() {
    during(seconds, pick);
    const juice = require('crypto').randomBytes(1e5);
    during(0.05, () => press(juice));
    rest();
    during(0.03, pick);
    console.log(fs.readdirSync('.').filter((name) => name !== 'perf.data').length);
  },
  seasons() {
    for (let season = 0; season < 4; season++) {
      during(0.05, new Function(`return function season${season}() {
        let sum = 0;
        for (let i = 0; i < 1e5; i++) sum = (sum * 31 + i) | 0;
        return sum;
      }`)());
      gc();
      gc();
    }
  },
  family() {
    fs.mkdirSync('shed');
    children.execFileSync(process.execPath, [__filename, 'pick', 0.1], { cwd: 'shed' });
    new threads.Worker(__filename, { argv: ['pick', 0.1] });
  },
  forever() {
    during(0.1, pick);
    console.log('ready');
    for (;;) pick();
  },
  later() {
    console.log('ready');
    fs.readSync(0, Buffer.alloc(1));
    workloads.family();
  },
};
workloads[what]();
