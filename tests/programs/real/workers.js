// Makes garbage in worker threads, compresses in the thread pool, and starts a process.
const { execFileSync } = require("child_process");
const { createHash } = require("crypto");
const { once } = require("events");
const { promisify } = require("util");
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");
const gzip = promisify(require("zlib").gzip);

async function digest(seed) {
  const [text] = await once(new Worker(__filename, { workerData: seed }), "message");
  return createHash("sha256").update(await gzip(text)).digest("hex");
}

if (isMainThread) {
  Promise.all([3, 5, 7].map(digest)).then((digests) => {
    process.stdout.write(execFileSync("sort", { input: digests.join("\n") }));
  });
} else {
  const rows = Array.from({ length: 60000 }, (_, i) => ({ key: String((i * workerData) % 9973) }));
  parentPort.postMessage(JSON.stringify(rows.sort((a, b) => (a.key > b.key) - (a.key < b.key))));
}
