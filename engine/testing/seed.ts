import fc from "fast-check"

// Property tests are repeatable. FUZZ_SEED tries other inputs, and FUZZ_RUNS more of them.
fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) })
