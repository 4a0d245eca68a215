import fc from "fast-check";

// Property tests use the same cases in every run, unless FUZZ_SEED or FUZZ_RUNS is set.
fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 100) });

// Stub the browser globals that modules use when they are imported.
const storage = { getItem: () => null, setItem() {}, removeItem() {} };
Object.assign(globalThis, { addEventListener() {}, localStorage: storage });
