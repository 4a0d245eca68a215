import fc from "fast-check";

// The same cases each time, unless FUZZ_SEED and FUZZ_RUNS ask for others.
fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 100) });

// As much of a browser as the modules need to load.
const storage = { getItem: () => null, setItem() {}, removeItem() {} };
Object.assign(globalThis, { addEventListener() {}, localStorage: storage });
