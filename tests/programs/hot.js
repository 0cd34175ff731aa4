// Spends three times as long in one function as in another, and prints its pid and those times.
function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function heavy(rounds) {
  let hash = 1;
  for (let i = 0; i < rounds; i++) hash = (Math.imul(hash, 31) + i) | 0;
  return hash;
}

function light(rounds) {
  let hash = 2;
  for (let i = 0; i < rounds; i++) hash = (Math.imul(hash, 33) ^ i) | 0;
  return hash;
}

function timed(work, seconds) {
  const start = cpuSeconds();
  while (cpuSeconds() - start < seconds) work(2e6);
  return cpuSeconds() - start;
}

console.log(JSON.stringify({ pid: process.pid, heavy: timed(heavy, 0.6), light: timed(light, 0.2) }));
